"""The Python API, on one shop in which everything that could spoil its bundles is planted."""

import logging
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import gotogether
from pipelines.tables import GRAPHS
from pipelines.warehouse.store import Warehouse

END, RING = datetime(2026, 6, 15), 40
ODD = ("OLD", "XMAS", "DUD", "SACHET", "RUSH", "BANANA", "JUNK", "BEER", "NEW")


def hard_shop():
    """Product i goes with the next four. Their two categories alternate."""
    random, rows = np.random.default_rng(0), []

    def cart(ids, days=(0, 364), customer=None, quantity=1, time=None):
        time = time or END - timedelta(int(random.integers(days[0], days[1] + 1)))
        customer, number = customer or f"c{random.integers(2500)}", len(rows)
        rows.extend((f"o{number}", customer, time, quantity, id) for id in ids)
        return customer, time

    def basket():
        first, chances = random.integers(RING), (1, 0.4, 0.35, 0.3, 0.25)
        ids = [f"P{(first + k) % RING:02}" for k, p in enumerate(chances) if random.random() < p]
        return ids + ["BANANA"] * (random.random() < 0.25) + ["RUSH"]

    for _ in range(6000):
        cart(basket())
    for _ in range(1200):
        cart(basket(), customer="till-7")
    for n in range(120):
        cart(["P00", "OLD"], (272, 364))
        cart(["P04", "XMAS"], (173, 200))
        cart(["P08", "P28"], (300, 306))
        cart(["P12", "SACHET"])
        cart(["P16", "BEER"])
        cart(["P20", "JUNK"], (0, 2), f"fresh{n}")
        customer, time = cart(["P24", "DUD"], (6, 364))
        cart(["DUD"], customer=customer, quantity=-1, time=time + timedelta(5))
    trade = [f"T{i:03}" for i in range(300)]
    for _ in range(20):
        cart(random.permutation(trade)[:150])
    ids = [*(f"P{i:02}" for i in range(RING)), *ODD, *trade]
    catalog = pl.DataFrame({"product_id": ids, "product_type": ids}).with_columns(
        title=pl.col("product_id").replace({"BEER": "Lager Beer", "RUSH": "Rush my order"}),
        price=pl.when(product_id="SACHET").then(0).otherwise(20),
        category=pl.Series(["even", "odd"] * (RING // 2) + ["odd"] * len(ODD) + ["trade"] * 300),
    )
    names = ["cart_id", "customer_id", "event_time", "quantity", "product_id"]
    return pl.DataFrame(rows, names, orient="row"), catalog


@pytest.fixture(scope="module")
def shop(spark, tmp_path_factory):
    """From a pandas and a polars frame: the warehouse, the result and the log."""
    (events, catalog), folder, lines = hard_shop(), tmp_path_factory.mktemp("api"), []
    handler, log = logging.Handler(), logging.getLogger("gotogether")
    handler.emit = lambda record: lines.append(record.getMessage())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    built = gotogether.build(events.to_pandas(), catalog, folder, run_id="a")
    log.removeHandler(handler)
    log.setLevel(logging.NOTSET)
    return folder, built, "\n".join(lines)


def test_bundles_hold_the_true_partners_from_either_category_and_nothing_planted(shop):
    bundles = shop[1].bundles.filter(pl.col("driver_id").str.starts_with("P"))
    assert len(bundles) == 4 * RING
    assert not set(bundles["product_id"]) & set(ODD)
    apart = (
        bundles["driver_id"].str.slice(1).cast(int) - bundles["product_id"].str.slice(1).cast(int)
    ) % RING
    assert set(apart) <= {1, 2, 3, 4, RING - 1, RING - 2, RING - 3, RING - 4}
    assert (apart % 2 == 1).sum() >= 2 * RING
    assert (shop[1].bundles["score"] > 0).all()


def test_wholesale_orders_leave_an_unrelated_best_sellers_lift_near_one(shop):
    rows = Warehouse(str(shop[0])).read(GRAPHS, period=["current"], kind=["co_cart"])
    share = rows.filter(source_id="BANANA")["share"].item()
    edges = rows.filter(pl.col("source_id").str.starts_with("P")).explode("target_ids", "weights")
    lifts = edges.filter(target_ids="BANANA").select(pl.col("weights") / pl.col("after") / share)
    assert "observed" not in shop[1].bundles.filter(category="trade")["source"]
    assert 0.7 < lifts.to_series().median() < 1.3


@pytest.mark.parametrize(
    "said",
    [
        "1,200 as anonymous",
        "new accounts, in the week to 2026-06-15, that bought P20 [P20], JUNK [JUNK]",
        "Rush my order [RUSH]",
        "[SACHET]",
        "[DUD]",
        "[OLD]",
        "1 restricted as alcohol",
    ],
)
def test_the_summary_says_what_was_left_out(shop, said):
    assert said in shop[2]


def test_a_shuffled_spark_frame_gives_the_same_bundles_and_leaves_the_session_as_it_was(
    shop, spark, tmp_path, capsys
):
    events, catalog = hard_shop()
    shuffled = spark.createDataFrame(events.sample(fraction=1, shuffle=True, seed=1).to_arrow())
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    before = spark.conf.getAll
    try:
        built = gotogether.build(shuffled.repartition(3), catalog.reverse(), tmp_path, run_id="a")
        assert spark.conf.getAll == before
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert_frame_equal(built.bundles, shop[1].bundles, check_exact=True)
    assert capsys.readouterr().out == ""
    first = built.bundles.filter(driver_id="P00")["product_id"].to_list()
    assert [x.product_id for x in gotogether.Reader.from_warehouse(tmp_path).bundle("P00")] == first


def test_evaluate_returns_figures_under_dotted_settings(spark, tmp_path):
    settings = {"method": "padded", "evaluation.methods": ["best_sellers"]}
    result = gotogether.evaluate(*hard_shop(), tmp_path, settings=settings, categories=["even"])
    figures = result.figures.filter(part="all", metric="beyond_habit")
    assert figures["method"].to_list() == ["best_sellers", "padded"]
    assert figures["low"][1] > figures["high"][0]


@pytest.mark.spark
def test_mistakes_are_named(tmp_path):
    with pytest.raises(gotogether.UsageError, match=r"Did you mean bundles\.size"):
        gotogether.build(warehouse=tmp_path, settings={"bundles.sise": 3})
    with pytest.raises(gotogether.UsageError, match="events takes a path, or a Spark"):
        gotogether.build([1, 2], warehouse=tmp_path)
    with pytest.raises(TypeError, match="'seed'"):
        gotogether.build(warehouse=tmp_path, seed=1)
