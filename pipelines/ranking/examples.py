"""Labelled links to train on, from all graphs side by side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipelines.graphs.edges import FOLLOWED, HABIT, Counted
from pipelines.graphs.kinds import Kind
from pipelines.graphs.sparse_rows import Rows
from pipelines.ranking.candidates import Pairs
from pipelines.ranking.config import ModelConfig, RankingConfig
from pipelines.ranking.estimates import Estimates
from pipelines.ranking.features import Columns, Features
from pipelines.ranking.seal_graph import SealGraph, seal_graph

# A driver's weight grows more slowly than its adds, and stops, so that the tail is learned too.
_WEIGHT_POWER, _MAX_WEIGHT = 0.6, 80
_VALIDATION_SHARE = 0.1
_MIN_LATER_ADDS = 1_000
_DRIVERS_AT_ONCE = 4096


class Examples(NamedTuple):
    """The links of one graph, as places in its nodes. `targets` is what the method's loss reads."""

    graph: SealGraph
    links: np.ndarray
    features: Columns
    targets: np.ndarray
    validation: np.ndarray


def to_label(
    earlier: Estimates,
    later_sales: np.ndarray,
    ranking: RankingConfig,
    config: ModelConfig,
    seed: int,
) -> Rows:
    """The earlier graph's candidates, for a bounded sample of the drivers that sold later."""
    importance, budget = _importance(later_sales), 1.2 * config.max_links / ranking.candidates
    draws = np.random.default_rng(seed).random(len(importance))
    drivers = np.flatnonzero(draws * _threshold(importance, budget) < importance)
    blocks = np.array_split(drivers, len(drivers) // _DRIVERS_AT_ONCE + 1)
    found = [earlier.shortlist(block, ranking) for block in blocks]
    driver, product = map(np.concatenate, zip(*found, strict=True))
    return Rows.of(driver, product, product, len(importance))


def later_carts(
    earlier: Estimates, later: Counted, config: ModelConfig, seed: int
) -> Iterator[Examples]:
    """The labelled candidates, with features from the earlier graph.

    Targets, per add of the driver in the later carts: how often the product followed, what habit
    predicts and what chance predicts. Then a weight, and the earlier graph's `Rates`.
    """
    random, labels = np.random.default_rng([seed, 1]), later.edges[Kind.CO_CART]
    adds, after = labels.of_sources("adds"), labels.of_sources("after")
    if adds.sum() < _MIN_LATER_ADDS:
        return
    pairs = Pairs(labels.rows.row_of_entry(), labels.rows.columns)
    importance = _importance(adds)[pairs.driver]
    threshold = _threshold(importance, config.max_links)
    drawn = random.random(len(importance)) * threshold < importance
    is_validation, features = random.random(len(adds)) < _VALIDATION_SHARE, Features(earlier)
    graph_of = earlier.graph.catalog.pools.graph.of[pairs.driver]
    for number in np.unique(graph_of[drawn]):
        rows = np.flatnonzero(drawn & (graph_of == number))
        own, graph, values = (
            pairs.where(rows),
            seal_graph(earlier, features, number),
            labels.rows.values[rows],
        )
        columns, prior = features.of_pairs(own)
        chance = after[own.driver] * later.of_products("share")[own.product]
        rates = (x / adds[own.driver] for x in (values[:, FOLLOWED], values[:, HABIT], chance))
        targets = np.column_stack([*rates, np.maximum(importance[rows], threshold), *prior])
        links = graph.nodes.searchsorted(np.column_stack(own))
        yield Examples(graph, links, columns, targets, is_validation[own.driver])


def _importance(adds: np.ndarray) -> np.ndarray:
    return np.minimum(adds**_WEIGHT_POWER, _MAX_WEIGHT)


def _threshold(importance: np.ndarray, budget: float) -> float:
    """Keeping each with probability `importance / threshold`, up to 1, keeps about `budget`."""
    threshold = 1.0
    while np.minimum(importance / threshold, 1).sum() > budget:
        threshold *= 1.1
    return threshold


def edges_against_random_pairs(
    estimates: Estimates, config: ModelConfig, seed: int
) -> Iterator[Examples]:
    """Target's recipe: edges of the padded graph are 1, and as many random pairs are 0."""
    random, features, size = (
        np.random.default_rng(seed),
        Features(estimates),
        estimates.graph.catalog.size,
    )
    numbers = np.unique(estimates.graph.catalog.pools.graph.of[estimates.level(Kind.TYPE).adds > 0])
    graphs = [seal_graph(estimates, features, number) for number in numbers]
    for graph in graphs:
        products = graph.nodes.searchsorted(size)
        edges = np.column_stack([graph.sources, graph.targets])
        edges = random.permutation(edges[edges.max(axis=1) < products])
        edges = edges[
            : config.max_links * len(graph.sources) // sum(len(x.sources) for x in graphs) // 2
        ]
        others = np.column_stack([edges[:, 0], random.integers(products, size=len(edges))])
        links = np.concatenate([edges, others[others[:, 0] != others[:, 1]]])
        labels = (np.arange(len(links)) < len(edges))[:, None]
        yield Examples(graph, links, {}, labels, random.random(len(links)) < _VALIDATION_SHARE)
