"""Counting what follows each driver, in two halves: per group of customers, then merged.

Both halves add up one driver at a time in a dense row, as in Gustavson's sparse matrix product,
so no pair is ever hashed or sorted. Weights are fixed-point integers: their sums do not depend
on how the customers were split.
"""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import Lines, run_end
from pipelines.graphs.followers import Followers
from seal.jit import kernel

ONE = 1024
"""The fixed-point weight of one cart."""

EDGE = np.dtype([("target", "i4"), ("customers", "i4"), ("carts", "i4"), ("weight", "u4")])
"""A task's sums. `weight` has room for four million carts, more than its events can make."""
SOURCE = np.dtype([(name, "i8") for name in ("edges", "customers", "views", "after")])

_VIEW = np.dtype([(name, "u4") for name in ("customer", "item", "low", "high", "weight")])


class Views(NamedTuple):
    """Per line: the node it stands for, whether it counts, its weight and the lines after it."""

    source: np.ndarray
    counted: np.ndarray
    weight: np.ndarray
    after: np.ndarray


def capped(count: np.ndarray, cap: float) -> np.ndarray:
    """The weight of each of a customer's `count` lines, so that they add up to `cap` at most."""
    counts = np.arange(count.max(initial=0) + 1).clip(min=1)
    return (ONE * np.minimum(1, cap / counts)).astype(np.int32).take(count)


@kernel
def count(
    lines: Lines, follow: Followers, views: Views, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Edges from the source of each view to its followers, among `size` products.

    Returns a SOURCE per product, and their edges, one source after another.
    """
    sums, followed, pairs = _add_up(lines, follow, views, size)
    starts, by_source = _by_source(lines, follow, views, followed, size)
    edges, items = np.empty(pairs + 1, EDGE), follow.items
    # While a source is counted, each target's `target` holds its latest customer, plus one.
    row, touched = np.zeros(size, EDGE), np.empty(size + 1, np.uint32)
    used = 0
    for node in range(size):
        found = np.uint64(0)
        for view in by_source[starts[node] : starts[node + 1]]:
            for at in range(view.low, view.high):
                target = items[at]
                if target != view.item:
                    edge, touched[found] = row[target], target
                    found += np.uint64(edge.carts == 0)
                    edge.customers += edge.target != view.customer + 1
                    edge.carts += 1
                    edge.weight += view.weight
                    edge.target = view.customer + 1
        for target in touched[:found]:
            edge = row[target]
            edge.target = target
            edges[used] = edge
            edge.target = edge.customers = edge.carts = edge.weight = 0
            used += 1
        sums[node].edges = found
    return sums, edges[:used]


@kernel
def _add_up(
    lines: Lines, follow: Followers, views: Views, size: int
) -> tuple[np.ndarray, np.ndarray, np.int64]:
    """Each source's own sums; the views that anything follows; and how many pairs those make."""
    source, counted, weight, after = views
    sums, latest = np.zeros(size, SOURCE), np.full(size, -1, np.int32)
    followed, found, pairs = np.empty(len(source) + 1, np.uint32), np.uint64(0), np.int64(0)
    for line, node in enumerate(source.view(np.uint32)):
        if counted[line]:
            own, customer = sums[node], lines.customer[line]
            own.customers += latest[node] != customer
            own.views += weight[line]
            own.after += weight[line] * after[line]
            latest[node], followed[found] = customer, line
            others = np.int64(follow.high[line] - follow.low[line]) - 1
            found += np.uint64(others > 0)
            pairs += others
    return sums, followed[:found], pairs


@kernel
def _by_source(
    lines: Lines, follow: Followers, views: Views, followed: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort of the lines, which leaves each customer's side by side."""
    source, weight, starts = views.source, views.weight, np.zeros(size + 1, np.int64)
    for line in followed:
        starts[source[line] + 1] += 1
    starts = np.cumsum(starts)
    ordered, cursor = np.empty(len(followed), _VIEW), starts.copy()
    for line in followed:
        view = ordered[cursor[source[line]]]
        view.customer, view.item, view.weight = lines.customer[line], lines.item[line], weight[line]
        view.low, view.high = follow.low[line], follow.high[line]
        cursor[source[line]] += 1
    return starts, ordered


@kernel
def merge(
    sources: np.ndarray,
    offsets: np.ndarray,
    edges: np.ndarray,
    type_of: np.ndarray,
    min_customers: int,
    max_edges: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Add up the rows of each source, and prune; sources come out in ascending order.

    A source keeps its `max_edges` heaviest edges to other types, and a fifth as many within its
    own, heaviest first. Returns offsets and, per edge: target, customers, carts and weight.
    """
    order = np.argsort(sources)
    sources = sources[order]
    sums, touched = np.zeros((len(type_of), 3), np.int64), np.empty(len(type_of), np.int64)
    out, ends = np.empty((len(edges), 4), np.int64), [0]
    used = low = 0
    while low < len(order):
        high, found = run_end(sources, low, len(order)), 0
        for row in order[low:high]:
            for edge in edges[offsets[row] : offsets[row + 1]]:
                if sums[edge["target"], 0] == 0:
                    touched[found] = edge["target"]
                    found += 1
                sums[edge["target"], 0] += edge["customers"]
                sums[edge["target"], 1] += edge["carts"]
                sums[edge["target"], 2] += edge["weight"]
        targets = touched[:found]
        strong = np.sort(targets[sums[:, 0][targets] >= min_customers])
        room = [max_edges, max_edges // 5]
        for target in strong[np.argsort(-sums[:, 2][strong], kind="mergesort")]:
            alike = int(type_of[target] == type_of[sources[low]])
            if room[alike]:
                room[alike] -= 1
                out[used, 0], out[used, 1:] = target, sums[target]
                used += 1
        for target in targets:
            sums[target] = 0
        ends.append(used)
        low = high
    return np.array(ends), out[:used].copy()
