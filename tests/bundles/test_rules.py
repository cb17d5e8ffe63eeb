import json
from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.bundles.changes import changes
from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Block, Rule, Rules
from pipelines.bundles.selection import judge, shown
from pipelines.tables import PRODUCTS, RESERVES

TODAY, DAY = date(2030, 6, 15), timedelta(days=1)
CATALOG = {  # category, type, brand, parent, price, fits
    "phone": ("tech", "phone", "Acme", "PHONE", 100, "A1"),
    "phone-xl": ("tech", "phone", "Acme", "PHONE", 100, "A2"),
    "lamp": ("home", "lamp", "Glow", None, 100, None),
    "case-red": ("tech", "case", "Acme", "CASE", 10, "A2"),
    "case-blue": ("tech", "case", "Acme", "CASE", 10, "a1 | A3"),
    "case-plain": ("tech", "case", "Zed", None, 10, " "),
    "cable": ("tech", "cable", "Zed", None, 10, None),
    "stand": ("tech", "stand", "Acme", None, 10, None),
    "tv": ("tech", "tv", "Zed", None, 900, None),
}
COLUMNS = ["product_id", "category", "product_type", "brand", "parent_id"]
DRIVERS = ["phone", "phone-xl", "lamp"]
OFFERED = ["case-red", "case-plain", "case-blue", "cable", "stand"]
products = PRODUCTS.conform(
    pl.DataFrame(
        [
            (id, *facts, parent, parent or id, price, True, fits and json.dumps({"fits": fits}))
            for id, (*facts, parent, price, fits) in CATALOG.items()
        ],
        [*COLUMNS, "family", "price", "available", "attributes"],
        orient="row",
    )
)
reserves = RESERVES.conform(
    pl.DataFrame(
        {"driver_id": driver, "product_id": id, "score": 1 / place, "origin": "type"}
        for driver in DRIVERS
        for place, id in enumerate(OFFERED, 1)
    )
)


def offers(*sheet, blocks=(), day=TODAY):
    rules = Rules(sheet=[Rule(row=row, **rule) for row, rule in enumerate(sheet, 2)], blocks=blocks)
    return judge(reserves, products, rules, BundleConfig(size=2), day)


def bundle(*sheet, driver="phone", **options):
    return shown(offers(*sheet, **options)).filter(driver_id=driver)["product_id"].to_list()


def block(**fields):
    return {"action": "block", **fields}


def pin(product_id, **fields):
    return {"action": "pin", "driver_id": "phone", "product_id": product_id, **fields}


def match(**fields):
    return {"action": "match", "attribute": "fits", **fields}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (block(product_id="stand"), ["case-red", "cable"]),
        (block(product_id="case-red"), ["case-plain", "cable"]),
        (block(brand="ZED"), ["case-red", "stand"]),
        (block(product_type="case"), ["cable", "stand"]),
        (block(brand="Zed", product_type="case"), ["case-red", "cable"]),
        (block(driver_id="phone"), []),
    ],
)
def test_a_block_drops_what_matches_all_its_cells_and_the_slot_is_refilled(rule, expected):
    assert bundle(rule) == expected


def test_a_parent_id_stands_for_its_variants_on_either_side():
    judged = offers(block(driver_id="PHONE", product_id="CASE")).filter(verdict="rule")
    assert set(judged.select("driver_id", "product_id").rows()) == {
        (driver, case) for driver in ("phone", "phone-xl") for case in ("case-red", "case-blue")
    }


@pytest.mark.parametrize("scope", [{"driver_id": "lamp"}, {"category": "Home"}])
def test_a_driver_or_its_category_limits_a_rule(scope):
    rule = block(product_id="cable", **scope)
    assert bundle(rule, driver="lamp") == ["case-red", "stand"]
    assert bundle(rule, driver="phone") == ["case-red", "cable"]


@pytest.mark.parametrize(("days", "applies"), [(-1, False), (0, True), (1, True), (2, False)])
def test_both_dates_are_included(days, applies):
    dates, day = {"start": TODAY, "end": TODAY + DAY}, TODAY + days * DAY
    assert ("cable" not in bundle(block(product_id="cable", **dates), day=day)) == applies
    assert ("stand" in bundle(pin("stand", **dates), day=day)) == applies


def test_pins_lead_in_sheet_order_even_if_unscored_or_dear():
    judged = shown(offers(pin("tv"), pin("stand"))).filter(driver_id="phone")
    assert judged.select("product_id", "source").rows() == [("tv", "pinned"), ("stand", "pinned")]


def test_a_pin_shuts_out_its_substitutes_for_its_driver_only():
    assert bundle(pin("case-blue")) == ["case-blue", "cable"]
    assert bundle(pin("case-blue"), driver="phone-xl") == ["case-red", "cable"]


def test_a_block_beats_a_pin():
    recall = Block(product_id="case-red", variants=["CASE"], day=TODAY)
    assert bundle(pin("stand"), block(product_id="stand")) == ["case-red", "cable"]
    assert bundle(pin("case-blue"), blocks=[recall]) == ["case-plain", "cable"]


def test_a_match_needs_one_value_in_common():
    rule = match(product_type="case")
    assert bundle(rule) == ["case-blue", "cable"]
    assert bundle(rule, driver="phone-xl") == ["case-red", "cable"]
    assert bundle(rule, driver="lamp") == ["cable", "stand"]


def test_a_match_without_a_type_passes_products_without_a_value():
    assert bundle(match()) == ["case-plain", "cable"]


def test_a_match_can_compare_brands():
    assert bundle(match(attribute="brand")) == ["case-red", "stand"]


def test_the_topmost_rule_that_applies_is_named():
    judged = offers(block(brand="Acme"), block(product_id="cable", note="why"), block(brand="Zed"))
    rule = judged.filter(driver_id="phone", product_id="cable")["rule"].item()
    assert rule == "the block rule in row 3 (why)"


block_cells = st.fixed_dictionaries(
    {},
    optional={
        "driver_id": st.sampled_from([*DRIVERS, "PHONE"]),
        "product_id": st.sampled_from([*OFFERED, "CASE", "tv"]),
        "brand": st.sampled_from(["Acme", "Zed"]),
        "product_type": st.sampled_from(["case", "cable"]),
        "category": st.sampled_from(["tech", "home"]),
    },
).filter(bool)


def is_hit(cells, driver, product):
    category, _, _, driver_parent, *_ = CATALOG[driver]
    _, product_type, brand, parent, *_ = CATALOG[product]
    facts = {
        "driver_id": (driver, driver_parent),
        "product_id": (product, parent),
        "brand": (brand,),
        "product_type": (product_type,),
        "category": (category,),
    }
    return all(value in facts[column] for column, value in cells.items())


@given(st.lists(block_cells, max_size=4), st.sampled_from([*OFFERED, "tv"]))
def test_blocks_forbid_exactly_what_a_row_by_row_reading_does(rows, pinned):
    judged = offers(pin(pinned), *(block(**cells) for cells in rows))
    for driver, product, verdict in judged.select("driver_id", "product_id", "verdict").rows():
        assert (verdict == "rule") == any(is_hit(cells, driver, product) for cells in rows)


def test_changes_tell_swaps_from_reorderings_and_skip_the_rest():
    before = shown(offers())
    after = shown(offers(pin("cable"), block(driver_id="lamp", product_id="cable")))
    assert changes(before, after).rows() == [("lamp", ["cable"], ["stand"]), ("phone", [], [])]
