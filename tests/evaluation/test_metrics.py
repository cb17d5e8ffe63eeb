import numpy as np
import polars as pl
import pytest

from pipelines.evaluation import metrics
from pipelines.evaluation.outcomes import Trial, outcomes
from pipelines.evaluation.slots import Slots
from pipelines.inputs.event_blocks import EventBlocks
from tests.small_shops import catalog_of, to_rows


def test_figures_of_carts_worked_by_hand(spark):
    carts = [(1, [0], 1), (1, [0, 1], 9), (2, [3, 1], 1), (2, [0, 3, 2], 9), (3, [1, 0], 9)]
    rows = [(*row, 2) for row in to_rows(carts)]
    events = spark.createDataFrame(
        rows, "customer long, cart long, item int, time long, position int, kind byte"
    )
    products = catalog_of("abcd").with_columns(scope=None)
    bundles = pl.DataFrame({"driver_id": "0000", "rank": [1, 2], "product_id": ["0001", "0002"]})
    slots = Slots([bundles.with_columns(origin=None)], products, 4).products
    trial = Trial(9, 30.0, np.arange(4), np.zeros(4, int), slots[None])

    sums = outcomes(EventBlocks.of(events, len(rows)), trial)
    drivers = metrics.per_driver(sums, products, 0, slots)
    figures = metrics.summarise({"a": drivers.head(1), "all": drivers})
    # Customer 1 had bought a, so it has two adds, of which customer 2's is followed by d and c.
    # Later lines that precede another: b 1, d 1, c 2, a 1. In customer 2's other cart, only b
    # follows anything, so habit expects b for both of the lines after a.
    assert dict(figures.filter(part="a").select("metric", "value").rows()) == pytest.approx(
        {
            "hits": 50,
            "beyond_chance": 100 * (1 - 2 * 3 / 5) / 2,
            "beyond_habit": 100 * (1 - 2) / 2,
            "hit_rate": 50,
            "recall": 50,
            "ndcg": 100 * (1 / np.log2(3)) / (1 + 1 / np.log2(3)),
            "filled": 100 * 2 / 3,
            "covered": 100,
            "best_seller_share": 0,
        },
        rel=1e-3,
    )
    assert figures.filter(part="all", metric="hits")["value"].item() == pytest.approx(100 / 5)


def test_intervals_hold_the_true_rate_about_as_often_as_they_claim():
    random, views = np.random.default_rng(0), np.full(2000, 10)
    intervals = [metrics.interval(random.binomial(views, 0.2), views) for _ in range(200)]
    assert 0.9 < np.mean([low < 20 < high for _, low, high in intervals]) < 0.99


def test_pairing_finds_a_small_steady_gain():
    hits = np.random.default_rng(0).exponential(10, 1000)
    first = pl.DataFrame({"driver_id": range(1000), "hits": hits, "adds": 100})
    gain, low, _ = metrics.difference(
        first, first.with_columns(pl.col("hits") * 1.01).reverse(), "hits"
    )
    assert 0 < low < gain == pytest.approx(0.1, rel=0.1)
