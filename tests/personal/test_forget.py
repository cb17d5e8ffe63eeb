import json
import shutil

import polars as pl
import pytest
from deltalake import DeltaTable

from pipelines.errors import DataError
from pipelines.personal.table import PERSONAL
from tests.personal.conftest import ANN, BOB, LISTS, holding, rank

FORMATS = ("parquet", "csv", "jsonl", "xlsx")


def test_no_byte_of_the_warehouse_holds_a_forgotten_customer(ranked):
    root = ranked.folder / "warehouse"
    rank(ranked)
    for _ in range(2):  # another writer, which would record statistics, and a checkpoint
        rows = ranked.warehouse.read(PERSONAL, part=["0"])
        rows.write_delta(root / "personal", mode="append")
    DeltaTable(root / "personal").create_checkpoint()
    for format in FORMATS:
        ranked.say("export", "--guests", "--out", root / f"out/guests.{format}")
    (root / "personal/ab").mkdir(exist_ok=True)
    left_by_kills = {"personal/ab/part-1.parquet", "personal/ab/.part-2.1", "out/.guests.csv.1"}
    for name in left_by_kills:
        (root / name).write_text(BOB)
    before = holding(root, BOB)
    assert before >= {f"out/guests.{x}" for x in FORMATS} | left_by_kills and len(before) == 11

    said = ranked.say("forget", f" {BOB} ", "never-seen")
    assert "2 customers, of whom 1 had" in said and BOB not in said
    assert holding(root, BOB) == holding(root, "never-seen") == set()
    assert holding(root, ANN) >= {f"out/guests.{x}" for x in FORMATS}
    assert set(ranked.warehouse.read(PERSONAL)["customer_id"]) == {ANN, None}


def test_a_run_that_was_under_way_cannot_bring_a_customer_back(store):
    store.say("forget", BOB, "17850.0")
    rank(store, LISTS | {"17850": ["bun"]})
    assert set(store.warehouse.read(PERSONAL)["customer_id"]) == {ANN, None}
    assert not holding(store.folder, BOB)


def test_a_run_replaces_every_part(ranked):
    rank(ranked, {None: ["bun"]})
    assert ranked.warehouse.read(PERSONAL)["customer_id"].to_list() == [None]


def test_a_damaged_list_stops_a_run(store):
    store.warehouse.root.write("forgotten.json", "")
    with pytest.raises(DataError, match=r"forgotten\.json is damaged"):
        rank(store)


def test_two_warehouses_hash_one_id_differently(store, gotogether):
    copy = shutil.copytree(store.folder / "warehouse", store.folder / "copy")
    digests = []
    for root in (copy, store.folder / "warehouse"):
        gotogether("forget", BOB, "--warehouse", root)
        digests += json.loads((root / "forgotten.json").read_text())["digests"]
    assert len(set(digests)) == 2


def test_it_rewrites_only_exports_of_guests_in_the_warehouse(ranked):
    inside, outside = ranked.folder / "warehouse/all.parquet", ranked.folder / "guests.csv"
    for file in (inside, outside):
        ranked.say("export", "--guests", "--out", file)
    ranked.say("export", "--out", inside)
    assert "outside the warehouse are unchanged" in ranked.say("forget", BOB)
    assert "customer_id" not in pl.read_parquet_schema(inside) and BOB in outside.read_text()


def test_a_mistyped_warehouse_or_a_blank_id_is_an_error(store, gotogether):
    assert gotogether("forget", BOB, "--warehouse", store.folder / "typo").code == 2
    assert store.command("forget", "").code == 2
