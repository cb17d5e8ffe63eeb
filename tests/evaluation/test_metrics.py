import numpy as np
import polars as pl
import pytest

from pipelines.evaluation import metrics
from pipelines.evaluation.outcomes import outcomes
from pipelines.graphs.nodes import Nodes
from pipelines.inputs.event_blocks import EventBlocks


def test_figures_of_carts_worked_by_hand(spark):
    carts = [
        (1, 1, [0]),
        (1, 9, [0, 1]),
        (2, 9, [0, 3, 2]),
        (3, 9, [1, 0]),
    ]  # customer, time, items
    rows = [
        (who, i + 1, item, time, at, 2)
        for i, (who, time, items) in enumerate(carts)
        for at, item in enumerate(items)
    ]
    events = spark.createDataFrame(
        rows, "customer long, cart long, item int, time long, position int, kind byte"
    )
    ids = list("abcd")
    products = pl.DataFrame({"product_id": ids, "product_type": ids, "category": "c", "graph": "c"})
    nodes = Nodes(*(np.array(x, np.int32) for x in ([0] * 4, range(4), range(4))))
    bundles = pl.DataFrame({"driver_id": ["a", "a"], "rank": [1, 2], "product_id": ["b", "c"]})
    slots = metrics.slots_by_driver(bundles, products, 4)

    drivers = metrics.per_driver(
        outcomes(EventBlocks.of(events, len(rows)), 9, nodes, {"m": slots}, 30), products, 0, slots
    )
    figures = metrics.summarise(metrics.parts_of(drivers))
    # Only `a` has a history. Customer 1 had bought it, so it has two views, of which one is
    # followed by d and c. Lines that precede another: b 1, d 1, c 2, a 1.
    assert dict(figures.filter(part="tail").select("metric", "value").rows()) == pytest.approx(
        {
            "hits": 50,
            "beyond_chance": 100 * (1 - 2 * 3 / 5) / 2,
            "hit_rate": 50,
            "recall": 50,
            "ndcg": 100 * (1 / np.log2(3)) / (1 + 1 / np.log2(3)),
            "filled": 100 * 2 / 3,
            "covered": 100,
            "best_seller_share": 0,
        }
    )
    assert figures.filter(part="all", metric="hits")["value"].item() == pytest.approx(100 / 6)


def test_intervals_hold_the_true_rate_about_as_often_as_they_claim():
    random, views = np.random.default_rng(0), np.full(2000, 10)
    intervals = [metrics.interval(random.binomial(views, 0.2), views) for _ in range(200)]
    assert 0.9 < np.mean([low < 20 < high for _, low, high in intervals]) < 0.99


def test_pairing_finds_a_small_steady_gain():
    hits = np.random.default_rng(0).exponential(10, 1000)
    first = pl.DataFrame({"driver_id": range(1000), "hits": hits, "views": 100})
    gain, low, _ = metrics.difference(
        first, first.with_columns(pl.col("hits") * 1.01).reverse(), "hits"
    )
    assert 0 < low < gain == pytest.approx(0.1, rel=0.1)
