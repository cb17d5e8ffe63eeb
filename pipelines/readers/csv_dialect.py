"""How a CSV file is written, judged from its first lines."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from pipelines.readers.config import Source
from pipelines.readers.headers import TOP_ROWS, known_cells

_SNIFF = "SELECT Delimiter FROM sniff_csv($file, all_varchar=true, comment='', quote=$quote)"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    escape: str
    newline: str

    def rows(self, text: str, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            io.StringIO(text, newline=None),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=None if self.escape == self.quote else self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def top_rows(
        self, head: str, limit: int | None = TOP_ROWS, strict: bool = False
    ) -> list[list[str]]:
        """The rows before the first that the csv module cannot read."""
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice(self.rows(head, strict), limit))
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
    if text.count("\0") > len(text) // 20 or (is_utf8 and source.encoding != "utf-8"):
        raise source.wrong_encoding(file, name)
    return text.removeprefix("\ufeff")


def sniff(
    text: str,
    names: Collection[str],
    quote: str = '"',
    delimiter: str | None = None,
    escape: str | None = None,
) -> Dialect:
    """Find what is not given. `text` may end anywhere, and `names` are the columns to expect."""
    delimiter = delimiter or _delimiter(_header_line(text, names), quote)
    # CRLF ends in LF, so splitting at LF also reads files that mix the two.
    newline = "\r" if re.match(r"[^\r\n]*\r(?![\r\n])|[^\n]*\Z", text) else "\n"
    dialects = [Dialect(delimiter, quote, mark, newline) for mark in escape or (quote, "\\")]
    return max(dialects, key=lambda dialect: len(dialect.top_rows(text, None, strict=True)))


def _header_line(text: str, names: Collection[str]) -> str:
    """Only the header shows the delimiter for sure: titles and descriptions hold any mark."""

    def likeness(line: str) -> tuple[int, int]:
        cells = re.split(r"[,;|\t]", line)
        return known_cells(cells, names) * (len(cells) > 1), min(len(cells), 3)

    return max(re.split(r"[\r\n]+", text, maxsplit=TOP_ROWS)[:TOP_ROWS], key=likeness)


def _delimiter(line: str, quote: str) -> str:
    with TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text(f"{line}\n", encoding="utf-8")
        try:
            return database.execute(_SNIFF, {"file": str(sample), "quote": quote}).fetchall()[0][0]
        except duckdb.Error:  # no header, which the caller reports with the columns it expected
            return ","
