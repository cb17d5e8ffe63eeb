"""Each driver's candidates, gathered from the padded graph.

Every list that is walked has a fixed bound, so a hub costs no more than any other driver.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import run_end
from pipelines.graphs.kinds import Kind
from pipelines.graphs.padded import PaddedGraph
from pipelines.graphs.sparse_rows import Rows
from seal.jit import kernel

Allowed = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Whether each product may be offered beside each driver."""

_EDGES = {Kind.CO_CART: 60, Kind.ARTICLE: 40, Kind.BRAND: 40, Kind.TYPE: 30, Kind.CATEGORY: 16}
_SIMILAR_ITEMS, _EDGES_OF_SIMILAR = 4, 6
_ARTICLES, _LEADERS_OF_ARTICLE = 12, 2
_BEST_SELLERS, _BEST_SELLERS_OF_TYPE = 60, 3


class Pairs(NamedTuple):
    """Row numbers of products. Each driver's pairs lie side by side."""

    driver: np.ndarray
    product: np.ndarray

    def where(self, keep: np.ndarray) -> Pairs:
        return Pairs(self.driver[keep], self.product[keep])


class Candidates:
    def __init__(self, graph: PaddedGraph, allowed: Allowed, on_offer: np.ndarray) -> None:
        self._graph, self._allowed, self._on_offer = graph, allowed, on_offer

    def along(self, kinds: tuple[Kind, ...], drivers: np.ndarray) -> Pairs:
        """The allowed products that edges of these kinds lead to, in order of row."""
        lists = [self._reached(kind, drivers).reshape(len(drivers), -1) for kind in kinds]
        return self._pairs(drivers, np.hstack(lists))

    def best_sellers(self, drivers: np.ndarray) -> Pairs:
        """A few of each type, from the whole shop and from the driver's own graph."""
        pools = self._graph.catalog.pools
        everywhere, in_graph = (
            self._leaders(group, _BEST_SELLERS_OF_TYPE, _BEST_SELLERS).first(
                group[drivers], _BEST_SELLERS
            )
            for group in (pools.graph.of * 0, pools.graph.of)
        )
        return self._pairs(drivers, np.hstack([everywhere, in_graph]))

    @cached_property
    def article_leaders(self) -> Rows:
        articles = self._graph.catalog.pools.article.of
        return self._leaders(articles, _LEADERS_OF_ARTICLE, _LEADERS_OF_ARTICLE)

    def _reached(self, kind: Kind, drivers: np.ndarray) -> np.ndarray:
        graph, edges = self._graph, self._graph.counted.edges
        if kind == Kind.TITLES:
            return graph.titles.first(drivers, np.diff(graph.titles.offsets).max(initial=0))
        if kind == Kind.SIMILAR:
            similar = graph.similar.first(drivers, _SIMILAR_ITEMS)
            return edges[Kind.CO_CART].rows.first(similar, _EDGES_OF_SIMILAR)
        sources = kind.ends(graph.catalog.pools)[0].of[drivers]
        if kind == Kind.ARTICLE_PAIR:
            articles = edges[kind].rows.first(sources, _ARTICLES)
            return self.article_leaders.first(articles, _LEADERS_OF_ARTICLE)
        return edges[kind].rows.first(sources, _EDGES[kind])

    def _leaders(self, group: np.ndarray, per_type: int, limit: int) -> Rows:
        """Each group's best sellers, among products that more than one customer buys."""
        counted, types = self._graph.counted, self._graph.catalog.pools.substitutes.of
        products = np.flatnonzero(self._on_offer & (counted.of_products("customers") >= 2))
        products = products[np.argsort(group[products], kind="stable")]
        share = counted.of_products("share")[products]
        kept = best(group[products], types[products], share, per_type, limit)
        return Rows.of(group[products[kept]], products[kept], share[kept], group.max() + 1)

    def _pairs(self, drivers: np.ndarray, lists: np.ndarray) -> Pairs:
        lists = np.sort(lists.astype(np.int32), axis=1)
        row, place = np.nonzero(np.diff(lists, prepend=np.int32(-1), axis=1))
        pairs = Pairs(drivers.astype(np.int32)[row], lists[row, place])
        return pairs.where(self._allowed(*pairs))


@kernel
def best(
    driver: np.ndarray, group: np.ndarray, scores: np.ndarray, per_group: int, limit: int
) -> np.ndarray:
    """The rows of each driver's `limit` best, best first, with at most `per_group` of a group."""
    kept, used, start = np.empty(len(driver), np.int64), 0, 0
    held = np.zeros(group.max() + 1 if len(group) else 0, np.int32)
    while start < len(driver):
        end, first = run_end(driver, start, len(driver)), used
        for row in start + np.argsort(-scores[start:end], kind="mergesort"):
            if held[group[row]] < per_group and used - first < limit:
                held[group[row]] += 1
                kept[used] = row
                used += 1
        for row in kept[first:used]:
            held[group[row]] = 0
        start = end
    return kept[:used]
