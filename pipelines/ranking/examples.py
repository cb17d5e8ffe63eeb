"""Labelled links to train on, from all graphs side by side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pipelines.graphs.nodes import Period
from pipelines.graphs.padded import Counts, EdgeList, PaddedGraph
from pipelines.ranking.config import ModelConfig, RankingConfig
from pipelines.ranking.evidence import Evidence
from pipelines.ranking.features import Columns, Features

# A driver's weight grows more slowly than its views, and stops, so that the tail is learned too.
_WEIGHT_POWER, _MAX_WEIGHT = 0.6, 80
_VALIDATION_SHARE = 0.1
_MIN_LATER_VIEWS = 1_000

Graphs = list[tuple[pl.DataFrame, pl.DataFrame, float]]


class Examples(NamedTuple):
    """The links of one graph. `targets` has the columns that the method's loss reads."""

    graph: EdgeList
    node_features: Columns
    pairs: np.ndarray
    pair_features: Columns
    targets: np.ndarray
    validation: np.ndarray


def later_carts(
    graphs: Graphs, ranking: RankingConfig, config: ModelConfig, seed: int
) -> Iterator[Examples]:
    """Real candidates of the earlier graph, each with the share of later views that it followed.

    Targets: that share, the share expected by chance, a weight, and the prior's guess of the two.
    """
    random = np.random.default_rng(seed)
    is_label = pl.col("period") == Period.LATER
    labels = [Counts(rows.filter(is_label), len(catalog)) for catalog, rows, _ in graphs]
    all_views = np.sort(np.concatenate([np.zeros(0, np.float32), *(x.views for x in labels)]))
    if all_views.sum() < _MIN_LATER_VIEWS:
        return
    threshold = _threshold(
        _importance(all_views[all_views > 0]), config.max_links / ranking.candidates
    )
    for (catalog, rows, ratio), later in zip(graphs, labels, strict=True):
        graph = PaddedGraph(catalog, rows.filter(~is_label), ratio)
        evidence, importance = Evidence(graph), _importance(later.views)
        found = evidence.shortlist(np.flatnonzero(importance), ranking)
        found = found.where(random.random(len(found.driver)) * threshold < importance[found.driver])
        driver, product = found.driver, found.product
        if not len(driver):
            continue
        targets = (
            later.of_edges("weights", driver, product),
            later.after[driver] * later.share[product],
            np.maximum(importance[driver], threshold),
            *evidence.prior(found),
        )
        features = Features(evidence)
        yield Examples(
            graph.edge_list(),
            features.of_nodes,
            np.column_stack([driver, product]),
            features.of_pairs(found),
            np.column_stack(targets),
            validation=(random.random(len(catalog)) < _VALIDATION_SHARE)[driver],
        )


def _importance(views: np.ndarray) -> np.ndarray:
    return np.minimum(views**_WEIGHT_POWER, _MAX_WEIGHT)


def _threshold(importance: np.ndarray, budget: float) -> float:
    """Keeping each with probability `importance / threshold`, up to 1, keeps about `budget`."""
    thresholds = np.geomspace(1, 1e7, 200)
    return next(
        float(t)
        for t in thresholds
        if np.minimum(importance / t, 1).sum() <= budget or t == thresholds[-1]
    )


def edges_against_random_pairs(
    graphs: Graphs, config: ModelConfig, seed: int
) -> Iterator[Examples]:
    """The original recipe: edges of the padded graph are 1, and as many random pairs are 0."""
    random = np.random.default_rng(seed)
    products = sum(len(catalog) for catalog, *_ in graphs)
    for catalog, rows, ratio in graphs:
        graph = PaddedGraph(catalog, rows, ratio)
        listed = graph.edge_list()
        edges = np.column_stack([listed.sources, listed.targets])
        count = min(len(edges), config.max_links * graph.size // products // 2)
        others = random.integers(graph.size, size=(count, 2))
        pairs = np.concatenate(
            [random.permutation(edges)[:count], others[others[:, 0] != others[:, 1]]]
        )
        labels = (np.arange(len(pairs)) < count)[:, None]
        validation = random.random(len(pairs)) < _VALIDATION_SHARE
        yield Examples(listed, Features(Evidence(graph)).of_nodes, pairs, {}, labels, validation)
