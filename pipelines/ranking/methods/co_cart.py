"""How often the product followed the driver itself: plain counting."""

from typing import TYPE_CHECKING

from pipelines.graphs.kinds import Kind
from pipelines.ranking.method import Method

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates


class CoCart(Method):
    rung = 30
    reads = (Kind.CO_CART,)

    def rank(self, estimates: Estimates, drivers: np.ndarray) -> tuple[Pairs, np.ndarray]:
        pairs = estimates.candidates.along(self.reads, drivers)
        return pairs, estimates.rate(Kind.CO_CART, pairs)
