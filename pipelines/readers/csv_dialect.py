"""How a CSV file is written, judged from its first lines."""

import codecs
import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from pipelines.errors import DataError
from pipelines.readers.config import Source
from pipelines.readers.sniffer import delimiter_and_escape
from pipelines.readers.table import simplify, wrong_encoding

_TOP_ROWS = 50


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    escape: str
    newline: str

    def top_rows(self, head: str) -> list[list[str]]:
        reader = csv.reader(
            io.StringIO(head, newline=None),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=None if self.escape == self.quote else self.escape,
            skipinitialspace=True,
        )
        rows: list[list[str]] = []
        with suppress(csv.Error):  # a huge field, which is no header, and which Spark will judge
            rows.extend(islice(reader, _TOP_ROWS))
        return rows


def decode(head: bytes, file: str, source: Source, name: str) -> str:
    """The start of a file as text, without a byte-order mark."""
    try:
        text = codecs.getincrementaldecoder(source.encoding)().decode(head)
    except UnicodeError:
        raise wrong_encoding(file, source, name) from None
    # Single-byte encodings accept anything, and would turn UTF-8 into nonsense.
    as_utf8 = head.decode(errors="replace")[:-1]
    is_utf8 = not as_utf8.isascii() and "\ufffd" not in as_utf8
    if "\0" in text or (is_utf8 and source.encoding != "utf-8"):
        raise wrong_encoding(file, source, name)
    return text.removeprefix("\ufeff")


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
    """The row that names the product column; failing that, the first that is mostly filled."""
    if source.skip_rows is not None:
        return min(source.skip_rows, len(rows) - 1)
    wanted = set(map(simplify, source.column_names()["product_id"]))
    filled = [sum(map(bool, row)) for row in rows]
    naming = [index for index, row in enumerate(rows) if wanted & set(map(simplify, row))]
    return (naming or [index for index, cells in enumerate(filled) if 2 * cells > max(filled)])[0]
