"""How a CSV file is written, judged from its first lines."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from pipelines.errors import DataError
from pipelines.readers.config import Source, simplify

_TOP_ROWS = 50
_SNIFF = """
    SELECT Delimiter, Escape
    FROM sniff_csv($file, all_varchar=true, null_padding=true, comment='', quote=$quote)
"""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str = '"'
    newline: str = "\n"

    def rows(self, text: str, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            io.StringIO(text, newline=None),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=None if self.escape == self.quote else self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def top_rows(self, head: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # a field too large for the csv module is no header
            rows.extend(islice(self.rows(head), _TOP_ROWS))
        return rows


def decode(head: bytes, file: str, source: Source, name: str) -> str:
    """The start of a file as text, without a byte-order mark."""
    try:
        text = codecs.getincrementaldecoder(source.encoding)().decode(head)
    except UnicodeError:
        raise source.wrong_encoding(file, name) from None
    # Single-byte encodings accept anything, and would turn UTF-8 into nonsense.
    as_utf8 = head.decode(errors="replace")[:-1]
    is_utf8 = not as_utf8.isascii() and "\ufffd" not in as_utf8
    if "\0" in text or (is_utf8 and source.encoding != "utf-8"):
        raise source.wrong_encoding(file, name)
    return text.removeprefix("\ufeff")


def delimiter_and_escape(lines: str, quote: str) -> tuple[str | None, str | None]:
    """DuckDB's guess. None for both, if it cannot tell."""
    with TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text(lines, encoding="utf-8")
        try:
            return database.execute(_SNIFF, {"file": str(sample), "quote": quote}).fetchall()[0]
        except duckdb.Error:
            return None, None


def sniff(head: str, file: str, source: Source, name: str) -> Dialect:
    """Ask the sniffer for what the settings leave open."""
    lines = io.StringIO(head, newline=None).read()
    delimiter, escape = delimiter_and_escape(lines.rpartition("\n")[0] or lines, source.quote)
    if not (delimiter := source.delimiter or delimiter):
        raise DataError(
            f"Cannot tell how the fields of {file} are separated. Check that its quotes are "
            f'closed, or say how: --set {name}.delimiter=";"'
        )
    escape = source.escape or ("\\" if escape == "\\" else source.quote)
    # CRLF ends in LF, so splitting at LF also reads files that mix the two.
    newline = "\r" if re.match(r"[^\r\n]*\r(?![\r\n])|[^\n]*\Z", head) else "\n"
    return Dialect(delimiter, source.quote, escape, newline)


def header_index(rows: list[list[str]], source: Source) -> int:
    """The row that names the first role; failing that, the first that is mostly filled."""
    if source.skip_rows is not None:
        return min(source.skip_rows, len(rows) - 1)
    wanted = set(map(simplify, next(iter(source.column_names().values()))))
    filled = [sum(map(bool, row)) for row in rows]
    naming = [index for index, row in enumerate(rows) if wanted & set(map(simplify, row))]
    return (naming or [index for index, cells in enumerate(filled) if 2 * cells > max(filled)])[0]
