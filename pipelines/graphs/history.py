"""Some customers' carts, laid out for the two counting kernels."""

from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import Lines, neighbours, repeats, run_end
from pipelines.graphs.config import GraphConfig
from pipelines.graphs.pools import Pool
from seal.intrinsics import prefetch
from seal.jit import inlined, kernel

RECENT_DAYS = 90
HABIT_PRIOR = 2.0
"""Imagined lines of the shop's average customer, added to each customer's other carts."""
LOOK_AHEAD = 6
"""A source's carts lie far apart, so each is asked for this many adds before it is read."""

ADD = np.dtype(
    [(name, "u4") for name in ("customer", "line", "start", "end")]
    + [(name, "u2") for name in ("before", "after")]
    + [(name, "f4") for name in ("weight", "recent", "elsewhere")]
)
"""A driver in a cart, whose lines run from `start` to `end`. `before` and `after` count those on
each side of it, and `elsewhere` is the sum of `History.following` in the customer's other carts."""


class Adds(NamedTuple):
    """Records of ADD. Source s has those from `offsets[s]`, with each customer's side by side."""

    offsets: np.ndarray
    records: np.ndarray


class Habits(NamedTuple):
    """For each customer, the sum of `History.following` for each target that they bought."""

    offsets: np.ndarray
    targets: np.ndarray
    following: np.ndarray


class History:
    """`age` is each cart's, in days. A cart of more than `large` products counts for less."""

    def __init__(self, lines: Lines, age: np.ndarray, large: float, config: GraphConfig) -> None:
        self.lines, self._age, self._config = lines, age, config
        self._before, self._after = neighbours(lines)
        sizes = np.bincount(lines.cart, minlength=len(age))
        # A cart's pairs grow as the square of its size, so the cube makes the largest count least.
        self._weight = np.minimum(1, (large / sizes.clip(min=1)) ** 3, dtype="f4").take(lines.cart)
        self.following = self._weight * self._before.astype(np.float32)
        """Per line: how many others it follows, and so its chances to be a go-together."""
        self._repeats = repeats(lines.customer, lines.item, np.ones(len(lines.item), bool))

    def adds(self, chosen: np.ndarray | None = None, capped: bool = True) -> np.ndarray:
        """Records of ADD, for every line. Those that are not `chosen` weigh nothing."""
        lines, weight = self.lines, self._weight
        if capped:
            count = self._repeats if chosen is None else repeats(lines.customer, lines.item, chosen)
            weight = weight * np.minimum(
                1, self._config.customer_cap / count.clip(min=1), dtype="f4"
            )
        weight = weight if chosen is None else weight * chosen
        recent = weight * (self._age < RECENT_DAYS).take(lines.cart)
        return _records(lines, self._before, self._after, weight, recent, self.following)

    def product_sums(self, size: int, chosen: np.ndarray | None = None) -> np.ndarray:
        """Columns OF_PRODUCTS, before they are divided by the shop's totals."""
        weight = np.minimum(1, self._config.popularity_cap / self._repeats, dtype="f4")
        weight *= self._weight if chosen is None else self._weight * chosen
        month, week = (
            (0.5 ** (self._age.clip(min=0) / days)).astype("f4").take(self.lines.cart)
            for days in (30, 7)
        )
        columns = 1 / self._repeats, *(weight * x for x in (self._before, self._after, month, week))
        return np.column_stack([np.bincount(self.lines.item, x, size) for x in columns])

    def habits(self, targets: Pool) -> Habits:
        target = targets.of.take(self.lines.item)
        return Habits(*_habits(self.lines.customer, target, self.following, targets.size))


@inlined
def prefetch_cart(of_lines: np.ndarray, add: np.record) -> None:
    prefetch(of_lines, add.start)
    prefetch(of_lines, add.end - 1)


@kernel
def _records(
    lines: Lines,
    before: np.ndarray,
    after: np.ndarray,
    weight: np.ndarray,
    recent: np.ndarray,
    following: np.ndarray,
) -> np.ndarray:
    records, start = np.empty(len(weight), ADD), 0
    while start < len(records):
        customer_end = run_end(lines.customer, start, len(records))
        in_all = following[start:customer_end].astype(np.float64).sum()
        while start < customer_end:
            end = run_end(lines.cart, start, customer_end)
            elsewhere = in_all - following[start:end].astype(np.float64).sum()
            for line in range(start, end):
                add = records[line]
                add.customer, add.line, add.start, add.end = lines.customer[line], line, start, end
                add.before, add.after = before[line], after[line]
                add.weight, add.recent = weight[line], recent[line]
                add.elsewhere = elsewhere if elsewhere > 1e-3 else 0
            start = end
    return records


@kernel
def by_source(records: np.ndarray, source: np.ndarray, keep: np.ndarray) -> Adds:
    """A counting sort by each line's `source`. A source keeps the share `keep` of its customers."""
    offsets, kept = np.zeros(len(keep) + 1, np.int64), np.empty(len(records), np.bool_)
    for line, add in enumerate(records):
        draw = (add.customer * 40_503 + source[line] * 2_654_435_761) & 0xFFFF
        kept[line] = (add.weight > 0) & (draw < keep[source[line]] * 0x10000)
        offsets[source[line] + 1] += kept[line]
    offsets = offsets.cumsum()
    ordered, cursor = np.empty(offsets[-1], ADD), offsets.copy()
    for row in np.flatnonzero(kept):
        ordered[cursor[source[row]]] = records[row]
        cursor[source[row]] += 1
    return Adds(offsets, ordered)


@kernel
def _habits(
    customer: np.ndarray, target: np.ndarray, following: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.zeros(customer[-1] + 2 if len(customer) else 1, np.int64)
    targets, sums = np.empty(len(target), np.uint32), np.zeros(len(target), np.float32)
    place, used, start = np.full(size, -1), 0, 0
    while start < len(target):
        end, first = run_end(customer, start, len(target)), used
        for line in range(start, end):
            if following[line]:
                if place[target[line]] < first:
                    place[target[line]], targets[used] = used, target[line]
                    used += 1
                sums[place[target[line]]] += following[line]
        offsets[customer[start] + 1], start = used - first, end
    return offsets.cumsum(), targets[:used], sums[:used]
