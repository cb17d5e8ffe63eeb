"""The cells of a small CSV file, in rows numbered as a spreadsheet shows them."""

import csv
import math
import re
from pathlib import Path

from pipelines.errors import DataError, UsageError
from pipelines.readers.csv_dialect import Dialect, delimiter_and_escape


def read_cells(file: str, encoding: str, columns: list[str]) -> dict[int, list[str]]:
    """Each row that is not blank, by its number. `columns` are the names to expect."""
    text = _read_text(file, encoding)
    rows: list[list[str]] = []
    try:
        for row in Dialect(_delimiter(text, columns)).rows(text, strict=True):
            rows.append([cell.replace("\u200b", "").strip() for cell in row])
    except csv.Error as error:
        raise DataError(f"{file}, row {len(rows) + 1}: {error}. Check its quotes.") from None
    return {number: row for number, row in enumerate(rows, 1) if any(row)}


def _read_text(file: str, encoding: str) -> str:
    try:
        return Path(file).read_text(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    except LookupError:
        raise UsageError(f"There is no encoding {encoding}. Try windows-1252 or utf-16.") from None
    except UnicodeError:
        raise DataError(
            f'{file} is not {encoding} text. Save it as "CSV UTF-8", or name its encoding: '
            "--encoding windows-1252"
        ) from None


def _delimiter(text: str, columns: list[str]) -> str:
    """The sniffer sees only the line that is most like the header: notes would mislead it."""

    def likeness(line: str) -> float:
        words = re.findall(r"[^\W_]+", line.lower())
        return sum(1 if word in known else -1 for word in words) if words else -math.inf

    known = {word for name in columns for word in name.split("_")}
    delimiter, _ = delimiter_and_escape(max(text.split("\n"), key=likeness), quote='"')
    return delimiter or ","  # if wrong, the header is refused, with a better message
