"""Python objects as Spark rows, for work that is done on whole arrays.

The objects are pickled between the tasks of one job, and never stored.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from pipelines.spark.arrow import Batches, mapped, setting
from pipelines.spark.results import fetch

OBJECTS = pa.schema({"key": pa.int32(), "origin": pa.int32(), "value": pa.binary()})
"""`origin` is the key of the object that this one was made from."""

Keyed = Iterable[tuple[int, Any]]


def small_batches(spark: SparkSession) -> AbstractContextManager[None]:
    """For jobs on large objects. Otherwise a task's are one batch in the JVM, of at most 2 GB."""
    return setting(spark, "spark.sql.execution.arrow.maxBytesPerBatch", "16m")


def as_rows(objects: Keyed, origin: int = 0) -> Batches:
    for key, value in objects:
        yield pa.record_batch([[key], [origin], [pickle.dumps(value, 5)]], OBJECTS)


def map_tasks(spark: SparkSession, tasks: int, work: Callable[[int], Keyed]) -> DataFrame:
    """The objects that `work` makes of each task's number."""
    return mapped(spark.range(tasks, numPartitions=tasks), partial(_start, work), OBJECTS)


def flat_map(objects: DataFrame, work: Callable[[Any], Keyed]) -> DataFrame:
    return mapped(objects, partial(_map, work), OBJECTS)


def reduce_by_key(objects: DataFrame, keys: int, work: Callable[[list[Any]], Any]) -> DataFrame:
    """What `work` makes of each key's objects, which it gets in the order of their origins."""
    return mapped(objects.repartitionById(keys, "key"), partial(_reduce, work), OBJECTS)


def collect(objects: DataFrame) -> list[Any]:
    """In the order of their keys."""
    found = sorted(_unpickled(fetch(objects).to_batches()), key=lambda row: row[:2])
    return [value for _, _, value in found]


def _unpickled(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, int, Any]]:
    for batch in batches:
        for key, origin, value in zip(*batch.columns, strict=True):
            yield key.as_py(), origin.as_py(), pickle.loads(value.as_buffer())


def _start(work: Callable[[int], Keyed], batches: Batches) -> Batches:
    for task in (task for batch in batches for task in batch["id"].to_pylist()):
        yield from as_rows(work(task), task)


def _map(work: Callable[[Any], Keyed], batches: Batches) -> Batches:
    for key, _, value in _unpickled(batches):
        yield from as_rows(work(value), key)


def _reduce(work: Callable[[list[Any]], Any], batches: Batches) -> Batches:
    groups: defaultdict[int, dict[int, Any]] = defaultdict(dict)
    for key, origin, value in _unpickled(batches):
        groups[key][origin] = value
    for key, values in groups.items():
        yield from as_rows([(key, work([values[origin] for origin in sorted(values)]))])
