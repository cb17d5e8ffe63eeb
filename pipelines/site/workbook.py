"""A frame as an Excel workbook, in which text stays text."""

from pathlib import Path

import polars as pl
from xlsxwriter import Workbook

from pipelines.errors import UsageError

_MAX_ROWS = 2**20 - 1  # and the header


def write_workbook(rows: pl.DataFrame, file: Path) -> None:
    """Row by row, so that memory does not grow with the sheet."""
    if len(rows) > _MAX_ROWS:
        raise UsageError(
            f"The export has {len(rows):,} rows, and an Excel sheet holds {_MAX_ROWS:,}. "
            "Write .csv or .parquet instead, or leave out --reserves."
        )
    with Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet("bundles")
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), rows.width - 1)
        sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows.iter_rows(), 1):
            for column, value in enumerate(row):
                if isinstance(value, int | float):
                    sheet.write_number(number, column, value)
                elif value and value.startswith("<r>"):  # whole, xlsxwriter would take it for XML
                    sheet.write_rich_string(number, column, "<", "r", value[2:])
                elif value:
                    sheet.write_string(number, column, value)
