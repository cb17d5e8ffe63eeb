"""The cells of a small CSV file or workbook, in rows numbered as a spreadsheet shows them."""

import csv
from collections.abc import Sequence
from pathlib import Path

from pipelines.errors import DataError, UsageError
from pipelines.readers.config import format_by_suffix
from pipelines.readers.csv_dialect import sniff
from pipelines.readers.workbooks import likeliest_sheet, read_sheets


def read_cells(file: str, encoding: str, columns: list[str]) -> dict[int, list[str]]:
    """Each row that is not blank, by its number. `columns` are the names to expect."""
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    rows: Sequence[Sequence[str]]
    if format_by_suffix(file) == "excel":
        sheets = read_sheets(content, file)
        rows = sheets[likeliest_sheet(sheets, columns)].rows()
    else:
        rows = _csv_rows(_decode(content, file, encoding), file, columns)
    cleaned = ([cell.replace("\u200b", "").strip() for cell in row] for row in rows)
    return {number: row for number, row in enumerate(cleaned, 1) if any(row)}


def _csv_rows(text: str, file: str, columns: list[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(sniff(text, columns).rows(text, strict=True))
    except csv.Error as error:
        raise DataError(f"{file}, row {len(rows) + 1}: {error}. Check its quotes.") from None
    return rows


def _decode(content: bytes, file: str, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UsageError(f"There is no encoding {encoding}. Try windows-1252 or utf-16.") from None
    except UnicodeError:
        raise DataError(
            f'{file} is not {encoding} text. Save it as "CSV UTF-8", or name its encoding: '
            "--encoding windows-1252"
        ) from None
