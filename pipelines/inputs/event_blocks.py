"""Events packed by customer, so that Spark keeps and shuffles blocks, not rows."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.inputs.event_arrays import (
    ENTRY,
    HEADER,
    ROWS,
    Events,
    bounds,
    checksum,
    from_rows,
    taken,
    to_rows,
)
from pipelines.spark.arrow import Batches, in_chunks, mapped
from pipelines.spark.results import fetch

BLOCKS = pa.schema({"bucket": pa.int32(), "headers": pa.binary(), "entries": pa.binary()})
ROWS_AT_ONCE = 1_000_000

_SUM = pa.schema({"sum": pa.int64()})
_BUCKET_BITS = 12
_BUCKETS = 2**_BUCKET_BITS
_EVENTS_PER_TASK, _PAIRS_PER_TASK = 6_000_000, 120_000_000
_FEW_TASKS = 8

Work = Callable[[Events], Iterable[pa.RecordBatch]]


class EventBlocks(NamedTuple):
    """Rows of a `bucket`, and the arrays of some Events as bytes. A customer is in one bucket."""

    frame: DataFrame
    size: int
    """The number of events in `window`."""
    window: tuple[int, int] | None = None
    """The first and last time that counts. Other events are dropped as they are unpacked."""

    @classmethod
    def of(cls, rows: DataFrame, size: int) -> EventBlocks:
        """From the columns of ROWS."""
        return cls(mapped(rows, _pack_rows, BLOCKS), size)

    def rows(self) -> DataFrame:
        """The columns of ROWS."""
        return self.each(lambda events: to_rows(events).to_arrow().to_batches(), ROWS)

    def sample(self, size: int) -> tuple[Events, float]:
        """About `size` events, of whole customers, and the share of all customers that they are."""
        drawn = min(_BUCKETS, math.ceil(_BUCKETS * size / max(self.size, 1)))
        blocks = fetch(self.frame.where(F.col("bucket") < drawn))
        events = _unpack(blocks.to_batches(), self.window)
        if not len(events.entries) and drawn < _BUCKETS:  # a few customers have all the events
            return self.sample(2 * size)
        return events, drawn / _BUCKETS

    def tasks(self, pairs: float = 0) -> int:
        """How many it takes for each one's events, and its share of `pairs`, to fit a worker.

        Every task sends its own sums, so fewer cost less. But up to a few, they are only half
        filled, to keep several cores busy. The number depends on the data alone, so sums are added
        in the same order on any cluster.
        """
        needed = max(self.size / _EVENTS_PER_TASK, pairs / _PAIRS_PER_TASK)
        return min(_BUCKETS, 2 * math.ceil(max(needed, min(2 * needed, _FEW_TASKS), 1) / 2))

    def checksum(self) -> int:
        """A number that changes with any event, and not with their order."""
        parts = self.each(lambda events: [pa.record_batch([[checksum(events)]], _SUM)], _SUM)
        return sum(parts.toArrow()["sum"].to_pylist()) % 2**64

    def each(self, work: Work, schema: pa.Schema) -> DataFrame:
        """The rows that `work` makes of a few events at a time, where they lie."""
        return mapped(self.frame, partial(_apply, work, self.window, False), schema)

    def by_bucket(self, work: Work, schema: pa.Schema, tasks: int) -> DataFrame:
        """The rows that `work` makes, called once a task with all the events of its buckets."""
        together = self.frame.repartitionById(tasks, F.col("bucket") % tasks)
        return mapped(together, partial(_apply, work, self.window, True), schema)


def pack(events: Events, keys: np.ndarray) -> pa.RecordBatch:
    """Rows of BLOCKS. Each header goes in the bucket of its key, which is a hash."""
    # By bits that decide neither an undated cart's period nor whether it is held out.
    bucket = (keys >> (60 - _BUCKET_BITS) & (_BUCKETS - 1)).astype(np.int16)
    order = np.argsort(bucket, kind="stable")
    events, sizes = taken(events, order), np.bincount(bucket)
    used = np.flatnonzero(sizes)
    cuts = np.concatenate([[0], sizes[used].cumsum()])
    blocks = {
        "bucket": used.astype(np.int32),
        "headers": _as_bytes(events.headers, cuts),
        "entries": _as_bytes(events.entries, bounds(events)[cuts]),
    }
    return pa.record_batch(blocks)


def by_customer(rows: pl.DataFrame) -> pa.RecordBatch:
    events = from_rows(rows)
    return pack(events, events.headers["customer"])


def _pack_rows(batches: Batches) -> Batches:
    return map(by_customer, in_chunks(batches, ROWS_AT_ONCE))


def _apply(work: Work, window: tuple[int, int] | None, whole: bool, batches: Batches) -> Batches:
    for group in [batches] if whole else ([batch] for batch in batches):
        if len((events := _unpack(group, window)).headers):
            yield from work(events)


def _unpack(batches: Iterable[pa.RecordBatch], window: tuple[int, int] | None) -> Events:
    headers, entries = bytearray(), bytearray()
    for batch in batches:
        events = _from_bytes(*(bytearray().join(batch[x].to_pylist()) for x in Events._fields))
        times = events.headers["time"]
        if window and not (inside := (window[0] <= times) & (times <= window[1])).all():
            events = taken(events, np.flatnonzero(inside))
        headers.extend(events.headers.view(np.uint8).data)
        entries.extend(events.entries.view(np.uint8).data)
    return _from_bytes(headers, entries)


def _from_bytes(headers: bytearray, entries: bytearray) -> Events:
    return Events(np.frombuffer(headers, HEADER), np.frombuffer(entries, ENTRY))


def _as_bytes(records: np.ndarray, cuts: np.ndarray) -> pa.Array:
    """The records between each two `cuts` as one value, without a copy."""
    offsets = pa.array(cuts * records.itemsize, pa.int32()).buffers()[1]
    buffers = [None, offsets, pa.py_buffer(records.view(np.uint8))]
    return pa.Array.from_buffers(pa.binary(), len(cuts) - 1, buffers)
