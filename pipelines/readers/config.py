"""Where a table is, and how its files are written."""

import codecs
import re
import unicodedata
from itertools import accumulate, chain
from pathlib import Path, PurePath
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt

from pipelines.errors import DataError
from pipelines.settings import Settings

Format = Literal["parquet", "delta", "csv", "jsonl", "excel", "table"]
ColumnName = str | list[str | None] | None
"""A column, null to do without, or a list of these, of which the first found is used."""

_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
}

_SMALL_BYTES = 4_000_000


def format_by_suffix(path: str) -> Format | None:
    return _SUFFIXES.get(PurePath(re.sub(r"\.(gz|bz2)$", "", path.lower())).suffix)


def simplify(name: str) -> str:
    """A column's name without what people vary: case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(f"expected a regular expression ({error})") from None


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name.removesuffix("-sig")
    except LookupError:
        raise ValueError("expected an encoding such as utf-8, windows-1252 or utf-16") from None


def _time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except KeyError, ValueError, OSError:
        raise ValueError("expected a time zone such as UTC or Europe/Paris") from None


TimeZone = Annotated[str, AfterValidator(_time_zone)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Character = Annotated[
    str,
    Field(min_length=1, max_length=1),
    BeforeValidator(lambda text: "\t" if text == "\\t" else text),
]


class Source(Settings):
    """One input table."""

    path: str | None = None
    """A file, folder, glob, URI or table name."""
    format: Format | None = None
    """By default, told from the names of the files."""
    sheet: str | None = None
    """The sheet of a workbook. By default, all under the header that names most columns."""
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    """The encoding of CSV files, such as windows-1252 or utf-16."""
    delimiter: Character | None = None
    """The CSV field separator (`\\t` for a tab). Sniffed by default."""
    quote: Character = '"'
    """The character around CSV fields that hold a delimiter or a line break."""
    escape: Character | None = None
    """The character before a quote inside a quoted CSV field. Sniffed by default."""
    skip_rows: NonNegativeInt | None = None
    """Rows above the header. By default, the header is the row that names most columns."""
    multiline: bool = True
    """Quoted CSV fields may hold line breaks. Turn off to read one huge file on many cores."""
    missing_values: list[str] = [
        "NULL",
        "null",
        "\\N",
        "NA",
        "N/A",
        "n/a",
        "#N/A",
        "NaN",
        "nan",
        "None",
    ]
    """CSV fields and workbook cells that mean the same as an empty one."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of prices and scores written as text. By default, the one they show."""
    fill_within: dict[str, list[str]] = {}
    """Key column -> columns given on only one of the rows that share a key, to copy to the rest."""
    exclude: dict[str, Pattern] = {}
    """Column -> regular expression. Rows where it matches the whole value, in any case, are out."""

    def column_names(self) -> dict[str, list[str]]:
        """Role -> the names that its column may have, from the `columns` of a subclass."""
        return {
            role: [name] if isinstance(name, str) else [*filter(None, name or [])]
            for role, name in getattr(self, "columns", ())
        }

    def expected_names(self) -> list[str]:
        return [name for names in self.column_names().values() for name in names]

    def wrong_encoding(self, label: str, name: str) -> DataError:
        return DataError(
            f"{label} is not {self.encoding} text. Name its encoding: "
            f"--set {name}.encoding=windows-1252 (or utf-8, utf-16, shift_jis...)"
        )

    def is_table(self) -> bool:
        """Whether `path` names a table in Spark's catalog. A local file of that name wins."""
        if self.format or not self.path:
            return self.format == "table"
        is_name = re.fullmatch(r"[^\W\d]\w*(\.\w+){0,2}", self.path)
        return bool(is_name) and not format_by_suffix(self.path) and not Path(self.path).exists()

    def absolute(self) -> str | None:
        """`path`, such that it means the same from any folder."""
        if not self.path or self.is_table() or re.match(r"[A-Za-z][\w+.-]+:/", self.path):
            return self.path
        return str(Path(self.path).expanduser().absolute())

    def is_small(self) -> bool:
        """Whether it is a few megabytes of local files, or is not named at all."""
        if not self.path:
            return True
        path = Path(self.path).expanduser()
        sizes = (file.stat().st_size for file in chain([path], path.rglob("*")))
        try:
            return all(total < _SMALL_BYTES for total in accumulate(sizes))
        except OSError:  # a URI, a glob or a table
            return False


class DatedSource(Source):
    """An input table that holds times."""

    time_format: str | None = None
    """A Spark datetime pattern such as `d/M/yyyy H:mm`, for dates that could be read two ways."""
    time_zone: TimeZone = "UTC"
    """The zone of times that state none, and in which the window's days begin and end."""
