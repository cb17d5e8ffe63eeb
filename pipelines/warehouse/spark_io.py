"""A warehouse's tables through Spark."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from pyspark.sql import DataFrame, SparkSession

from pipelines.spark.arrow import Kept
from pipelines.tables import Table
from pipelines.warehouse.commits import TABLE_PROPERTIES
from pipelines.warehouse.store import Warehouse


def read(spark: SparkSession, warehouse: Warehouse, table: Table, **where: list[str]) -> DataFrame:
    return spark.read.format("delta").load(warehouse.path(table)).where(_predicate(where))


def replace(
    spark: SparkSession,
    warehouse: Warehouse,
    table: Table,
    rows: DataFrame | pl.DataFrame,
    **where: list[str],
) -> None:
    """Replace the partitions named by `where`, in one commit."""
    if isinstance(rows, pl.DataFrame):
        warehouse.replace(table, rows, "", **where)
        return
    writer = rows.select(*table.schema).write.format("delta").partitionBy(*table.partitions)
    writer = writer.options(replaceWhere=_predicate(where), mergeSchema="true", **TABLE_PROPERTIES)
    spark.conf.set("spark.databricks.delta.skipRecordingEmptyCommits", "false")
    # On a local disk, two processes' commits can overwrite each other.
    with warehouse.root.lock(table.name):
        writer.save(warehouse.path(table), mode="overwrite")


@contextmanager
def computed(frame: DataFrame) -> Iterator[DataFrame]:
    """Do a frame's work now, so that writing it holds the table's lock only briefly."""
    with Kept() as kept:
        kept.add(frame).write.format("noop").save(mode="overwrite")
        yield frame


def _predicate(where: dict[str, list[str]]) -> str:
    """Each column has one of its values, which stay text whatever they hold."""
    return " AND ".join(
        f"{column} IN ({', '.join(map(_literal, values))})" for column, values in where.items()
    )


def _literal(text: str) -> str:
    return (
        "'" + "".join(c if c.isascii() and c.isalnum() else f"\\U{ord(c):08x}" for c in text) + "'"
    )
