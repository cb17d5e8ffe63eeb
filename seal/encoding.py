"""From subgraphs to what the network reads: a row of inputs per node, and lists of messages."""

from typing import NamedTuple

import numpy as np

from seal.config import SealConfig
from seal.extraction import Subgraphs
from seal.graph import Graph, count_relations
from seal.intrinsics import prefetch
from seal.jit import kernel
from seal.links import Links

MessageArrays = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Senders, receiving slots and weights."""

_STRENGTH, _DEGREE, _LABELS = range(3)
_ROWS_AHEAD = 32
_ONE = np.uint64(1)


class Encoding(NamedTuple):
    """A receiver has `count_slots` slots: one per relation, and the last for its own state."""

    inputs: np.ndarray
    to_nodes: MessageArrays
    to_ends: MessageArrays
    """Those of `to_nodes` that a link's source or target receives: two receivers per link."""
    to_links: MessageArrays
    """Three slots per link: its source, its target, and the mean of its subgraph."""


def count_slots(num_kinds: int, directed: bool) -> int:
    return count_relations(num_kinds, directed) + 1


def count_structural_inputs(config: SealConfig) -> int:
    """Columns ahead of the node features: two degrees and two one-hot distances."""
    return _LABELS + 2 * (config.max_distance + 1)


def node_inputs(links: Links, config: SealConfig) -> np.ndarray:
    """A row of inputs per node of the graph, with 0 in the columns that depend on the subgraph."""
    structure = np.zeros((links.graph.num_nodes, count_structural_inputs(config)), np.float32)
    structure[:, _DEGREE] = np.log(1 + links.graph.degrees.astype(np.float32))
    return np.hstack([structure, links.node_features])


def encode(subgraphs: Subgraphs, graph: Graph, rows: np.ndarray, max_distance: int) -> Encoding:
    """`rows` are the graph's `node_inputs`."""
    strengths = 1 + _sum_weights(subgraphs)
    inputs = _gather_inputs(
        rows, subgraphs.nodes, np.log(strengths), subgraphs.distances, max_distance, graph.directed
    )
    if len(ends := hidden_ends(subgraphs)):
        inputs[ends, _DEGREE] = np.log(graph.degrees[subgraphs.nodes[ends]].astype(np.float32))
    slots = count_slots(graph.num_kinds, graph.directed)
    to_nodes, to_ends = _address(subgraphs, 1 / np.sqrt(strengths), slots, graph.directed)
    return Encoding(inputs, to_nodes, to_ends, _pool(subgraphs.node_offsets))


def hidden_ends(subgraphs: Subgraphs) -> np.ndarray:
    """The ends of the links whose edge is hidden, and so must not show in their degrees."""
    sources = subgraphs.node_offsets[:-1][subgraphs.hidden]
    return np.concatenate([sources, sources + 1])


@kernel
def _sum_weights(subgraphs: Subgraphs) -> np.ndarray:
    """Each node's weighted degree within its subgraph."""
    strengths = np.zeros(len(subgraphs.nodes), np.float32)
    for edge, weight in enumerate(subgraphs.weights):
        strengths[subgraphs.owners[edge]] += weight
        strengths[subgraphs.others[edge]] += weight
    return strengths


@kernel
def _gather_inputs(
    rows: np.ndarray,
    nodes: np.ndarray,
    strengths: np.ndarray,
    distances: np.ndarray,
    max_distance: int,
    directed: bool,
) -> np.ndarray:
    """Each node's row, with its strength and both its radii, one-hot.

    Without direction the radii are sorted, so that the ends are alike.
    """
    inputs = np.empty((len(nodes), rows.shape[1]), np.float32)
    for node in range(len(nodes)):
        prefetch(rows, np.int64(nodes[min(node + _ROWS_AHEAD, len(nodes) - 1)]) * rows.shape[1])
        row = nodes[node]
        for column in range(rows.shape[1]):
            inputs[node, column] = rows[row, column]
    of_second = _LABELS + max_distance + 1
    for node in range(len(distances)):
        first, second = distances[node, 0], distances[node, 1]
        if not directed:
            first, second = min(first, second), max(first, second)
        inputs[node, _STRENGTH] = strengths[node]
        inputs[node, _LABELS + min(first, max_distance)] = first <= max_distance
        inputs[node, of_second + min(second, max_distance)] = second <= max_distance
    return inputs


@kernel
def _address(
    subgraphs: Subgraphs, norms: np.ndarray, slots: int, directed: bool
) -> tuple[MessageArrays, MessageArrays]:
    """A message each way along every edge, normalised as in a GCN, and a self-loop per node."""
    owners, others, relations = subgraphs.owners, subgraphs.others, subgraphs.relations
    size = 2 * len(owners) + len(norms)
    senders, receivers, to_ends, end_slots = np.empty((4, size + 1), np.uint32)
    weights = np.empty(size, np.float32)
    at = kept = np.uint64(0)
    for link in range(len(subgraphs.hidden)):
        source, stop = subgraphs.node_offsets[link], subgraphs.node_offsets[link + 1]
        first = at
        for edge in range(
            np.uint64(subgraphs.edge_offsets[link]), np.uint64(subgraphs.edge_offsets[link + 1])
        ):
            owner, other, back = owners[edge], others[edge], at + _ONE
            senders[at], receivers[at] = other, owner * slots + relations[edge]
            senders[back], receivers[back] = owner, other * slots + (relations[edge] ^ directed)
            weights[at] = weights[back] = subgraphs.weights[edge] * norms[owner] * norms[other]
            at = back + _ONE
        for node in range(source, stop):
            senders[at], receivers[at], weights[at] = node, (node + 1) * slots - 1, 1
            at += _ONE
        for message in range(first, at):
            slot = receivers[message] - source * slots
            to_ends[kept], end_slots[kept] = message, 2 * link * slots + slot
            kept += np.uint64(slot < 2 * slots)
    chosen = to_ends[:kept]
    return (
        (senders[:size], receivers[:size], weights),
        (senders[chosen], end_slots[:kept], weights[chosen]),
    )


@kernel
def _pool(node_offsets: np.ndarray) -> MessageArrays:
    links, nodes = len(node_offsets) - 1, node_offsets[-1]
    senders = np.arange(nodes + 2 * links, dtype=np.uint32)
    receivers = np.empty_like(senders)
    weights = np.ones(len(senders), np.float32)
    for link in range(links):
        first, stop = node_offsets[link], node_offsets[link + 1]
        receivers[first:stop], weights[first:stop] = 3 * link + 2, 1 / (stop - first)
        for end in range(2):
            message = nodes + 2 * link + end
            senders[message], receivers[message] = first + end, 3 * link + end
    return senders, receivers, weights
