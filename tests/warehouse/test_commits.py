import polars as pl
import pytest

from pipelines.tables import BUNDLES, PRODUCTS, Table
from pipelines.warehouse.store import Warehouse

ODD = ["it's", "x/y=z%20", "é 日本" * 40, "..", "a\\b\n", "q?#*:", "null", "a, b", "007"]
OLD = Table("bundles", ("category",), pl.Schema({"category": pl.String, "rank": pl.Int32}))


def rows(categories, rank):
    return pl.DataFrame({"category": categories}, {"category": pl.String}).with_columns(rank=rank)


def held(warehouse, version=None):
    return dict(warehouse.read(BUNDLES, version).select("category", "rank").rows())


@pytest.fixture
def stored(tmp_path):
    warehouse = Warehouse(str(tmp_path / "a b%"))
    warehouse.replace(OLD, rows(ODD, 1), "first", category=ODD)
    return warehouse


@pytest.mark.parametrize("name", ODD)
def test_only_the_partition_named_is_replaced(stored, name):
    stored.replace(OLD, rows([name], 2), "second", category=[name])
    assert len(stored.read(BUNDLES)) == len(ODD)
    assert held(stored) == dict.fromkeys(ODD, 1) | {name: 2}
    assert held(stored, version=0) == dict.fromkeys(ODD, 1)


def test_a_commit_without_rows_still_carries_its_note(stored):
    for note in ("emptied", "again"):
        stored.replace(OLD, rows([], 0), note, category=ODD)
    assert held(stored) == {}
    notes = [commit["userMetadata"] for commit in stored.delta(BUNDLES).history()]
    assert notes == ["again", "emptied", "first"]


def test_rows_outside_the_partitions_are_refused(stored):
    with pytest.raises(ValueError, match="outside the partitions"):
        stored.replace(OLD, rows(["a", "b"], 2), category=["a"])


def test_a_table_gains_columns_and_keeps_its_properties(stored):
    stored.replace(BUNDLES, rows(["new"], 2).with_columns(habit_lift=3), category=["new"])
    lifts = dict(stored.read(BUNDLES).select("category", "habit_lift").rows())
    assert lifts == dict.fromkeys(ODD) | {"new": 3}
    assert (
        "400 days" in stored.delta(BUNDLES).metadata().configuration["delta.logRetentionDuration"]
    )


def test_spark_reads_what_was_written(spark, tmp_path):
    warehouse = Warehouse(str(tmp_path))
    warehouse.replace(OLD, rows(ODD, 1), category=ODD)
    warehouse.replace(BUNDLES, rows(ODD[:1], 2), category=ODD[:1])
    found = spark.read.load(warehouse.path(BUNDLES), "delta").collect()
    assert {row.category: row.rank for row in found} == held(warehouse)
    warehouse.replace(PRODUCTS, pl.DataFrame({"run_id": ["r"], "fits": [["a"]]}), run_id=["r"])
    assert spark.read.load(warehouse.path(PRODUCTS), "delta").first().fits == ["a"]
