"""Enclosing subgraphs, cut out a batch at a time as ragged arrays."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seal.config import SealConfig
from seal.graph import MAX_COUNT, Graph, Neighbours, OwnedEdges
from seal.intrinsics import prefetch
from seal.jit import kernel
from seal.labels import UNREACHABLE, hash_distances, measure_distances
from seal.links import as_pairs

BATCH_NODES = 16_384
"""Nodes in a batch: enough to hide Python's overhead, and few enough for a CPU's last cache."""

_ROWS_AHEAD = 8
_ONE, _HALF_WORD = np.uint64(1), np.uint64(32)


class Selection(NamedTuple):
    """The nodes of a batch of subgraphs. Each starts with its link's source, then its target."""

    offsets: np.ndarray
    nodes: np.ndarray


class Subgraphs(NamedTuple):
    """A batch of subgraphs, laid end to end. Edges name their ends by position in `nodes`."""

    node_offsets: np.ndarray
    nodes: np.ndarray
    distances: np.ndarray
    """To the source and to the target, a row per node."""
    edge_offsets: np.ndarray
    owners: np.ndarray
    others: np.ndarray
    relations: np.ndarray
    """As in `OwnedEdges`."""
    weights: np.ndarray
    hidden: np.ndarray
    """Whether each link had an edge between its ends that was left out."""

    def labels(self) -> np.ndarray:
        """The double-radius label of each node, as the paper numbers them."""
        return hash_distances(self.distances)


def extract(graph: Graph, pairs: ArrayLike, config: SealConfig) -> Iterator[Subgraphs]:
    """Yield the enclosing subgraphs of `pairs` in order, in batches of similar size."""
    extractor = Extractor(graph, config)
    return map(extractor.induce, extractor.select(as_pairs(pairs, graph)))


class Extractor:
    """Cuts subgraphs from one graph, in two steps. Threads may share it."""

    def __init__(self, graph: Graph, config: SealConfig, batch_nodes: int = BATCH_NODES) -> None:
        self._graph = graph
        self._config = config
        self._batch_nodes = batch_nodes
        cap = config.max_neighbours
        self._cap = min(cap or MAX_COUNT, MAX_COUNT)
        # Two to spare, since the link's own ends do not count against the cap.
        self._neighbours = graph.neighbours(None if cap is None else cap + 2)
        self._scratch = threading.local()

    def select(self, pairs: np.ndarray) -> Iterator[Selection]:
        """Choose each link's nodes. A batch ends with the link that takes it to `batch_nodes`."""
        start = 0
        while start < len(pairs):
            window = np.array(pairs[start : start + self._batch_nodes], np.uint32, order="C")
            offsets, nodes = _select_nodes(
                self._neighbours,
                window,
                self._config.hops,
                self._cap,
                self._batch_nodes,
                self._positions(),
            )
            yield Selection(offsets, nodes)
            start += len(offsets) - 1

    def induce(self, selection: Selection, max_distance: int = UNREACHABLE) -> Subgraphs:
        """Find the edges among each link's nodes, and their distances up to `max_distance`."""
        edge_offsets, owners, others, relations, weights, hidden = _induce_edges(
            self._graph.edges, *selection, self._config.hide_target, self._positions()
        )
        distances = measure_distances(selection.offsets, edge_offsets, owners, others, max_distance)
        return Subgraphs(
            *selection, distances, edge_offsets, owners, others, relations, weights, hidden
        )

    def _positions(self) -> np.ndarray:
        """This thread's map from node to position in the subgraph at hand; -1 between uses."""
        if not hasattr(self._scratch, "positions"):
            self._scratch.positions = np.full(self._graph.num_nodes, -1, np.int32)
        return self._scratch.positions


