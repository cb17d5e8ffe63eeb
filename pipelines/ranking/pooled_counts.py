"""What one level of the padded graph has counted for each candidate pair."""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import run_end
from pipelines.graphs.edges import FOLLOWED, OF_EDGES, Edges
from pipelines.graphs.kinds import Kind
from pipelines.graphs.padded import PaddedGraph
from pipelines.graphs.sparse_rows import Rows
from pipelines.ranking.candidates import Pairs
from seal.jit import vectorised

_SUMS = len(OF_EDGES)
_ADDS_OF_SIMILAR = 300


class Counts(NamedTuple):
    """An entry per pair. The first fields are those OF_EDGES, and are 0 where there is no edge."""

    followed: np.ndarray
    habit: np.ndarray
    preceded: np.ndarray
    recent: np.ndarray
    carts: np.ndarray
    customers: np.ndarray
    adds: np.ndarray
    chance: np.ndarray
    """`followed`, as the product's popularity alone predicts it. Likewise the next two."""
    chance_before: np.ndarray
    chance_without_edge: np.ndarray
    """The part of `chance` that comes from sources with no edge to the product."""
    source: np.ndarray
    """The source that the product followed most, or -1."""


class Level:
    """A kind of edge, and the weighted sources of that kind that speak for each product."""

    def __init__(self, graph: PaddedGraph, kind: Kind) -> None:
        counted, (sources, targets) = graph.counted, kind.ends(graph.catalog.pools)
        self._edges: Edges = counted.edges[Kind.CO_CART if kind == Kind.SIMILAR else kind]
        self._target_of = targets.of
        self._source_after = np.ascontiguousarray(self._edges.of_sources("after"))
        self.share, self._share_leading = (
            targets.total(counted.of_products(name)) for name in ("share", "share_leading")
        )
        if kind == Kind.SIMILAR:  # no one of them drowns the others
            adds = self._edges.of_sources("adds")[graph.similar.columns]
            weights = graph.similar.values**2 * np.minimum(1, _ADDS_OF_SIMILAR / adds.clip(min=1))
            self._via = graph.similar._replace(values=weights)
        else:
            ones = np.ones(len(sources.of), np.float32)
            self._via = Rows(np.arange(len(ones) + 1), sources.of, ones)
        product = self._via.row_of_entry()
        self.adds, self.after, self._before, self.recent = (
            np.bincount(
                product,
                self._via.values * self._edges.of_sources(name)[self._via.columns],
                self._via.size,
            ).astype(np.float32)
            for name in ("adds", "after", "before", "recent")
        )

    def counts(self, pairs: Pairs) -> Counts:
        driver, target = pairs.driver, self._target_of[pairs.product]
        after, share = self.after[driver], self.share[target]
        sums, source = _sum_edges(
            self._edges.rows, self._source_after, self._via, driver, target, len(self.share)
        )
        return Counts._make(
            [
                *sums[:_SUMS],
                self.adds[driver],
                after * share,
                self._before[driver] * self._share_leading[target],
                (after - sums[_SUMS]).clip(min=0) * share,
                source,
            ]
        )


@vectorised
def _sum_edges(
    edges: Rows, after: np.ndarray, via: Rows, driver: np.ndarray, target: np.ndarray, targets: int
) -> tuple[np.ndarray, np.ndarray]:
    """Per pair: OF_EDGES and `after`, summed over the sources with an edge; the best source."""
    sums, source_of = np.zeros((_SUMS + 1, len(driver)), np.float32), np.full(len(driver), -1, "i4")
    strongest, edge_to = np.zeros(len(driver), np.float32), np.zeros(targets, np.int64)
    start = 0
    while start < len(driver):
        end = run_end(driver, start, len(driver))
        for at in range(via.offsets[driver[start]], via.offsets[driver[start] + 1]):
            source, weight = via.columns[at], via.values[at]
            first, stop = edges.offsets[source], edges.offsets[source + 1]
            for edge in range(first, stop):
                edge_to[edges.columns[edge]] = edge + 1
            for pair in range(start, end):
                edge = edge_to[target[pair]] - 1
                if first <= edge < stop:
                    for column in range(_SUMS):
                        sums[column, pair] += weight * edges.values[edge, column]
                    sums[_SUMS, pair] += weight * after[source]
                    if weight * edges.values[edge, FOLLOWED] > strongest[pair]:
                        strongest[pair] = weight * edges.values[edge, FOLLOWED]
                        source_of[pair] = source
        start = end
    return sums, source_of
