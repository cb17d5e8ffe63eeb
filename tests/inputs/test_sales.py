from collections import Counter

import numpy as np
import polars as pl

from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.sales import summarise_sales
from pipelines.spark.arrow import to_spark


def commonest(values):
    counts = Counter(x for x in values if x)
    return min(counts, key=lambda x: (-counts[x], x), default=None)


def test_each_fact_of_a_product_is_its_commonest_and_the_lowest_on_a_tie(spark):
    random = np.random.default_rng(0)
    choices = {
        "product_id": [str(id) for id in range(80)],
        "title": ["a", "b", "c", None],
        "brand": ["x", "y", None, None],
        "price": [0.0, 0.99, 1.5, None],
    }
    rows = pl.DataFrame(
        {name: [x[i] for i in random.integers(len(x), size=400)] for name, x in choices.items()}
    ).with_columns(kind=EventKind.PURCHASE.value, reason=pl.lit(None, pl.Int32))
    found = summarise_sales(to_spark(spark, rows), max_length=10)
    assert len(found) == rows["product_id"].n_unique()
    for product in found.to_dicts():
        own = rows.filter(product_id=product["product_id"])
        assert (product["rows"], product["unpaid"]) == (len(own), (own["price"] == 0).sum())
        for name in ("title", "brand", "price"):
            assert product[name] == commonest(own[name])
