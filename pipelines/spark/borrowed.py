"""Working in a caller's Spark session, and leaving it as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
import polars.selectors as cs
from pyspark.sql import DataFrame, SparkSession

from pipelines.errors import UsageError
from pipelines.spark.arrow import to_spark
from pipelines.spark.session import spark_session


@contextmanager
def settings_restored() -> Iterator[None]:
    """Undo what the pipeline sets, such as the time zone, if a session is running already."""
    if not (spark := SparkSession.getActiveSession()):
        yield
        return
    before = spark.conf.getAll
    try:
        yield
    finally:
        for key, value in spark.conf.getAll.items():
            if key not in before:
                spark.conf.unset(key)
            elif value != before[key]:
                spark.conf.set(key, before[key])


@contextmanager
def as_table(frame: Any, role: str) -> Iterator[str]:
    """The name under which Spark knows a frame, for a while."""
    spark, name = spark_session(), f"{role}_given_as_a_frame"
    rows = frame if isinstance(frame, DataFrame) else to_spark(spark, _plain(frame, role))
    rows.createOrReplaceTempView(name)
    try:
        yield name
    finally:
        spark.catalog.dropTempView(name)


def _plain(frame: Any, role: str) -> pl.DataFrame:
    """In the types that Spark has."""
    if type(frame).__module__.startswith("pandas"):
        named_index = any(frame.index.names)
        frame = pl.from_pandas(frame, include_index=named_index)
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        raise UsageError(
            f"{role} takes a path, or a Spark, pandas or polars frame, not {type(frame).__name__}."
        )
    plain = frame.lazy().with_columns(
        cs.datetime().dt.cast_time_unit("us"),
        (cs.categorical() | cs.enum() | cs.by_dtype(pl.UInt64, pl.Null)).cast(pl.String),
        cs.by_dtype(pl.UInt8, pl.UInt16, pl.UInt32).cast(pl.Int64),
    )
    return plain.collect()
