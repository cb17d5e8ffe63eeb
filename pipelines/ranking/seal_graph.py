"""One category's graph as SEAL sees it: products and articles, with the evidence on the edges."""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.edges import FOLLOWED, HABIT
from pipelines.graphs.kinds import Kind
from pipelines.graphs.sparse_rows import Rows
from pipelines.ranking.estimates import Estimates
from pipelines.ranking.features import Columns, Features

CO_CART, ALIKE = EDGE_KINDS = range(2)
_SIMILAR_EDGES, _TITLE_EDGES = 4, 2
_NODE_FEATURES = ("customers", "share", "repeats")


class SealGraph(NamedTuple):
    """Edges join places in `nodes`, and have weights up to 1."""

    nodes: np.ndarray
    """Ascending: row numbers of products, then articles' numbers plus the size of the catalog."""
    features: Columns
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    kinds: np.ndarray


def seal_graph(estimates: Estimates, features: Features, number: int) -> SealGraph:
    """The edges that leave the graph of this number, and every possible candidate as a node."""
    graph, pools = estimates.graph, estimates.graph.catalog.pools
    size, own = graph.catalog.size, np.flatnonzero(pools.graph.of == number)
    edges, reached = [], [own]
    for kind, counted in graph.counted.edges.items():
        sources, targets = kind.ends(pools)
        low, high = sources.of[own].min(), sources.of[own].max() + 1
        rows = counted.rows.between(low, high)
        source, target = low + rows.row_of_entry(), rows.columns
        if kind == Kind.ARTICLE_PAIR:
            leaders = estimates.candidates.article_leaders
            reached.append(leaders.columns[np.isin(leaders.row_of_entry(), target)])
        elif kind != Kind.BRAND:
            reached.append(target)
        if kind in (Kind.CO_CART, Kind.ARTICLE, Kind.ARTICLE_PAIR):
            chance = counted.of_sources("after")[source] * estimates.level(kind).share[target]
            ends = (
                source + size * (sources is pools.article),
                target + size * (targets is pools.article),
            )
            edges.append((*ends, _evidence(rows.values, chance), CO_CART))
    for rows, count, weight in (
        (graph.similar, _SIMILAR_EDGES, 0.8),
        (graph.titles, _TITLE_EDGES, 0.3),
    ):
        rows = rows.between(own[0], own[-1] + 1)
        reached.append(rows.columns)
        edges.append((*_first(rows, own[0], count, weight), ALIKE))
    products = np.flatnonzero(np.bincount(np.concatenate(reached)))
    edges.append((products, size + pools.article.of[products], np.ones(len(products)), ALIKE))

    source, target, weights = (np.concatenate([part[i] for part in edges]) for i in range(3))
    kinds = np.repeat([part[3] for part in edges], [len(part[0]) for part in edges])
    is_node = np.bincount(np.concatenate([source, target])) > 0
    nodes, place, kept = np.flatnonzero(is_node), is_node.cumsum() - 1, weights > 0
    columns = place[source], place[target], weights.astype(np.float32), kinds.astype(np.uint8)
    return SealGraph(nodes, _node_features(estimates, features, nodes), *(x[kept] for x in columns))


def _evidence(values: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """From 0 to 1 with the deviations by which a pair exceeds habit and, less so, chance."""
    followed, expected = values[:, FOLLOWED], 0.7 * values[:, HABIT] + 0.3 * chance
    deviations = (2 * (np.sqrt(followed + 0.5) - np.sqrt(expected + 0.5)) - 1).clip(min=0)
    return deviations / (deviations + 3)


def _first(
    rows: Rows, low: int, count: int, weight: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = rows.where(rows.place_in_row() < count)
    return low + rows.row_of_entry(), rows.columns, weight * rows.values


def _node_features(estimates: Estimates, features: Features, nodes: np.ndarray) -> Columns:
    catalog = estimates.graph.catalog
    products, articles = np.split(nodes, [nodes.searchsorted(catalog.size)])
    columns = {
        name: np.concatenate([features.of_products[name][products], np.zeros(len(articles))])
        for name in _NODE_FEATURES
    }
    share = estimates.level(Kind.ARTICLE_PAIR).share[articles - catalog.size]
    columns["share"][len(products) :] = np.log(share + 1e-7)
    return columns | {"is_article": nodes >= catalog.size}
