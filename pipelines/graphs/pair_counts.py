"""The second count: for given edges, what happened and what the customers' habits predict.

For a source s and a target t, over the carts c of customers g that hold s:

    habit(s, t) = sum of  weight * after(s, c) * (f(g, t, not c) + k * share(t)) / (f(g, not c) + k)

`f` counts the lines of g's other carts, each as often as it follows another line. With the prior
`k`, a customer who has one cart is taken to buy as the whole shop does.
"""

import numpy as np

from pipelines.graphs.edges import (
    CARTS,
    CUSTOMERS,
    FOLLOWED,
    HABIT,
    OF_EDGES,
    OF_SOURCES,
    PRECEDED,
    RECENT,
    Edges,
)
from pipelines.graphs.history import LOOK_AHEAD, Adds, Habits, prefetch_cart
from pipelines.graphs.sparse_rows import Rows
from seal.intrinsics import prefetch
from seal.jit import kernel

_EDGE_SUMS, _SOURCE_SUMS = len(OF_EDGES), len(OF_SOURCES)
_SUMS = np.dtype(
    [(name, "f4") for name in ("followed", "preceded", "recent", "habit")]
    + [(name, "u4") for name in ("carts", "customers", "latest_customer", "padding")]
)
_SPARE_SLOTS = 256
_LAPSED_SHARE, _LAPSED_DEVIATIONS = 0.25, 3


@kernel
def count_edges(
    adds: Adds,
    target_of_line: np.ndarray,
    following: np.ndarray,
    habits: Habits,
    edges: Rows,
    targets: int,
    prior: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows OF_EDGES, without the prior's part of `habit`, and rows OF_SOURCES. Both add up by task.

    A source's edges are summed in slots side by side, which stay in the processor's cache. Other
    targets are added to spare slots that nothing reads, which is faster than a test.
    """
    of_edges = np.zeros((len(edges.columns), _EDGE_SUMS), np.float32)
    of_sources = np.zeros((len(adds.offsets) - 1, _SOURCE_SUMS), np.float32)
    row, records = np.zeros(_SPARE_SLOTS + targets, _SUMS), adds.records
    slot_of = (np.arange(targets) % _SPARE_SLOTS).astype(np.uint32)
    for source in range(len(of_sources)):
        wanted = range(edges.offsets[source], edges.offsets[source + 1])
        for edge in wanted:
            slot_of[edges.columns[edge]] = _SPARE_SLOTS + edge - wanted.start
            sums = row[slot_of[edges.columns[edge]]]
            sums.followed = sums.preceded = sums.recent = sums.habit = 0
            sums.carts = sums.customers = sums.latest_customer = 0
        count = after = before = recent = unknown = 0.0
        pull, stop = np.float32(0), adds.offsets[source + 1]
        for i in range(adds.offsets[source], stop):
            add = records[i]
            weight, customer = add.weight, np.uint32(add.customer + 1)
            per_line = np.float32(weight * add.after / (add.elsewhere + prior))
            count, recent, unknown = (
                count + weight,
                recent + add.recent,
                unknown + float(per_line) * prior,
            )
            after, before = after + weight * add.after, before + weight * add.before
            if not len(wanted):
                continue
            coming = records[min(i + LOOK_AHEAD, len(records) - 1)]
            prefetch_cart(target_of_line, coming)
            prefetch_cart(following, coming)
            prefetch(habits.targets, habits.offsets[coming.customer])
            prefetch(habits.following, habits.offsets[coming.customer])
            per_line *= np.float32(add.elsewhere > 0)
            pull += per_line
            first_after, last_before = add.end - add.after - 1, add.start + add.before
            for line in range(add.start, add.end):
                sums, is_other = row[slot_of[target_of_line[line]]], line != add.line
                follows = np.uint32(is_other & (line >= first_after))
                sums.followed += weight * np.float32(follows)
                sums.preceded += weight * np.float32(is_other & (line <= last_before))
                sums.recent += add.recent * np.float32(follows)
                sums.habit -= per_line * following[line]  # the habits below include this cart
                sums.carts += follows
                sums.customers += follows & np.uint32(sums.latest_customer != customer)
                sums.latest_customer = max(sums.latest_customer, customer * follows)
            if pull and (i + 1 == stop or records[i + 1].customer != add.customer):
                first, end = habits.offsets[add.customer], habits.offsets[customer]
                for at in range(np.uint64(first), np.uint64(end)):
                    row[slot_of[habits.targets[at]]].habit += pull * habits.following[at]
                pull = np.float32(0)
        of_sources[source] = count, after, before, recent, unknown
        for edge in wanted:
            sums, out = row[slot_of[edges.columns[edge]]], of_edges[edge]
            out[FOLLOWED], out[PRECEDED], out[RECENT] = sums.followed, sums.preceded, sums.recent
            out[HABIT], out[CARTS], out[CUSTOMERS] = max(sums.habit, 0), sums.carts, sums.customers
            slot_of[edges.columns[edge]] = edges.columns[edge] % _SPARE_SLOTS
    return of_edges, of_sources


def with_prior(edges: Edges, share: np.ndarray) -> Edges:
    """Complete `habit`, in place, now that each target's `share` of the shop is known."""
    rows = edges.rows
    rows.values[:, HABIT] += edges.of_sources("unknown")[rows.row_of_entry()] * share[rows.columns]
    return edges


def without_lapsed(edges: Edges) -> Edges:
    """A pair that has all but stopped, as after a promotion, counts only at its recent rate."""
    values, source = edges.rows.values, edges.rows.row_of_entry()
    recent_share = (edges.of_sources("recent") / edges.of_sources("adds").clip(min=1e-6))[source]
    expected, recent = values[:, FOLLOWED] * recent_share, values[:, RECENT]
    lapsed = (recent < _LAPSED_SHARE * expected) & (
        expected - recent > _LAPSED_DEVIATIONS * np.sqrt(expected * (1 - recent_share))
    )
    for column in (FOLLOWED, PRECEDED):
        values[lapsed, column] *= recent[lapsed] / expected[lapsed]
    return edges
