import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pipelines.cli import main
from pipelines.config import read_file, validate
from pipelines.inputs.config import InputConfig
from pipelines.onboarding.commented_yaml import commented_yaml

pytestmark = pytest.mark.usefixtures("spark")


def test_init_then_check_explains_a_shops_own_file(write, tmp_path, capsys):
    events = """\
        Web shop export
        Order #;E-mail;SKU;Date;Action
        order-551;ann@example.com;mug;2024-03-01 10:00;Product Added
        order-551;ann@example.com;pot;2024-03-01 10:05;Product Added
        order-552;bo@example.com;mug;2024-03-01 11:00;Order Completed
        order-552;bo@example.com;mug;2024-03-01 11:00;Added to wishlist
        order-553;bo@example.com;mug;yesterday;Order Completed
        order-554;bo@example.com;;2024-03-01 11:00;Order Completed
        x;y;order-555;bo@example.com;mug;2024-03-01 11:00;Order Completed
        """
    config = str(tmp_path / "shop.yaml")
    init = ["init", "--events", write("it's #1.csv", events), "--out", config]

    assert main(init) == 3, "two of the rows cannot be read"
    assert validate(read_file(config)).events.columns.cart_id == "Order #"
    assert main(init) == 2, "a config that the user may have edited is not overwritten"
    assert main(["check", "--config", config]) == 3

    out, errors = capsys.readouterr()
    assert "Events: kept 3 of 7 rows, 2024-03-01 to 2024-03-01, cart order known" in out
    assert "Carts: 2, of which 1 hold two or more products; the largest holds 2" in out
    assert "event_time=yesterday (1 row)" in out
    assert "event_type=Added to wishlist (1 row)" in out
    assert "product_id=(blank), cart_id=***, customer_id=*** (1 row)" in out
    assert "too many of its 7 rows cannot be read" in errors
    assert "order-55" not in out + errors
    assert "@example" not in out + errors


def test_init_starts_from_a_preset_that_fits(write, tmp_path):
    names = "InvoiceNo StockCode Description InvoiceDate UnitPrice CustomerID"
    row = dict.fromkeys(names.split(), "1") | {"InvoiceDate": "2011-03-01"}
    events = write("e.parquet", {name: [value] for name, value in row.items()})

    assert main(["init", "--events", events, "--out", str(tmp_path / "shop.yaml")]) == 0

    written = validate(read_file(str(tmp_path / "shop.yaml")))
    assert written.events.exclude == read_file("online_retail")["events"]["exclude"]


def test_init_refuses_files_that_do_not_join(write, tmp_path, gotogether):
    events = write("e.parquet", {"order": [1, 1], "sku": ["a", "b"]})
    catalog = write("c.parquet", {"sku": ["x", "y"]})
    result = gotogether("init", "--events", events, "--catalog", catalog, "--out", tmp_path / "c")
    assert result.code == 3
    assert "2 of its 2 rows are of products that the catalog lacks" in result.err


@given(st.text(), st.text())
def test_any_text_survives_the_written_config(path, name):
    source = {"path": path, "columns": {"cart_id": name, "title": None}, "exclude": {name: path}}
    settings = {"events": source, "window_days": 30, "ignore_id_case": True}
    assert yaml.safe_load(commented_yaml(settings, InputConfig)) == settings


def test_the_config_and_summary_import_no_engine():
    script = (
        "import sys, pipelines.inputs.config, pipelines.inputs.summary;"
        "sys.exit(bool({'pyspark', 'polars', 'duckdb'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
