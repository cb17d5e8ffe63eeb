import io
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import seal
from pipelines.ranking.methods import METHODS
from pipelines.tables import RUN_TABLES
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Tracker

HOLDOUT = "--set=evaluation.first_day=2025-11-01"


@pytest.fixture(scope="module")
def evaluated(gotogether, new_shop, tmp_path_factory):
    """A shop whose prices come from its events, evaluated as run `a`; and what that printed."""
    shop = new_shop(tmp_path_factory.mktemp("evaluated"))
    shop.events = shop.events.join(shop.catalog.select("product_id", "price"), "product_id")
    shop.catalog = shop.catalog.drop("price")
    result = gotogether("evaluate", *shop.flags(), HOLDOUT, "--run-id=a")
    assert result.code == 0, result.err
    return shop, result.out


def test_the_ladder_is_printed_and_logged_and_nothing_is_published(evaluated):
    shop, printed = evaluated
    warehouse = Warehouse(str(shop.warehouse))
    run = Tracker(warehouse).find("a")
    artifacts = shop.warehouse / "mlartifacts" / run.info.run_id / "artifacts"
    figures = pl.read_csv(io.BytesIO((artifacts / "figures.csv").read_bytes()))
    beyond = dict(
        figures.filter(part="all", metric="beyond_chance").select("method", "value").rows()
    )
    assert list(beyond) == list(METHODS)
    assert all(f"\n{method} " in printed for method in METHODS)
    assert beyond["seal"] > beyond["co_cart"] > beyond["best_sellers"]
    assert (
        run.data.metrics["beyond_chance.low"] < run.data.metrics["beyond_chance"] == beyond["seal"]
    )
    assert {"category.kitchen", "head", "tail", "new"} <= set(figures["part"])
    assert (artifacts / "ladder.png").read_bytes().startswith(b"\x89PNG")
    assert not list(warehouse.publishes())


def test_nothing_after_the_cutoff_reaches_prices_graphs_model_or_scores(
    gotogether, evaluated, new_shop, tmp_path
):
    original, other = evaluated[0], new_shop(tmp_path)
    late = pl.col("event_time") >= datetime(2025, 11, 1, tzinfo=UTC)
    scrambled = original.events.filter(late).with_columns(
        pl.col("product_id").shuffle(0), price=1.0
    )
    other.events = pl.concat([original.events.filter(~late), scrambled, scrambled])
    other.catalog = original.catalog
    assert gotogether("train", *other.flags(), HOLDOUT, "--hold-out", "--run-id=a").code == 0
    assert gotogether("score", "--warehouse", other.warehouse, "--run-id=a").code == 0

    first, second = (Warehouse(str(shop.warehouse)) for shop in (original, other))
    assert first.model("a") == second.model("a") != {}
    for table in RUN_TABLES:
        keys = [
            x
            for x in ("period", "kind", "source_id", "driver_id", "product_id")
            if x in table.schema
        ]
        assert_frame_equal(
            *(x.read(table, run_id=["a"]).sort(keys) for x in (first, second)), check_exact=True
        )


def test_a_worse_model_is_not_promoted_and_compare_says_why(gotogether, evaluated):
    def run(*args):
        return gotogether(*args, "--warehouse", evaluated[0].warehouse)

    assert "Promoted as version 1" in run("promote", "--run-id=a").out
    assert "already" in run("promote", "--run-id=a").out
    assert run("train", "--hold-out", "--run-id=b", "--set=evaluation.methods=[]").code == 0
    spoiled = seal.load(folder := evaluated[0].warehouse / "runs/b/model")
    spoiled.readout.lins[-1].weight.data *= -30
    seal.save(spoiled, folder)
    assert run("evaluate", "--run-id=b").code == 0
    assert "Kept version 1" in run("promote", "--run-id=b").out

    compared = run("compare", "a", "b").out
    assert "evaluation.methods: [" in compared
    assert "beyond noise" in next(
        line for line in compared.splitlines() if line.startswith("  beyond_habit ")
    )
    assert "changed. The most:" in compared
    assert "different data" not in compared

    other_graphs = run("train", "--run-id=c", "--set=graphs.taste_dimensions=0").out
    assert "version 1: it was trained with graphs.taste_dimensions=32, not 0" in other_graphs
    assert "different data" in run("compare", "a", "c").out
    assert "neither model has seen" in run("promote", "--run-id=c").err
    assert "Promoted as version 2" in run("promote", "--run-id=c", "--force").out


def test_inputs_that_changed_after_the_holdout_was_chosen_are_refused(
    gotogether, new_shop, tmp_path
):
    shop, run = (
        new_shop(tmp_path),
        ["--run-id=a", "--set=method=co_cart", "--set=evaluation.methods=[]"],
    )
    assert gotogether("train", *shop.flags(), "--hold-out", *run).code == 0
    shop.events = shop.events.head(-5)
    result = gotogether("evaluate", *shop.flags(), *run)
    assert (result.code, "inputs have changed" in result.err) == (3, True)


def test_events_without_dates_or_a_catalog_are_split_at_random(gotogether, new_shop, tmp_path):
    shop = new_shop(tmp_path)
    lines = shop.events.filter(event_type="add_to_cart").join(shop.catalog, "product_id")
    lines.select("cart_id", "product_id", "title", "price").write_csv(tmp_path / "lines.csv")
    flags = [
        "--events",
        tmp_path / "lines.csv",
        "--warehouse",
        shop.warehouse,
        "--set=evaluation.methods=[best_sellers]",
    ]
    result = gotogether("evaluate", *flags, "--run-id=a")
    assert result.code == 0, result.err
    metrics = Tracker(Warehouse(str(shop.warehouse))).find("a").data.metrics
    assert metrics["seal.links"] > 1000
    assert metrics["beyond_chance.low"] > metrics["ladder.best_sellers.beyond_chance"]
