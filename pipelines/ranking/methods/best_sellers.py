"""The best sellers, whatever the driver."""

from typing import TYPE_CHECKING

from pipelines.ranking.method import Method

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates


class BestSellers(Method):
    rung = 10
    otherwise = "best_seller"

    def rank(self, estimates: Estimates, drivers: np.ndarray) -> tuple[Pairs, np.ndarray]:
        pairs = estimates.candidates.best_sellers(drivers)
        return pairs, estimates.chance(pairs)
