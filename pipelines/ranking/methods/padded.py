"""The driver's own edges, backed off to its similar items, its article and its type."""

from typing import TYPE_CHECKING

from pipelines.graphs.kinds import Kind
from pipelines.ranking.method import Method

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates


class Padded(Method):
    rung = 40
    reads = (
        Kind.CO_CART,
        Kind.SIMILAR,
        Kind.ARTICLE,
        Kind.ARTICLE_PAIR,
        Kind.TYPE,
        Kind.TITLES,
        Kind.CATEGORY,
    )

    def rank(self, estimates: Estimates, drivers: np.ndarray) -> tuple[Pairs, np.ndarray]:
        pairs = estimates.shortlist(drivers, self.ranking)
        rates = estimates.smoothed(pairs, estimates.counts(pairs))
        return pairs, estimates.score(pairs, rates, self.ranking)
