"""Small helpers for Spark's column expressions."""

from pyspark.sql import Column


def aliased(columns: dict[str, Column]) -> list[Column]:
    return [column.alias(name) for name, column in columns.items()]
