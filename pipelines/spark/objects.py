"""Python objects as Spark rows, for work that is done on whole arrays.

The objects are pickled between the tasks of one job, and never stored. The JVM copies a row a dozen
times on its way, so each object is compressed, and cut into rows that fit the processor's cache.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, count, groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from pipelines.spark.arrow import Batches, mapped, setting
from pipelines.spark.results import fetch

OBJECTS = pa.schema(dict.fromkeys(["key", "origin", "place"], pa.int32()) | {"piece": pa.binary()})
"""`origin` is the key of the object that this one was made from, and `place` orders its pieces."""
PIECE_BYTES = 400_000

Keyed = Iterable[tuple[int, Any]]


def small_batches(spark: SparkSession) -> AbstractContextManager[None]:
    """For jobs on large objects. Otherwise a task's are one batch in the JVM, of at most 2 GB."""
    return setting(spark, "spark.sql.execution.arrow.maxBytesPerBatch", "4m")


def as_rows(objects: Keyed, origin: int) -> Batches:
    """Call it once for an origin. A row without a piece ends each object."""
    places = count()
    for key, value in objects:
        with pa.output_stream(sink := pa.BufferOutputStream(), "lz4") as stream:
            pickle.dump(value, stream, 5)
        # As bytes: pyarrow never frees what it is given as a memoryview.
        pieces = iter(partial(pa.BufferReader(sink.getvalue()).read, PIECE_BYTES), b"")
        for piece in chain(pieces, [None]):
            yield pa.record_batch([[key], [origin], [next(places)], [piece]], OBJECTS)


def map_tasks(spark: SparkSession, tasks: int, work: Callable[[int], Keyed]) -> DataFrame:
    """The objects that `work` makes of each task's number."""
    return mapped(spark.range(tasks, numPartitions=tasks), partial(_start, work), OBJECTS)


def flat_map(objects: DataFrame, work: Callable[[Any], Keyed]) -> DataFrame:
    """The objects that `work` makes of each. No two of `objects` may have one key."""
    return mapped(objects, partial(_map, work), OBJECTS)


def reduce_by_key(objects: DataFrame, tasks: int, work: Callable[[list[Any]], Any]) -> DataFrame:
    """What `work` makes of each key's objects, which it gets in the order of their origins.

    The keys are dealt to the tasks in turn, and a task unpacks one key's objects at a time.
    """
    return mapped(objects.repartitionById(tasks, "key"), partial(_reduce, work), OBJECTS)


def collect(objects: DataFrame) -> list[Any]:
    """In the order of their keys."""
    return [value for _, value in _unpickled(fetch(objects).to_batches())]


def _unpickled(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    rows = [
        (key.as_py(), origin.as_py(), place.as_py(), piece)
        for batch in batches
        for key, origin, place, piece in zip(*batch.columns, strict=True)
    ]
    pieces: list[pa.Buffer] = []
    for key, _, _, piece in sorted(rows, key=itemgetter(0, 1, 2)):
        if piece.is_valid:
            pieces.append(piece.as_buffer())
        else:
            yield key, pickle.load(pa.input_stream(pa.py_buffer(b"".join(pieces)), "lz4"))
            pieces.clear()


def _start(work: Callable[[int], Keyed], batches: Batches) -> Batches:
    for task in (task for batch in batches for task in batch["id"].to_pylist()):
        yield from as_rows(work(task), task)


def _map(work: Callable[[Any], Keyed], batches: Batches) -> Batches:
    for key, value in _unpickled(batches):
        yield from as_rows(work(value), key)


def _reduce(work: Callable[[list[Any]], Any], batches: Batches) -> Batches:
    for key, group in groupby(_unpickled(batches), itemgetter(0)):
        yield from as_rows([(key, work([value for _, value in group]))], key)
