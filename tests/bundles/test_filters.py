from datetime import date

import numpy as np
import polars as pl
import pytest

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.empty import why_empty
from pipelines.bundles.filters import Filters
from pipelines.bundles.rules.model import Rule, Rules
from pipelines.bundles.selection import judge
from pipelines.bundles.wording import evidence, verdict
from pipelines.tables import PRODUCTS, RESERVES

PIN = Rule(row=2, action="pin", driver_id="d", product_id="p")


def catalog(driver=None, product=None):
    plain = {"available": True, "graph": "c", "category": "c", "price": 1.0, "carts": 9}
    rows = [
        plain | {"product_id": "d"} | (driver or {}),
        plain | {"product_id": "p"} | (product or {}),
    ]
    return PRODUCTS.conform(pl.DataFrame(rows))


def judged(products=None, sheet=(), config=None, **offer):
    pair = {"driver_id": "d", "product_id": "p", "score": 1, "origin": "co_cart"} | offer
    products = catalog() if products is None else products
    reserves, rules = RESERVES.conform(pl.DataFrame([pair])), Rules(sheet=sheet)
    return judge(reserves, products, rules, config or BundleConfig(), date(2030, 1, 1))


@pytest.mark.parametrize(
    ("driver", "product", "words", "pinned"),
    [
        ({}, {"withheld": "out_of_season"}, "withheld as out of season", "shown"),
        ({}, {"restricted": "tobacco"}, "restricted as tobacco", "shown"),
        ({"restricted": "alcohol"}, {"restricted": "tobacco"}, "restricted as tobacco", "shown"),
        ({"restricted": "tobacco"}, {"restricted": "tobacco"}, "shown at rank 1", "shown"),
        ({"restricted": "tobacco", "withheld": "free"}, {}, "shown at rank 1", "shown"),
        ({"fits": ["iphone//7/"]}, {"fits": ["iphone//8/"]}, "names other models", "shown"),
        ({}, {"price": 5.5}, "price filter", "shown"),
        ({}, {"graph": "other"}, "shown at rank 1", "shown"),
        ({}, {"available": False}, "unavailable", "unavailable"),
        ({"family": "f"}, {"family": "f"}, "substitute filter", "substitute"),
    ],
)
def test_each_filter_has_its_words_and_a_pin_passes_most(driver, product, words, pinned):
    products = catalog(driver, product)
    assert words in verdict(judged(products).row(0, named=True), str)
    assert judged(products, [PIN])["verdict"].item() == pinned
    allowed = Filters(products, BundleConfig()).allows(np.array([0]), np.array([1]))
    assert allowed.tolist() == [words.startswith("shown")]


def test_within_category_keeps_other_categories_out():
    offers = judged(catalog({}, {"graph": "other"}), config=BundleConfig(within_category=True))
    assert offers["verdict"].item() == "other_category"


def test_a_slot_that_adds_nothing_stays_empty():
    assert [judged(score=x)["rank"].item() for x in (-1.0, 0.0, 1e-9)] == [None, None, 1]


@pytest.mark.parametrize(
    ("carts", "customers", "lift", "words"),
    [
        (2, 2, 0.8, "predicted: seen in 2 carts of 2 customers, which does not rule out chance"),
        (90, 2, 9000, "predicted: seen in 90 carts of 2 customers"),
        (5, 5, 4, "predicted: seen"),
        (300, 300, 1.1, "predicted: seen"),
        (900, 900, 0.3, "predicted: seen"),
        (3, 3, 200, "together in 3 carts of 3 customers, 200.0 times chance"),
        (60, 40, 3, "together in 60 carts of 40 customers, 3.0 times chance"),
    ],
)
def test_observed_takes_several_customers_and_more_than_chance(carts, customers, lift, words):
    offer = judged(carts=carts, customers=customers, lift=lift).row(0, named=True)
    assert evidence(offer, str).startswith(words)


def test_evidence_gives_habit_and_dates_and_only_a_brand_that_exists():
    offer = judged(origin="brand", lift=2).row(0, named=True) | {"habit_lift": 1.5}
    assert evidence(offer, str, {"brand": None}, "2030-01-01 to 2030-02-01") == (
        "predicted: goes with others of this type, 2.0 times chance, 1.5 times what the same "
        "customers' other carts predict (2030-01-01 to 2030-02-01)"
    )
    assert "this brand" in evidence(offer, str, {"brand": "Acme"})
    for origin in ("similar", "two_hop", "article", "titles", "taste", "best_seller"):
        assert evidence(offer | {"origin": origin}, str).startswith("predicted: ")


@pytest.mark.parametrize(
    ("driver", "product", "reason"),
    [
        ({}, {"graph": "other"}, "it is the only product in its category"),
        ({}, {"available": False}, "nothing else in its category can be offered"),
        ({"product_type": "t"}, {"product_type": "t"}, "everything on offer in its category is of"),
        ({"withheld": "free"}, {"price": 6.0}, "everything in its category costs too much"),
        ({}, {"price": 6.0}, "everything in its category costs too much"),
        ({"carts": 0}, {"carts": 0}, "nothing in its category has sold"),
        ({"carts": 0}, {}, "it has not sold"),
        ({}, {}, "too few customers"),
    ],
)
def test_a_driver_without_candidates_is_told_the_cause(driver, product, reason):
    products, config = catalog(driver, product), BundleConfig(within_category=True)
    found = why_empty(pl.Series(["d"]), judged().clear(), products, config)
    assert found["reason"].item().startswith(reason)


def test_a_driver_whose_candidates_were_dropped_is_told_by_what():
    def reasons(offers):
        return why_empty(pl.Series(["d"]), offers, catalog(), BundleConfig())["reason"].to_list()

    assert reasons(judged()) == []
    assert "bundles.min_score" in reasons(judged(score=0))[0]
