"""Moving rows between the driver and Spark, and setting Spark's options for a moment."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession


def to_spark(spark: SparkSession, frame: pl.DataFrame) -> DataFrame:
    """Hand rows to Spark as data. By default they would be copied into every query plan."""
    with setting(spark, "spark.sql.execution.arrow.localRelationThreshold", "0"):
        return spark.createDataFrame(frame.to_arrow(compat_level=pl.CompatLevel.oldest()))


def to_polars(frame: DataFrame) -> pl.DataFrame:
    return pl.DataFrame(frame.toArrow())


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
