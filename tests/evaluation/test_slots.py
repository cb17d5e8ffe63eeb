import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from pipelines.evaluation.slots import Slots, regrouped
from tests.small_shops import catalog_of


def test_origins_and_types_are_counted_over_the_drivers_asked_for():
    rows = [
        ("0000", 1, "0001", "co_cart"),
        ("0000", 2, "0003", "type"),
        ("0003", 1, "0002", "type"),
    ]
    bundles = pl.DataFrame(rows, ["driver_id", "rank", "product_id", "origin"], orient="row")
    slots = Slots([bundles[:2], bundles[2:]], catalog_of("abbcd"), 2)
    assert slots.products.tolist() == [[1, 3], [-1, -1], [-1, -1], [2, -1], [-1, -1]]
    assert slots.describe(np.array([0, 1])) == {
        "origin.co_cart": 50,
        "origin.type": 50,
        "type_diversity": 50,
    }
    assert slots.describe(np.array([3])) == {"origin.type": 100, "type_diversity": 25}


@given(st.lists(st.lists(st.integers(1, 5), min_size=1), max_size=5), st.integers(1, 30))
def test_regrouping_keeps_every_row_and_splits_no_driver(sizes, rows):
    ids = [
        [f"{part} {driver}" for driver, size in enumerate(own) for _ in range(size)]
        for part, own in enumerate(sizes)
    ]
    parts = regrouped((pl.DataFrame({"driver_id": own}) for own in ids), rows)
    found = [part["driver_id"].to_list() for part in parts]
    assert sorted(x for own in found for x in own) == sorted(x for own in ids for x in own)
    assert sum(len(set(own)) for own in found) == sum(map(len, sizes))
