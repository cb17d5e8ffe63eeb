"""Events as arrays. The lines of an order share a customer, a cart and a time, held only once."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from seal.jit import kernel

ROWS = pa.schema(
    {
        "customer": pa.int64(),  # a hash, of the cart's id where the row is anonymous
        "cart": pa.int64(),  # a hash, or 0
        "item": pa.int32(),  # a row number of the catalog
        "time": pa.int64(),  # epoch milliseconds, or 0
        "position": pa.int32(),  # or -1
        "kind": pa.int8(),  # an EventKind
    }
)
HEADER = np.dtype([("customer", "i8"), ("cart", "i8"), ("time", "i8"), ("length", "i4")])
ENTRY = np.dtype([("item", "i4"), ("position", "i4"), ("kind", "i1")])


class Events(NamedTuple):
    """A header holds a customer, a cart and a time, for the next `length` entries.

    One order may have several headers, if its rows were not side by side in the input.
    """

    headers: np.ndarray
    entries: np.ndarray


def from_rows(rows: pl.DataFrame) -> Events:
    return _from_columns(tuple(rows[name].to_numpy(writable=True) for name in ROWS.names))


def to_rows(events: Events) -> pl.DataFrame:
    headers = events.headers.repeat(events.headers["length"])
    return pl.from_numpy(headers).hstack(pl.from_numpy(events.entries)).select(ROWS.names)


@kernel
def _from_columns(columns: tuple) -> Events:
    customer, cart, item, time, position, kind = columns
    headers, entries, found = np.empty(len(item), HEADER), np.empty(len(item), ENTRY), 0
    for i in range(len(item)):
        if (
            not i
            or customer[i] != customer[i - 1]
            or cart[i] != cart[i - 1]
            or time[i] != time[i - 1]
        ):
            new = headers[found]
            new.customer, new.cart, new.time, new.length = customer[i], cart[i], time[i], 0
            found += 1
        headers[found - 1].length += 1
        entry = entries[i]
        entry.item, entry.position, entry.kind = item[i], position[i], kind[i]
    return Events(headers[:found], entries)


@kernel
def bounds(events: Events) -> np.ndarray:
    """Where each header's entries start, and the last one's end."""
    found = np.zeros(len(events.headers) + 1, np.int64)
    found[1:] = events.headers["length"].cumsum()
    return found


@kernel
def taken(events: Events, order: np.ndarray) -> Events:
    """Some headers, each once and in this `order`, with their entries."""
    starts, entries, at = bounds(events), np.empty_like(events.entries), 0
    for header in order:
        for row in range(starts[header], starts[header + 1]):
            entries[at] = events.entries[row]
            at += 1
    return Events(events.headers[order], entries[:at])


@kernel
def checksum(events: Events) -> int:
    """A number that changes with any event, and not with their order."""
    total, starts = 0, bounds(events)
    for i, header in enumerate(events.headers):
        for entry in events.entries[starts[i] : starts[i + 1]]:
            mixed = _mix(_mix(_mix(0, header.customer), header.cart), entry.item)
            total += _mix(_mix(_mix(mixed, header.time), entry.position), entry.kind)
    return total


@kernel
def _mix(mixed: int, value: int) -> int:
    return (mixed ^ (mixed >> 29) ^ value) * 0x2545F4914F6CDD1D
