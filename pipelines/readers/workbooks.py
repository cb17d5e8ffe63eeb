"""The cells of an Excel or OpenDocument workbook, as text. It needs no Spark."""

from collections.abc import Collection

import fastexcel
import polars as pl

from pipelines.errors import DataError
from pipelines.readers.headers import TOP_ROWS, known_cells


def read_sheets(content: bytes, file: str) -> dict[str, pl.DataFrame]:
    """Each visible sheet that holds anything, from its row 1. An empty cell is an empty string.

    Dates are written as ISO 8601, and numbers with a decimal point.
    """
    try:
        book = fastexcel.read_excel(content)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        cells = {x.name: x.to_polars().fill_null("") for x in sheets if x.visible == "visible"}
    except fastexcel.FastExcelError:
        raise DataError(
            f"{file} cannot be opened as a workbook. Check that it is whole and has no password, "
            "or save it again from Excel."
        ) from None
    filled = {name: sheet for name, sheet in cells.items() if any(map(any, sheet.iter_rows()))}
    if not filled:
        raise DataError(f"{file} is empty: none of its sheets holds anything.")
    return filled


def likeliest_sheet(sheets: dict[str, pl.DataFrame], names: Collection[str]) -> str:
    """The sheet with the most of `names` in one row; among equals, the largest."""

    def likeness(name: str) -> tuple[int, int]:
        top = sheets[name].head(TOP_ROWS).iter_rows()
        return max(known_cells(row, names) for row in top), len(sheets[name])

    return max(sheets, key=likeness)
