"""The first count, which only chooses the edges: per group of customers, then merged.

Both halves add up one source at a time in a dense row, as in Gustavson's sparse matrix product,
so no pair is ever hashed.
"""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.history import LOOK_AHEAD, Adds, prefetch_cart
from pipelines.graphs.sparse_rows import Rows, keep_best
from seal.jit import kernel

PAIR = np.dtype([("target", "u4"), ("customers", "u4"), ("weight", "f4")])

_BUSY_ADDS = 300
"""A source with so many adds in one task sends no pair that only one customer had there."""


class Pairs(NamedTuple):
    """Source s has the records of PAIR from `offsets[s]`, and `lines[s]` lines beside its adds."""

    offsets: np.ndarray
    records: np.ndarray
    lines: np.ndarray

    def between(self, low: int, high: int) -> Pairs:
        records = self.records[self.offsets[low] : self.offsets[high]]
        return Pairs(
            self.offsets[low : high + 1] - self.offsets[low], records, self.lines[low:high]
        )


class Pruning(NamedTuple):
    """An edge may end only in a target of the source's `scope`, and not of its `type`."""

    source_type: np.ndarray
    target_type: np.ndarray
    source_scope: np.ndarray
    target_scope: np.ndarray
    share: np.ndarray
    """Each target's share of the lines that the search looks at."""
    min_customers: int
    max_edges: int


@kernel
def count_pairs(adds: Adds, target_of_line: np.ndarray, targets: int, either_order: bool) -> Pairs:
    """What follows each source in a cart or, with `either_order`, shares a cart with it."""
    sources, room = len(adds.offsets) - 1, 0
    for source in range(sources):
        own = adds.records[adds.offsets[source] : adds.offsets[source + 1]]
        room += min(targets, int((own["end"] - own["start"]).astype(np.int64).sum()))
    offsets, lines = np.zeros(sources + 1, np.int64), np.zeros(sources, np.float32)
    # While a source is counted, each target's `target` holds its latest customer, plus one.
    out, row, touched = (
        np.empty(room + 1, PAIR),
        np.zeros(targets, PAIR),
        np.empty(targets + 1, "u4"),
    )
    used = np.uint64(0)
    for source in range(sources):
        own, found = adds.records[adds.offsets[source] : adds.offsets[source + 1]], np.uint64(0)
        for i, add in enumerate(own):
            coming = min(adds.offsets[source] + i + LOOK_AHEAD, len(adds.records) - 1)
            prefetch_cart(target_of_line, adds.records[coming])
            first = add.start if either_order else np.uint32(add.end - add.after - 1)
            lines[source] += add.weight * (add.end - first - 1)
            for line in range(first, add.end):
                if line != add.line:
                    target = target_of_line[line]
                    pair, touched[found] = row[target], target
                    found += np.uint64(pair.customers == 0)
                    pair.customers += pair.target != add.customer + 1
                    pair.weight += add.weight
                    pair.target = add.customer + 1
        fewest = 2 if len(own) >= _BUSY_ADDS else 1
        for target in touched[:found]:
            pair = row[target]
            pair.target = target
            out[used] = pair
            used += np.uint64(pair.customers >= fewest)
            pair.target = pair.customers = pair.weight = 0
        offsets[source + 1] = used
    return Pairs(offsets, out[:used], lines)


def strongest(parts: list[Pairs], first_source: int, pruning: Pruning) -> Rows:
    """Add up the tasks' pairs of the same sources, and keep those that are furthest above chance.

    The values are the weights per line beside the source.
    """
    starts = np.cumsum([0, *(len(part.records) for part in parts[:-1])])
    offsets = np.array([part.offsets for part in parts]) + starts[:, None]
    records = np.concatenate([part.records for part in parts])
    lines = np.sum([part.lines for part in parts], axis=0)
    return Rows(*_strongest(offsets, records, lines, first_source, pruning))


@kernel
def _strongest(
    offsets: np.ndarray, records: np.ndarray, lines: np.ndarray, first_source: int, rule: Pruning
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size, room = len(rule.share), min(len(records), len(lines) * rule.max_edges)
    row, touched = np.zeros(size, PAIR), np.empty(size + 1, "u4")
    best, merits, ends = np.empty(size, "u4"), np.empty(size, "f4"), np.zeros(len(lines) + 1, "i8")
    targets, weights = np.empty(room, np.int32), np.empty(room, np.float32)
    for i, beside in enumerate(lines):
        source, found, count = first_source + i, np.uint64(0), 0
        for task in range(len(offsets)):
            for pair in records[offsets[task, i] : offsets[task, i + 1]]:
                total, touched[found] = row[pair.target], pair.target
                found += np.uint64(total.customers == 0)
                total.customers += pair.customers
                total.weight += pair.weight
        for target in touched[:found]:
            total = row[target]
            if (
                total.customers >= rule.min_customers
                and rule.target_type[target] != rule.source_type[source]
                and rule.target_scope[target] == rule.source_scope[source]
            ):
                noise = 0.7 * total.weight / np.sqrt(total.customers)
                merit = float(np.float32(total.weight - beside * rule.share[target] - noise))
                count = keep_best(best, merits, 0, count, rule.max_edges, target, merit)
        ends[i + 1] = ends[i] + count
        for place, target in enumerate(best[:count]):
            targets[ends[i] + place], weights[ends[i] + place] = target, row[target].weight / beside
        for target in touched[:found]:
            row[target].customers = row[target].weight = 0
    return ends, targets[: ends[-1]].copy(), weights[: ends[-1]].copy()
