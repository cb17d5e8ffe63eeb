"""Moving rows between Spark and Python, and setting Spark's options for a moment."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import polars as pl
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from pipelines.spark.results import fetch

Batches = Iterator[pa.RecordBatch]


def to_spark(spark: SparkSession, frame: pl.DataFrame) -> DataFrame:
    """Hand rows to Spark as data. By default they would be copied into every query plan."""
    with setting(spark, "spark.sql.execution.arrow.localRelationThreshold", "0"):
        return spark.createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))


def to_polars(frame: DataFrame) -> pl.DataFrame:
    return pl.DataFrame(fetch(frame))


def mapped(frame: DataFrame, work: Callable[[Batches], Batches], schema: pa.Schema) -> DataFrame:
    """The batches that `work` makes of each partition's, in a Python worker."""
    return frame.mapInArrow(lambda batches: work(iter(batches)), from_arrow_schema(schema))


def task_number() -> int:
    """The partition that this Python worker is computing."""
    return TaskContext.get().partitionId()  # type: ignore[union-attr]


def in_whole_rounds(spark: SparkSession, tasks: float) -> int:
    """At least so many tasks, and such that no core idles through the last round."""
    cores = spark.sparkContext.defaultParallelism
    return cores * math.ceil(max(tasks, 1) / cores)


def in_chunks(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pl.DataFrame]:
    """Gather batches until they hold so many rows. No chunk is without any."""
    chunk, held = [], 0
    for batch in batches:
        chunk.append(batch)
        if (held := held + len(batch)) >= rows:
            yield pl.DataFrame(pa.Table.from_batches(chunk))
            chunk, held = [], 0
    if held:
        yield pl.DataFrame(pa.Table.from_batches(chunk))


def with_nulls(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Exactly the columns of `schema`. Those that `rows` lacks are null."""
    columns = [
        rows[x.name] if x.name in rows.column_names else pa.nulls(len(rows), x.type) for x in schema
    ]
    return pa.table(columns, schema.names).cast(schema)


class Kept(ExitStack):
    """Frames whose rows stay on the executors' disks, once computed, until this is closed."""

    def add(self, frame: DataFrame) -> DataFrame:
        self.callback(frame.unpersist)
        return frame.persist(StorageLevel.DISK_ONLY)


@contextmanager
def setting(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    """Change one of the session's settings for a while."""
    before = str(spark.conf.get(key))
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.set(key, before)
