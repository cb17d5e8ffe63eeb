"""Counts of walks between a link's ends: pair features for graphs that come with none."""

import numpy as np

from seal.config import SealConfig
from seal.encoding import hidden_ends
from seal.extraction import Subgraphs, extract
from seal.graph import Graph
from seal.jit import kernel
from seal.links import Links

LONGEST = 5
WALK_FEATURES = tuple(
    f"{name}_{length}" for name in ("walks", "flow") for length in range(2, LONGEST + 1)
)
"""`walks_2` is common neighbours. Flow divides a walk by the degrees of the nodes that it passes
through, so `flow_2` is resource allocation."""


def links_with_walks(graph: Graph, pairs: np.ndarray, config: SealConfig) -> Links:
    """Describe each pair by the walks within its enclosing subgraph, on a log scale."""
    blocks = [np.empty((0, len(WALK_FEATURES)))]
    for subgraphs in extract(graph, pairs, config):
        degrees = graph.degrees[subgraphs.nodes].astype(np.float32)
        degrees[hidden_ends(subgraphs)] -= 1
        walks = _sum_walks(subgraphs, np.ones_like(degrees))
        flow = _sum_walks(subgraphs, 1 / degrees.clip(min=1))
        blocks.append(np.log1p(np.hstack([walks, 100 * flow])))  # flow is mostly far below 1
    return Links(graph, pairs, pair_features=np.concatenate(blocks))


@kernel
def _sum_walks(subgraphs: Subgraphs, factors: np.ndarray) -> np.ndarray:
    """Walks of 2 to `LONGEST` edges from source to target, each times its inner nodes' factors."""
    sources = subgraphs.node_offsets[:-1]
    sums = np.empty((len(sources), LONGEST))
    leaving = np.zeros(len(factors))
    leaving[sources] = 1
    for step in range(LONGEST):
        arriving = np.zeros(len(factors))
        for edge, owner in enumerate(subgraphs.owners):
            other = subgraphs.others[edge]
            arriving[owner] += leaving[other]
            arriving[other] += leaving[owner]
        sums[:, step] = arriving[sources + 1]
        leaving = arriving * factors
    return sums[:, 1:]
