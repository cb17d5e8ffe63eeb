"""Moving rows between Spark and Python, and setting Spark's options for a moment."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession


def to_spark(spark: SparkSession, frame: pl.DataFrame) -> DataFrame:
    """Hand rows to Spark as data. By default they would be copied into every query plan."""
    with setting(spark, "spark.sql.execution.arrow.localRelationThreshold", "0"):
        return spark.createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))


def to_polars(frame: DataFrame) -> pl.DataFrame:
    return pl.DataFrame(frame.toArrow())


def in_whole_rounds(spark: SparkSession, tasks: float) -> int:
    """At least so many tasks, and such that no core idles through the last round."""
    cores = spark.sparkContext.defaultParallelism
    return cores * math.ceil(max(tasks, 1) / cores)


def in_chunks(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[list[pa.RecordBatch]]:
    """Gather batches until they hold so many rows. No chunk is without any."""
    chunk, held = [], 0
    for batch in batches:
        chunk.append(batch)
        if (held := held + len(batch)) >= rows:
            yield chunk
            chunk, held = [], 0
    if held:
        yield chunk


@contextmanager
def on_disk(frame: DataFrame) -> Iterator[None]:
    """For a while, keep the frame's rows on the executors' disks once they are computed."""
    frame.persist(StorageLevel.DISK_ONLY)
    try:
        yield
    finally:
        frame.unpersist()


@contextmanager
def setting(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    """Change one of the session's settings for a while."""
    before = str(spark.conf.get(key))
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.set(key, before)
