"""Events on their way to the kernels: packed by customer, so that Spark moves blocks, not rows."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.graphs.events import COLUMNS, ENTRY, MOMENT, Events, bounds, from_columns, reordered
from pipelines.spark.frames import in_chunks, in_whole_rounds

_EVENTS_PER_BUCKET, _MIN_BUCKETS = 100_000, 256
_EVENTS_PER_CHUNK = 500_000
_EVENTS_PER_TASK, _PAIRS_PER_TASK = 5_000_000, 30_000_000


class Packs(NamedTuple):
    """Rows of a `bucket`, and the arrays of some Events as bytes. A customer is in one bucket.

    The buckets depend on the events alone, and so are the same on any cluster.
    """

    frame: DataFrame
    buckets: int
    size: int

    @classmethod
    def of(cls, events: DataFrame, size: int) -> "Packs":
        """From about `size` rows of `Inputs.events`."""
        buckets = max(_MIN_BUCKETS, size // _EVENTS_PER_BUCKET)
        schema = "bucket int, moments binary, entries binary"
        return cls(events.mapInArrow(partial(_pack, buckets), schema), buckets, size)

    def sample(self, size: int) -> tuple[Events, float]:
        """About `size` events, of whole customers, and the share of all customers that they are."""
        drawn = min(self.buckets, math.ceil(self.buckets * size / max(self.size, 1)))
        packs = self.frame.where(F.col("bucket") < drawn).toArrow()
        return unpack(packs.to_batches()), drawn / self.buckets

    def by_customer(self, pairs: float = 0) -> tuple[DataFrame, int]:
        """Bring each customer's packs together, in tasks whose events and pairs fit a worker."""
        needed = max(self.size / _EVENTS_PER_TASK, pairs / _PAIRS_PER_TASK)
        tasks = min(self.buckets, in_whole_rounds(self.frame.sparkSession, needed))
        return self.frame.repartitionById(tasks, F.col("bucket") % tasks), tasks


def unpack(batches: Iterable[pa.RecordBatch]) -> Events:
    """The events of some packs."""
    moments, entries = bytearray(), bytearray()
    for batch in batches:
        for content, name in ((moments, "moments"), (entries, "entries")):
            content.extend(b"".join(batch[name].to_pylist()))
    return Events(np.frombuffer(moments, MOMENT), np.frombuffer(entries, ENTRY))


def _pack(buckets: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for chunk in in_chunks(batches, _EVENTS_PER_CHUNK):
        events = from_columns(tuple(np.concatenate([x[name] for x in chunk]) for name in COLUMNS))
        # By bits of the hash that decide neither an undated cart's period nor its being held out.
        bucket = ((events.moments["customer"] >> 40) & 0xFFFFF) * buckets >> 20
        order = np.argsort(bucket)
        events, cuts = reordered(events, order), bucket[order].searchsorted(np.arange(buckets + 1))
        packs = {
            "bucket": np.arange(buckets, dtype=np.int32),
            "moments": _as_bytes(events.moments, cuts),
            "entries": _as_bytes(events.entries, bounds(events)[cuts]),
        }
        yield pa.record_batch(packs)


def _as_bytes(records: np.ndarray, cuts: np.ndarray) -> pa.Array:
    """The records between each two `cuts` as one value, without a copy."""
    offsets = (cuts * records.itemsize).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(records.view(np.uint8))]
    return pa.Array.from_buffers(pa.binary(), len(cuts) - 1, buffers)
