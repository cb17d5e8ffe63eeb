import csv
from datetime import date
from zipfile import ZipFile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipelines.bundles.rules.model import Block, Rules
from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.site.export import writer_for
from pipelines.site.output import draft_of
from pipelines.tables import BUNDLES
from pipelines.warehouse.files import Folder
from pipelines.warehouse.store import Warehouse

READERS = {
    "parquet": pl.read_parquet,
    "csv": lambda file: pl.read_csv(file, infer_schema=False),
    "jsonl": lambda file: pl.read_ndjson(file, infer_schema_length=None),
}


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("flags", [(), ("--reserves",)])
def test_the_ranked_rows_are_the_live_bundles(gotogether, built, tmp_path, suffix, flags):
    file = tmp_path / f"new/bundles.{suffix}"
    result = gotogether("export", "--warehouse", built, "--out", file, *flags)
    assert "synthetic" in result.out
    rows = BUNDLES.conform(READERS[suffix](file))
    assert rows["rank"].has_nulls() == bool(flags)
    assert_frame_equal(rows.drop_nulls("rank"), Live(Warehouse(str(built))).bundles())


def test_reserves_hold_nothing_forbidden_and_suffice_to_select(gotogether, warehouse, tmp_path):
    recall = Block(product_id="KITCHEN-0021", variants=["KITCHEN-0021"], day=date.today())
    Warehouse(str(warehouse)).save_rules(Rules(blocks=[recall]))
    file = tmp_path / "all.parquet"
    gotogether("export", "--warehouse", warehouse, "--out", file, "--reserves")
    rows = pl.read_parquet(file)
    assert not {"KITCHEN-0021", "KITCHEN-0022", "KITCHEN-GONE"} & set(rows["product_id"])
    firsts = rows.sort("priority").unique(["driver_id", "product_type"], keep="first")
    selected = firsts.filter(pl.col("priority").rank().over("driver_id") <= 4)
    assert_frame_equal(selected, rows.drop_nulls("rank"), check_row_order=False)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=SUM(A1)", "+A1", "-2+3", "@A1", " =A1", "\tA1"]
    harmless = ["007", "-12", "a=b", 'say "hi",\nbye']
    rows = pl.DataFrame({"title": formulas + harmless}).with_columns(score=-0.5)
    writer_for("x.csv")(rows, file := tmp_path / "x.csv")
    with file.open(newline="") as opened:
        _, *cells = csv.reader(opened, quoting=csv.QUOTE_NONNUMERIC)
    assert cells == [[text, -0.5] for text in [*(f"'{x}" for x in formulas), *harmless]]


def test_a_workbook_holds_text_as_text_and_refuses_too_many_rows(tmp_path):
    texts = ["=SUM(A1)", "{=A1}", "007", "1E5", "http://a.example", "<r><t>x</t></r>", None]
    rows = pl.DataFrame({"title": texts}).with_columns(score=-0.5, substitutes=["a", "b"])
    writer_for("x.xlsx")(rows, file := tmp_path / "x.xlsx")
    assert pl.read_excel(file).rows() == [(text, -0.5, "a|b") for text in texts]
    assert b"</f>" not in ZipFile(file).read("xl/worksheets/sheet1.xml")
    with pytest.raises(UsageError, match="holds 1,048,575"):
        writer_for("x.xlsx")(pl.DataFrame({"rank": range(2**20)}), file)


def test_a_write_that_fails_leaves_the_old_file_alone(tmp_path):
    (file := tmp_path / "bundles.csv").write_text("old")
    with pytest.raises(OSError, match="full"), draft_of(str(file)) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_out_can_be_a_uri(gotogether, built):
    gotogether("export", "--warehouse", built, "--out", "memory://site/bundles.parquet")
    rows = pl.read_parquet(Folder("memory://site").read("bundles.parquet"))
    assert len(rows) == len(Live(Warehouse(str(built))).bundles())


def test_an_unknown_format_is_refused(gotogether, built, tmp_path):
    result = gotogether("export", "--warehouse", built, "--out", tmp_path / "bundles.pdf")
    assert result.code == 2
    assert ".parquet, .csv, .jsonl or .xlsx" in result.err
