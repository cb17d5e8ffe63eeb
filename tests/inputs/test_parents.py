import polars as pl
import pytest

from pipelines.inputs.catalog import build_catalog
from pipelines.inputs.config import InputConfig

NOUNS = [f"{a}{b}" for a in ("sun", "rain", "snow") for b in ("hat", "coat", "boot", "sock")]


def build(rows, without=()):
    frame = pl.DataFrame(rows, infer_schema_length=None).drop(without, strict=False)
    products = build_catalog(frame, InputConfig(), []).products
    return {row["product_id"]: row for row in products.iter_rows(named=True)}


def product(id, title, parent=None, **more):
    return {"product_id": str(id), "title": title, "parent_id": parent and str(parent)} | more


def variants(first_id, first_parent, **more):
    return [
        product(first_id + 3 * n + k, f"Acme {noun} {size}", first_parent + n, **more)
        for n, noun in enumerate(NOUNS)
        for k, size in enumerate("SML")
    ]


@pytest.mark.parametrize("without", [(), ("title",)])
def test_two_counters_that_overlap_are_told_apart_beside_true_references(without):
    true = [product("TEE", "Tee", available=False), product("TEE-S", "Small", "TEE")]
    products = build(variants(1, 1) + true, without)
    assert [products[id]["parent_id"] for id in "134"] == ["parent:1", "parent:1", "parent:2"]
    assert (products["TEE-S"]["parent_id"], products["TEE-S"]["available"]) == ("TEE", False)


def test_parent_ids_that_land_on_unrelated_simple_products_take_nothing_from_them():
    simple = [product(n, f"Kettle {n}00", available=n % 2 == 0) for n in range(1, 13)]
    found = build(simple + variants(100, 1))["100"]
    assert (found["parent_id"], found["available"]) == ("parent:1", True)


@pytest.mark.parametrize("without", [(), ("title",)])
def test_numbered_parent_rows_pass_on_their_blanks_and_their_withdrawal(without):
    parents = [
        product(n + 1, f"Acme {noun}", category="Wear", available=n != 1)
        for n, noun in enumerate(NOUNS)
    ]
    products = build(parents + variants(100, 1), without)
    assert (products["100"]["parent_id"], products["100"]["category"]) == ("1", "Wear")
    assert [id for id, row in products.items() if not row["available"]] == [
        "103",
        "104",
        "105",
        "2",
    ]


def test_parents_that_all_have_no_stock_of_their_own_withdraw_nothing():
    parents = [product(n + 1, f"Acme {noun}", available=False) for n, noun in enumerate(NOUNS)]
    assert sum(row["available"] for row in build(parents + variants(100, 1)).values()) == 36


def test_a_variant_that_lends_its_id_to_the_family_sells_out_alone():
    rows = [product(7, "Tee S", 7, available=False), product(8, "Tee M", 7)]
    assert build(rows)["8"]["available"]


def test_placeholders_mean_no_parent():
    rows = [product(n, "Mug", none) for n, none in enumerate(["0", "0.0", "-1", "None", "-"])]
    assert {row["parent_id"] for row in build(rows).values()} == {None}
