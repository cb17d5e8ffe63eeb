"""Events to carts, for all the events of some customers at once.

Memory: about 100 bytes per event.
"""

from typing import NamedTuple

import numpy as np

from pipelines.inputs.event_arrays import Events, bounds, taken
from pipelines.inputs.event_kinds import EventKind
from seal.jit import inlined, kernel

_NEVER = np.iinfo(np.int64).min
_KINDS = len(EventKind)
_SHORT_CART = 40


class Lines(NamedTuple):
    """One entry per cart and product, in cart order, with each customer's carts side by side.

    Customers and carts are numbered from 0. Lines with the same `step` tie.
    """

    customer: np.ndarray
    cart: np.ndarray
    item: np.ndarray
    step: np.ndarray

    def where(self, keep: np.ndarray) -> Lines:
        rows = np.flatnonzero(keep)
        return self if len(rows) == len(keep) else Lines(*(column.take(rows) for column in self))


class Carts(NamedTuple):
    """What was bought, viewed and returned. The other arrays have an entry per cart."""

    bought: Lines
    viewed: Lines
    returned: Lines
    customer: np.ndarray
    time: np.ndarray
    key: np.ndarray
    """The hash of the cart's id, or 0."""
    anonymous: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.bought.cart, minlength=len(self.time))


def to_carts(events: Events, visit_gap_minutes: float) -> Carts:
    """A product counts once per cart, whether added, purchased or both; a removed one does not."""
    order = np.argsort(events.headers["customer"])
    firsts, customer = _arrange(order, events.headers, int(visit_gap_minutes * 60_000))
    events = taken(events, order)
    headers, entries = events
    times, starts = headers["time"].repeat(headers["length"]), bounds(events)[firsts]
    views, returns = (entries["kind"] == kind for kind in (EventKind.VIEW, EventKind.RETURN))
    bought, viewed, returned = (
        Lines(*_lines(entries, times, counted, starts, customer))
        for counted in (~(views | returns), views, returns)
    )
    first = headers.take(firsts[:-1])
    time, key = first["time"].copy(), first["cart"].copy()
    return Carts(bought, viewed, returned, customer, time, key, first["customer"] == key)


@kernel
def _arrange(order: np.ndarray, headers: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Refine `order`, sorted by customer, into carts. Returns their starts and customers."""
    hashes, keys, times = headers["customer"][order], headers["cart"], headers["time"]
    starts = np.empty(len(order) + 1, np.int64)
    customers = np.empty(len(order), np.int32)
    carts = customer = low = 0
    while low < len(order):
        high = run_end(hashes, low, len(order))
        rows = order[low:high]
        _sort_by(rows, times)
        _sort_by(rows, keys)
        for i, row in enumerate(rows):
            last = rows[i - 1]
            paused = keys[row] == 0 and times[row] - times[last] > gap
            if i == 0 or keys[row] != keys[last] or paused:
                starts[carts], customers[carts] = low + i, customer
                carts += 1
        customer, low = customer + 1, high
    starts[carts] = len(order)
    return starts[: carts + 1], customers[:carts]


@kernel
def _sort_by(rows: np.ndarray, keys: np.ndarray) -> None:
    """A stable sort in place. Most lists are short, and inserting allocates nothing."""
    if len(rows) > _SHORT_CART:
        rows[:] = rows[np.argsort(keys[rows], kind="mergesort")]
        return
    for i in range(1, len(rows)):
        row, at = rows[i], i
        while at and keys[rows[at - 1]] > keys[row]:
            rows[at] = rows[at - 1]
            at -= 1
        rows[at] = row


@kernel
def _lines(
    entries: np.ndarray,
    times: np.ndarray,
    counted: np.ndarray,
    starts: np.ndarray,
    customers: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The columns of `Lines` for the counted entries, which are sorted into carts."""
    out = np.empty((4, counted.sum()), np.int32)
    if not out.size:
        return out[0], out[1], out[2], out[3]
    slot_of = np.full(entries["item"].max() + 1, -1, np.int32)
    room = np.diff(starts).max()
    items, slots, first = (
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
    )
    latest = np.empty((room, _KINDS), np.int64)
    size = 0
    for cart in range(len(customers)):
        rows, positioned, held = range(starts[cart], starts[cart + 1]), True, 0
        for row in rows:
            is_placed = counted[row] and entries[row].kind != EventKind.REMOVE
            positioned &= not is_placed or entries[row].position >= 0
        for row in rows:
            if not counted[row]:
                continue
            entry = entries[row]
            if slot_of[entry.item] < 0:
                slot_of[entry.item], slots[held] = held, held
                items[held], first[held] = entry.item, -(_NEVER + 1)
                for kind in range(_KINDS):
                    latest[held, kind] = _NEVER
                held += 1
            slot = slot_of[entry.item]
            latest[slot, entry.kind] = times[row]
            if entry.kind != EventKind.REMOVE:
                placed_at = entry.position if positioned else times[row]
                first[slot] = min(first[slot], 0 if entry.kind == EventKind.VIEW else placed_at)
        _sort_by(slots[:held], items)  # so that ties do not keep the order of the rows
        _sort_by(slots[:held], first)
        step, previous = 0, _NEVER
        for slot in slots[:held]:
            slot_of[items[slot]] = -1
            if _stays(latest, slot):
                step, previous = step + (first[slot] != previous), first[slot]
                out[0, size], out[1, size] = customers[cart], cart
                out[2, size], out[3, size] = items[slot], step
                size += 1
    return out[0, :size], out[1, :size], out[2, :size], out[3, :size]


@inlined
def _stays(latest: np.ndarray, slot: int) -> bool:
    """Given the last time of each kind of event: does the product count?"""
    viewed, added, purchased, removed, returned = latest[slot]
    return max(viewed, purchased, returned) > _NEVER or added > removed


@kernel
def neighbours(lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    """How many lines of its cart come before, and after, each line. Ties count on both sides."""
    before, after = np.empty_like(lines.item), np.empty_like(lines.item)
    start = 0
    while start < len(before):
        end = run_end(lines.cart, start, len(before))
        low = start
        while low < end:
            high = run_end(lines.step, low, end)
            for line in range(low, high):
                before[line], after[line] = high - start - 1, end - low - 1
            low = high
        start = end
    return before, after


@kernel
def repeats(customer: np.ndarray, key: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each line, how many counted lines its customer has with the same key."""
    out, key = np.empty(len(key), np.int32), key.view(np.uint32)
    counts = np.zeros(key.max() + 1 if len(key) else 0, np.int32)
    low = 0
    while low < len(key):
        high = run_end(customer, low, len(key))
        rows = range(np.uint64(low), np.uint64(high))
        for i in rows:
            counts[key[i]] += counted[i]
        for i in rows:
            out[i] = counts[key[i]]
        for i in rows:
            counts[key[i]] = 0
        low = high
    return out


def first_time(lines: Lines, later: np.ndarray) -> np.ndarray:
    """Which of the `later` lines hold a product that their customer had not bought before."""
    return later & (repeats(lines.customer, lines.item, ~later) == 0)


@inlined
def run_end(values: np.ndarray, start: int, limit: int) -> int:
    """Where the run of equal values that begins at `start` ends."""
    end = start + 1
    while end < limit and values[end] == values[start]:
        end += 1
    return end
