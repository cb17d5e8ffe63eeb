from datetime import date
from itertools import combinations

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Rules
from pipelines.bundles.selection import judge, shown
from pipelines.gates.bundles import check_bundles
from pipelines.tables import PRODUCTS, RESERVES

IDS = list("abcdefgh")
PRODUCT = st.fixed_dictionaries(
    {
        "product_type": st.sampled_from([None, None, *"uvwxyz"]),
        "family": st.sampled_from("123456789"),
        "price": st.sampled_from([None, 1.0, 5.0, 5.5]),
        "available": st.sampled_from([True, True, True, False]),
        "withheld": st.sampled_from([None, None, None, "free"]),
        "restricted": st.sampled_from([None, None, None, "tobacco", "alcohol"]),
        "substitutes": st.lists(st.sampled_from(IDS), max_size=1),
    }
)
CATALOG = st.lists(PRODUCT, min_size=8, max_size=8).map(
    lambda rows: dict(zip(IDS, rows, strict=True))
)
SCORES = st.dictionaries(
    st.tuples(st.sampled_from("ab"), st.sampled_from(IDS)), st.integers(-2, 3), min_size=1
)


def select(catalog, scores, **settings):
    rows = [row | {"product_id": id, "category": "c"} for id, row in catalog.items()]
    products = PRODUCTS.conform(pl.DataFrame(rows))
    offers = [
        {"driver_id": d, "product_id": p, "score": s, "origin": "type"}
        for (d, p), s in scores.items()
    ]
    reserves = RESERVES.conform(pl.DataFrame(offers))
    return judge(reserves, products, Rules(), BundleConfig(**settings), date(2030, 1, 1)), products


def stand_in(catalog, first, second):
    a, b = catalog[first], catalog[second]
    same_type = a["product_type"] is not None and a["product_type"] == b["product_type"]
    return (
        same_type
        or a["family"] == b["family"]
        or second in a["substitutes"]
        or first in b["substitutes"]
    )


@given(CATALOG, SCORES, st.sampled_from([None, 1]))
def test_selection_is_the_plain_greedy_choice(catalog, scores, floor):
    expected = []
    for driver in "ab":
        bundle = [driver]
        for _, product in sorted(
            (-s, p) for (d, p), s in scores.items() if d == driver and s > (floor or -9)
        ):
            prices = catalog[product]["price"], catalog[driver]["price"]
            affordable = None in prices or prices[0] <= 5 * prices[1]
            distinct = not any(
                stand_in(catalog, x, y) for x, y in combinations([*bundle, product], 2)
            )
            facts = catalog[product]
            offered = facts["available"] and not facts["withheld"]
            suitable = facts["restricted"] in (None, catalog[driver]["restricted"])
            if len(bundle) <= 3 and affordable and distinct and offered and suitable:
                bundle.append(product)
        expected += [(driver, rank, product) for rank, product in enumerate(bundle) if rank]
    offers, products = select(catalog, scores, size=3, min_score=floor)
    assert shown(offers).select("driver_id", "rank", "product_id").rows() == expected
    assert offers["verdict"].null_count() == 0
    assert not check_bundles(shown(offers), products, ["c"], BundleConfig(size=3)).failures


def test_what_is_selected_passes_the_gate_and_the_rest_says_why():
    plain = {"price": 1.0, "available": True, "substitutes": []}
    catalog = {id: plain | {"product_type": id, "family": id} for id in IDS}
    catalog["b"]["family"], catalog["c"]["price"], catalog["d"]["available"] = "a", 9.0, False
    catalog["f"]["product_type"] = "e"
    offers, products = select(catalog, {("a", id): 9 - i for i, id in enumerate(IDS[1:])}, size=2)
    verdicts = ["substitute", "price", "unavailable", "shown", "duplicate", "shown", "outranked"]
    assert offers["verdict"].to_list() == verdicts
    assert offers.filter(product_id="f")["rival_id"].item() == "e"
    assert not check_bundles(shown(offers), products, ["c"], BundleConfig()).failures
