"""Read CSV files as text columns, each file by its own header."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import reduce

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from pipelines.errors import DataError
from pipelines.readers.config import Source
from pipelines.readers.csv_dialect import Dialect, decode, sniff
from pipelines.readers.headers import Header, header_index, require_same_columns, respell
from pipelines.readers.locations import escape_glob, listing_serially, read_head
from pipelines.readers.table import MALFORMED, UNCLOSED_QUOTE

_SNIFFED_BYTES, _HEADER_BYTES = 2**17, 2**14
_MAX_FIELD_CHARACTERS = 2**22
_JOINT = "\x1f"
# Padding, the CR of a CRLF, and the apostrophe that marks a number as text.
_PADDING = r"^[\h\u200b]+|[\h\u200b\x00]+$|\r(?=\n)|^'(?=\d+$)"


@dataclass
class Batch:
    """Files with one header, and the rows in them that are not data."""

    files: list[str] = field(default_factory=list)
    headings: set[str] = field(default_factory=lambda: {""})


def read_csv(
    spark: SparkSession, files: list[str], source: Source, name: str, hints: Collection[str]
) -> DataFrame:
    """The rows of all files, without titles, headers and blank rows. Blank fields are null."""
    dialect: Dialect | None = None
    batches: defaultdict[Header, Batch] = defaultdict(Batch)
    for file in files:
        size = _HEADER_BYTES if dialect else _SNIFFED_BYTES
        head = decode(read_head(spark, file, size), file, source, name)
        if head.strip() and not dialect:
            names = [*source.expected_names(), *hints]
            dialect = sniff(head, names, source.quote, source.delimiter, source.escape)
        rows = dialect.top_rows(head) if dialect else []
        if any(map(any, rows)):
            top = rows[: header_index(rows, source, hints) + 1]
            batch = batches[respell(top[-1], like=next(iter(batches), ()))]
            batch.files.append(file)
            batch.headings.update(_as_spark_reads(top))
    if not dialect or not batches:
        raise DataError(f"{source.path} is empty. Check the path given for {name}.")
    require_same_columns({header: batch.files[0] for header, batch in batches.items()}, source)
    frames = (_read(spark, header, batch, dialect, source) for header, batch in batches.items())
    return reduce(lambda all, more: all.unionByName(more, allowMissingColumns=True), frames)


def named_columns(header: Header, source: Source) -> list[Column]:
    """The text columns `_0`, `_1`... under the header's names. Of two alike, the first is kept."""
    first: dict[str, Column] = {}
    for index, name in enumerate(header):
        if name and name.lower() not in first:
            first[name.lower()] = _clean(f"_{index}", source).alias(name)
    return list(first.values())


def _as_spark_reads(rows: list[list[str]]) -> Iterator[str]:
    """Each row's filled fields, joined. Spark trims a field only if it was not quoted."""
    for row in rows:
        yield _JOINT.join(filter(None, row))
        yield _JOINT.join(filter(None, (cell.strip(" \t") for cell in row)))


def _read(
    spark: SparkSession, header: Header, batch: Batch, dialect: Dialect, source: Source
) -> DataFrame:
    cells = [f"_{index}" for index in range(len(header))]
    reader = spark.read.schema(", ".join(f"{cell} string" for cell in (*cells, MALFORMED))).options(
        header=True,
        sep=dialect.delimiter,
        quote=dialect.quote,
        escape=dialect.escape,
        encoding=source.encoding,
        lineSep=dialect.newline,
        multiLine=source.multiline,
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        maxCharsPerColumn=_MAX_FIELD_CHARACTERS,
    )
    with listing_serially(spark, batch.files[0]):
        frame = reader.csv([*map(escape_glob, batch.files)])
    return frame.where(_is_data(cells, batch, dialect)).select(
        *named_columns(header, source), MALFORMED
    )


def _is_data(cells: list[str], batch: Batch, dialect: Dialect) -> Column:
    """False for titles, headers and blank rows. Fails on a field that has swallowed whole rows."""
    row = F.concat_ws(_JOINT, *cells, MALFORMED)
    mark = f"\\x{{{ord(dialect.delimiter):x}}}"
    line = rf"\n(?:[^\n{mark}{_JOINT}]*+{mark}){{{len(cells) - 1}}}[^\n{mark}{_JOINT}]*+"
    lines = max(2, 12 // len(cells))  # the fewer the columns, the likelier prose looks like a row
    swallowed = row.contains("\n") & row.rlike(f"(?:{line}){{{lines}}}")
    return F.when(swallowed, F.raise_error(UNCLOSED_QUOTE)).otherwise(~row.isin(*batch.headings))


def _clean(cell: str, source: Source) -> Column:
    return F.when(
        ~F.col(cell).isin("", *source.missing_values), F.regexp_replace(cell, _PADDING, "")
    )