@kernel
def _select_nodes(
    neighbours: Neighbours,
    pairs: np.ndarray,
    hops: int,
    cap: int,
    batch_nodes: int,
    positions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Breadth-first search from both ends of each link, until the batch is full."""
    offsets = np.zeros(len(pairs) + 1, np.int64)
    nodes = np.empty(batch_nodes + len(positions), np.uint32)
    links = count = 0
    while links < len(pairs) and count < batch_nodes:
        for end in range(2):
            upcoming = pairs[min(links + _ROWS_AHEAD, len(pairs) - 1), end]
            prefetch(neighbours.ids, neighbours.offsets[upcoming])
            prefetch(neighbours.ids, neighbours.offsets[upcoming + 1] - 1)
        source, target = pairs[links, 0], pairs[links, 1]
        nodes[count], nodes[count + 1] = source, target
        positions[source] = positions[target] = 0
        fringe, count = count, count + 2
        for _ in range(hops):
            fringe_end = count
            for index in range(fringe, fringe_end):
                node, followed = nodes[index], 0
                for slot in range(neighbours.offsets[node], neighbours.offsets[node + 1]):
                    neighbour = neighbours.ids[np.uint64(slot)]
                    followed += (neighbour != source) & (neighbour != target)
                    if followed > cap:
                        break
                    # Always written, and kept only if new: cheaper than a mispredicted branch.
                    nodes[np.uint64(count)] = neighbour
                    count += positions[neighbour] < 0
                    positions[neighbour] = 0
            fringe = fringe_end
        for index in range(offsets[links], count):
            positions[nodes[index]] = -1
        links += 1
        offsets[links] = count
    return offsets[: links + 1].copy(), nodes[:count].copy()


@kernel
def _induce_edges(
    edges: OwnedEdges,
    node_offsets: np.ndarray,
    nodes: np.ndarray,
    hide_target: bool,
    positions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Read the rows of each subgraph's nodes, and keep the edges that stay inside it."""
    starts, stops = np.zeros((2, len(nodes) + _ROWS_AHEAD), np.uint32)
    capacity = np.int64(1)
    for owner, node in enumerate(nodes):
        starts[owner], stops[owner] = edges.offsets[node], edges.offsets[node + _ONE]
        capacity += np.int64(stops[owner] - starts[owner])
    found = np.empty(capacity, np.uint64)
    owners, others = np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
    relations, weights = np.empty(capacity, np.uint8), np.empty(capacity, np.float32)
    offsets = np.zeros(len(node_offsets), np.int64)
    hidden = np.zeros(len(node_offsets) - 1, np.bool_)
    count = np.uint64(0)
    for link in range(len(hidden)):
        first, stop = np.uint64(node_offsets[link]), np.uint64(node_offsets[link + 1])
        for owner in range(first, stop):
            positions[nodes[owner]] = owner

        inside = np.uint64(0)
        for owner in range(first, stop):
            upcoming = np.int64(starts[owner + np.uint64(_ROWS_AHEAD)])
            for ahead in (0, 16, 32):  # three cache lines
                prefetch(edges.others, upcoming + ahead)
                prefetch(edges.weights, upcoming + ahead)
            prefetch(edges.relations, upcoming)
            for edge in range(np.uint64(starts[owner]), np.uint64(stops[owner])):
                found[inside] = edge << _HALF_WORD | owner  # packed, to store only once
                inside += np.uint64(positions[edges.others[edge]] >= 0)

        for index in range(inside):
            edge, near = found[index] >> _HALF_WORD, np.uint32(found[index])
            far = np.uint32(positions[edges.others[edge]])
            if hide_target and max(near, far) <= first + _ONE:
                hidden[link] = True
            else:
                owners[count], others[count] = near, far
                relations[count], weights[count] = edges.relations[edge], edges.weights[edge]
                count += _ONE
        offsets[link + 1] = count

        for owner in range(first, stop):
            positions[nodes[owner]] = -1
    ends = owners[:count].copy(), others[:count].copy()
    return offsets, *ends, relations[:count].copy(), weights[:count].copy(), hidden
