"""Open a source as a Spark table, whatever its format."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession, Window
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.readers.config import DatedSource, Source
from pipelines.readers.locations import Location, locate
from pipelines.readers.table import MALFORMED, UNCLOSED_QUOTE, Table
from pipelines.readers.values import text
from pipelines.spark.arrow import setting

_SPARK_SETTINGS = {
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # pandas writes nanoseconds
    "spark.sql.legacy.javaCharsets": "true",  # else windows-1252 is refused
}
_ADVICE = {
    f"{UNCLOSED_QUOTE}|TextParsingException": "a field runs on over many rows or megabytes. "
    "Close the quote that opens it, or set `multiline` to false if no field holds a line break.",
    "URISyntaxException": "Hadoop takes no colon in the name of a file. Rename it.",
    "UnsupportedFileSystemException|ClassNotFoundException": "it has no connector for that kind "
    "of URI. Add the connector's jar to Spark, such as hadoop-aws for s3a://.",
    "CANNOT_MERGE_SCHEMAS": "a column has different types in different files. Export them alike.",
    "DATATYPE_MISMATCH": "a column is of a type that cannot hold what the settings say it does.",
    "COLUMN_ALREADY_EXISTS": "two columns have the same name. Rename one.",
    r"FAILED_READ_FILE|CANNOT_READ_FILE_FOOTER|PARQUET_TYPE_|DELTA_|UNABLE_TO_INFER_SCHEMA"
    r"|PATH_NOT_FOUND|java\.io\.\w+Exception|ZipException|AccessDenied": "check that every file "
    "is whole, may be read, and is in the format that its name says.",
}


def open_table(
    spark: SparkSession, source: Source, name: str, hints: Collection[str] = ()
) -> Table:
    """Open the source whose settings are under `name`. Only a workbook is read at once.

    `hints` are more names that its columns might have, by which to recognise its header.
    """
    label = str(source.path)
    if source.is_table():
        return _fill_within(Table(_catalog_table(spark, label, name), source, name, label))
    for key, value in _SPARK_SETTINGS.items():
        spark.conf.set(key, value)
    with reading(label):
        location = locate(spark, source, name)
        frame = _read(spark, location, source, name, hints)
    text_files = location.files if location.format in ("csv", "jsonl") else []
    return _fill_within(Table(frame, source, name, label, text_files, location.format))


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turn Spark's failures to read into a DataError. Their text is hidden: it may quote rows."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        for signs, advice in _ADVICE.items():
            if re.search(signs, str(error)):
                raise DataError(f"Spark cannot read {label}: {advice}") from None
        raise


def _catalog_table(spark: SparkSession, table: str, name: str) -> DataFrame:
    try:
        return spark.table(table)
    except PySparkException:
        raise DataError(
            f"{table} is not a file, a folder or a table in Spark's catalog. "
            f"Check the path given for {name}."
        ) from None


def _read(
    spark: SparkSession, location: Location, source: Source, name: str, hints: Collection[str]
) -> DataFrame:
    if location.format == "csv":
        from pipelines.readers.csv_files import read_csv  # DuckDB is slow to import

        return read_csv(spark, location.files, source, name, hints)
    if location.format == "excel":
        from pipelines.readers.excel_files import read_excel

        return read_excel(spark, location.files, source, name, hints)
    if location.format == "delta":
        return spark.read.format("delta").load(location.pattern)
    reader = spark.read.options(**location.options)
    # As with any id, a partition named 007 is not 7.
    with setting(spark, "spark.sql.sources.partitionColumnTypeInference.enabled", "false"):
        if location.format == "jsonl":
            return _read_json(reader, location, source)
        # Times without a zone cost a conversion per row, which is needless if they are in UTC.
        zoned = isinstance(source, DatedSource) and source.time_zone != "UTC"
        with setting(spark, "spark.sql.parquet.inferTimestampNTZ.enabled", str(zoned)):
            return reader.parquet(location.pattern, mergeSchema=True)


def _read_json(reader: DataFrameReader, location: Location, source: Source) -> DataFrame:
    frame = reader.json(
        location.pattern, primitivesAsString=True, columnNameOfCorruptRecord=MALFORMED
    )
    if not set(frame.columns) - {MALFORMED}:
        raise DataError(f"{source.path} is not JSON Lines: it needs one object a line, in UTF-8.")
    return frame


def _fill_within(table: Table) -> Table:
    """Copy each value to the blank rows that share its key, wherever those rows stand."""
    filled = {}
    for key_name, names in table.source.fill_within.items():
        key = text(table.get(key_name, "fill_within"))
        for field in filter(None, map(table.named, names)):
            value = text(field) if field.is_text else field.value
            shared = F.max(value).over(Window.partitionBy(key))
            filled[field.name] = F.coalesce(value, F.when(key.isNotNull(), shared))
    return replace(table, frame=table.frame.withColumns(filled)) if filled else table
