import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.errors import DataError, UsageError
from pipelines.inputs.catalog import SCHEMA, build_catalog
from pipelines.inputs.config import InputConfig


def build(columns, **config):
    return build_catalog(pl.DataFrame(columns), InputConfig(**config), [])


ROW = st.fixed_dictionaries(
    {
        "product_id": st.sampled_from("abc"),
        "category": st.sampled_from(["Toys", "toys", " TOYS", "Books", None]),
        "title": st.sampled_from(["Kite", "Yo-yo", "Postage", None]),
        "price": st.sampled_from([-1.0, 2.0, 3.0, None]),
        "available": st.sampled_from([True, False, None]),
    }
)


@settings(max_examples=40)
@given(st.lists(ROW, min_size=1, max_size=8), st.randoms())
def test_row_order_does_not_matter(rows, random):
    products = build(rows).products
    assert products.equals(build(random.sample(rows, len(rows))).products)
    assert products.schema == SCHEMA
    assert products["product_id"].is_unique().all()
    assert products["category"].n_unique() == products["category"].str.to_lowercase().n_unique()


def test_repeated_rows_fill_each_other_and_unavailable_wins():
    rows = {
        "product_id": ["a"] * 3,
        "title": [None, None, "Kite"],
        "price": [9.0, 2.0, 9.0],
        "available": [True, False, True],
    }
    product = build(rows).products.select("category", "title", "price", "available")
    assert product.rows() == [("all", "Kite", 9.0, False)]


def test_fees_go_and_goods_that_sound_like_them_stay():
    fees = ["POSTAGE", "Shipping\xa0Protection", "Small Order Fee", "Carrier bag", "Bag charge"]
    goods = ["Coffee", "Postage stamp album", "Jumbo bag red", "Shipping box", "Piping tip"]
    catalog = build({"product_id": list("0123456789"), "title": fees + goods})
    assert catalog.products["title"].to_list() == goods
    assert catalog.left_out.to_list() == list("01234")


SHOP = {"product_id": ["c", "b", "a"], "category": ["Home", "Electronics", "Toys"]}


def test_grouped_categories_share_a_graph():
    products = build(SHOP, category_groups={"tv": ["HOME", "electronics "]}).products
    assert products.select("graph", "product_id", "category").rows() == [
        ("Toys", "a", "Toys"),
        ("tv", "b", "Electronics"),
        ("tv", "c", "Home"),
    ]


@pytest.mark.parametrize(
    ("groups", "message"),
    [({"x": ["home"], "y": ["Home"]}, "two groups"), ({"toys": ["home"]}, "named like")],
)
def test_unclear_groups_are_refused(groups, message):
    with pytest.raises(UsageError, match=message):
        build(SHOP, category_groups=groups)


def test_a_group_over_the_size_limit_is_refused():
    with pytest.raises(DataError, match="tv has 2 products"):
        build(SHOP, category_groups={"tv": ["home", "toys"]}, limits={"max_category_products": 1})


def test_a_row_of_totals_is_no_product_and_a_brand_called_total_is():
    rows = {"product_id": ["a", "TOTAL", "Grand total:"], "title": ["Mug", "Total paste", "2"]}
    assert build(rows).products["product_id"].to_list() == ["TOTAL", "a"]


@pytest.mark.parametrize(
    ("prices", "withheld"),
    [([0, 5, 5, None], ["free", None, None, None]), ([0, 0, 0, 5], [None] * 4)],
)
def test_a_price_of_zero_is_a_gift_only_where_prices_are_the_rule(prices, withheld):
    products = build({"product_id": list("abcd"), "price": prices}).products
    assert products["withheld"].to_list() == withheld
    assert 0.0 not in products["price"]
