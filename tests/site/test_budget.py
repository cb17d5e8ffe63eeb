from datetime import date
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Rule, Rules
from pipelines.bundles.selection import judge
from pipelines.errors import UsageError
from pipelines.site.reader import Reader
from pipelines.site.snapshot import Snapshot, Terms, allowed
from pipelines.tables import PRODUCTS, RESERVES

IDS = "abcdefghi"
PRODUCT = st.fixed_dictionaries(
    {
        "score": st.integers(1, 12),
        "cents": st.none() | st.integers(0, 9).map(lambda x: 10 * x),
        "product_type": st.sampled_from("tuvwx"),
        "family": st.none() | st.sampled_from("fg"),
    }
)


def reader_of(offered, size, pins=()):
    rows = [
        {"product_id": id, "price": None if x["cents"] is None else x["cents"] / 100} | x
        for id, x in offered.items()
    ]
    products = pl.DataFrame([*rows, {"product_id": "z"}]).with_columns(available=True)
    reserves = products[:-1].with_columns(driver_id=pl.lit("z"), origin=pl.lit("type"))
    rules = Rules(sheet=[Rule(row=2, action="pin", driver_id="z", product_id=x) for x in pins])
    products, config = PRODUCTS.conform(products), BundleConfig(size=size)
    offers = judge(RESERVES.conform(reserves), products, rules, config, date.today())
    return Reader(Snapshot(allowed(offers), products.with_columns(slots=size), Terms(), {}))


def priced(**offers):
    return {id: {"score": a, "cents": b, "product_type": id} for id, (a, b) in offers.items()}


def ids(offers):
    return "".join(offer.product_id for offer in offers)


@given(
    st.lists(PRODUCT, min_size=len(IDS), max_size=len(IDS)),
    st.integers(1, 5),
    st.integers(0, 20).map(lambda x: 10 * x),
    st.sets(st.sampled_from(IDS), max_size=2),
)
def test_no_bundle_within_the_budget_scores_higher(products, size, cents, exclude):
    offered = dict(zip(IDS, products, strict=True))

    def fits(bundle):
        rows = [offered[id] for id in bundle]
        families = [row["family"] for row in rows if row["family"]]
        return (
            not exclude & set(bundle)
            and len({row["product_type"] for row in rows}) == len(rows) <= size
            and len(set(families)) == len(families)
            and all(row["cents"] is not None for row in rows)
            and sum(row["cents"] for row in rows) <= cents
        )

    bundles = (x for count in range(size + 1) for x in combinations(IDS, count) if fits(x))
    found = reader_of(offered, size).bundle("z", exclude, cents / 100)
    assert fits(ids(found))
    assert sum(x.score for x in found) == max(
        sum(offered[id]["score"] for id in x) for x in bundles
    )
    assert [x.score for x in found] == sorted((x.score for x in found), reverse=True)


def test_two_cheap_products_beat_the_best_one_and_cents_add_up_exactly():
    reader = reader_of(priced(a=(5, 30), b=(4, 10), c=(3, 20)), size=2)
    assert ids(reader.bundle("z", budget=0.3)) == "bc"
    assert ids(reader.bundle("z", budget=float("inf"))) == ids(reader.bundle("z")) == "ab"
    assert reader.bundle("z", budget=0) == []


def test_a_pin_stays_while_it_fits():
    reader = reader_of(priced(a=(5, 10), b=(4, 10), c=(1, 20)), size=2, pins="c")
    assert [ids(reader.bundle("z", budget=x)) for x in (0.1, 0.2, 0.3)] == ["a", "c", "ca"]


@pytest.mark.parametrize("budget", [-1, float("nan")])
def test_a_budget_is_an_amount(budget):
    with pytest.raises(UsageError, match="0 or more"):
        reader_of(priced(a=(1, 1)), size=1).bundle("z", budget=budget)
