from datetime import date

import xlsxwriter

from pipelines.bundles.rules.sheet_rows import read_cells
from pipelines.readers.dates import possible_dates


def test_a_workbook_keeps_its_row_numbers_and_its_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "rules.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Ask Ann"] * 9)
        sheet = book.add_worksheet("Rules")
        sheet.write_row(2, 0, ["action", "product_id", "start", "end"])
        sheet.write_row(4, 0, ["block", 1234, date(2024, 3, 1), 45353])

    rows = read_cells(str(tmp_path / "rules.xlsx"), "utf-8", ["action", "product_id"])

    assert list(rows) == [3, 5]
    assert rows[5][:2] == ["block", "1234"]
    assert [*map(possible_dates, rows[5][2:])] == [{date(2024, 3, 1)}, {date(2024, 3, 2)}]
