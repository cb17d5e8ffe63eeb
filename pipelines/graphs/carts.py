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

    def where(self, keep: np.ndarray) -> "Lines":
        rows = np.flatnonzero(keep)
        return self if len(rows) == len(keep) else Lines(*(column.take(rows) for column in self))


class Carts(NamedTuple):
    """What was bought and what was viewed, with the time and the hashed id of each cart."""

    bought: Lines
    viewed: Lines
    time: np.ndarray
    key: np.ndarray


def to_carts(events: Events, visit_gap_minutes: float) -> Carts:
    """A product counts once per cart, whether added, purchased or both; a removed one does not."""
    order = np.argsort(events.headers["customer"])
    firsts, customer = _arrange(order, events.headers, int(visit_gap_minutes * 60_000))
    events = taken(events, order)
    headers, entries = events
    times, starts = headers["time"].repeat(headers["length"]), bounds(events)[firsts]
    views, first = entries["kind"] == EventKind.VIEW, headers.take(firsts[:-1])
    return Carts(
        bought=Lines(*_lines(entries, times, ~views, starts, customer)),
        viewed=Lines(*_lines(entries, times, views, starts, customer)),
        time=first["time"].copy(),
        key=first["cart"].copy(),
    )


@kernel
def _arrange(order: np.ndarray, headers: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Refine `order`, sorted by customer, into carts. Returns their starts and customers."""
    owners, keys, times = headers["customer"][order], headers["cart"], headers["time"]
    starts = np.empty(len(order) + 1, np.int64)
    customers = np.empty(len(order), np.int32)
    carts = customer = low = 0
    while low < len(order):
        high = run_end(owners, low, len(order))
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
                moment = entry.position if positioned else times[row]
                first[slot] = min(first[slot], 0 if entry.kind == EventKind.VIEW else moment)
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
    """Given the last time of each kind of event: was the product viewed, bought or left in?"""
    viewed, added, purchased, removed = latest[slot]
    return viewed > _NEVER or purchased > _NEVER or added > removed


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
    tally = np.zeros(key.max() + 1 if len(key) else 0, np.int32)
    low = 0
    while low < len(key):
        high = run_end(customer, low, len(key))
        rows = range(np.uint64(low), np.uint64(high))
        for i in rows:
            tally[key[i]] += counted[i]
        for i in rows:
            out[i] = tally[key[i]]
        for i in rows:
            tally[key[i]] = 0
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
