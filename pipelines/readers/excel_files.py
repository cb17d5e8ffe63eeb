"""Read workbooks as text columns. They pass through the driver's memory."""

from collections.abc import Collection, Iterator
from functools import reduce

import polars as pl
from pyspark.sql import DataFrame, SparkSession

from pipelines.errors import DataError
from pipelines.readers.config import Source
from pipelines.readers.csv_files import named_columns
from pipelines.readers.headers import TOP_ROWS, Header, header_index, require_same_columns, respell
from pipelines.readers.locations import read_whole
from pipelines.readers.workbooks import likeliest_sheet, read_sheets
from pipelines.spark.arrow import to_spark


def read_excel(
    spark: SparkSession, files: list[str], source: Source, name: str, hints: Collection[str]
) -> DataFrame:
    """The rows of all files, without titles, headers and blank rows. Blank cells are null."""
    parts: dict[Header, list[pl.DataFrame]] = {}
    examples: dict[Header, str] = {}
    for file in files:
        sheets = read_sheets(read_whole(spark, file), file)
        if source.sheet and source.sheet not in sheets:
            raise DataError(
                f"{file} has no sheet {source.sheet}, which {name}.sheet names. "
                f"Its sheets: {', '.join(sheets)}."
            )
        for top, rows in _tables(sheets, source, hints):
            header = respell(top, like=next(iter(parts), ()))
            parts.setdefault(header, []).append(rows)
            examples.setdefault(header, file)
    require_same_columns(examples, source)
    frames = (
        to_spark(spark, pl.concat(rows)).select(named_columns(header, source))
        for header, rows in parts.items()
    )
    return reduce(lambda all, more: all.unionByName(more, allowMissingColumns=True), frames)


def _tables(
    sheets: dict[str, pl.DataFrame], source: Source, hints: Collection[str]
) -> Iterator[tuple[Header, pl.DataFrame]]:
    """The sheet that is named; or the likeliest, and others that continue it under its header."""
    chosen = source.sheet or likeliest_sheet(sheets, [*source.expected_names(), *hints])
    header, rows = _split(sheets[chosen], source, hints)
    yield header, rows
    for other in [] if source.sheet else [name for name in sheets if name != chosen]:
        top, rows = _split(sheets[other], source, hints)
        if respell(top, like=header) == respell(header, like=header):
            yield header, rows


def _split(
    sheet: pl.DataFrame, source: Source, hints: Collection[str]
) -> tuple[Header, pl.DataFrame]:
    sheet.columns = [f"_{index}" for index in range(sheet.width)]
    if source.skip_rows is None:
        sheet = sheet.filter(pl.any_horizontal(pl.all() != ""))
    index = header_index(sheet.head(TOP_ROWS).rows(), source, hints)
    header = sheet.row(index)
    joined = pl.concat_str(pl.all())
    return header, sheet[index + 1 :].filter(~joined.is_in(["", "".join(header)]))
