from datetime import UTC, date, datetime

import polars as pl
import pytest
from pyspark.sql import functions as F

from pipelines.errors import DataError, UsageError
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.summary import InputSummary, Reason

NOON = datetime(2024, 3, 1, 12)
COLUMNS = ("cart_id", "customer_id", "product_id", "event_time", "event_type", "quantity")


def table(rows):
    return dict(zip(COLUMNS, map(list, zip(*rows, strict=True)), strict=True))


def test_every_row_is_kept_or_counted_under_one_reason(load, write, kept):
    till_line = ("till", "ann", "1", NOON, "purchase", 1)
    events = table(
        [
            *[till_line] * 20,
            ("7", None, " 2 ", NOON, "View", 0),
            (None, "7", "2.0", NOON, "remove_from_cart", -1),
            ("a", "ann", "10", NOON, None, 1),
            ("a", "ann", "", NOON, None, 1),
            (None, None, "1", NOON, None, 1),
            ("a", "ann", "1", None, None, 1),
            ("1.2E+11", "ann", "1", NOON, None, 1),
            ("a", "ann", "1", NOON, None, -1),
            ("a", "ann", "3", NOON, None, 1),
            ("a", "ann", None, NOON, "page_view", None),
            ("test", "ann", "1", NOON, None, 1),
            ("a", "ann", "unknown and old", datetime(2023, 3, 2, 23, 59), None, 1),
            ("a", "ann", "1", datetime(2099, 1, 1), None, 1),
        ]
    )
    catalog = {"product_id": [2, 1, 3], "category": ["a"] * 3, "title": ["Mug", "Pot", "Postage"]}
    settings = {"events": {"exclude": {"cart_id": "TEST"}}, "limits": {"max_unreadable_share": 0.1}}

    inputs = load(write("e.parquet", events), write("c.parquet", catalog), settings=settings)

    summary, rows = inputs.summary, kept(inputs)
    assert summary.dropped == dict.fromkeys(set(Reason) - {Reason.LISTED}, 1) | {Reason.NO_ID: 2}
    assert (summary.rows, summary.kept, len(rows)) == (31, 22, 22)
    assert kept(inputs, returns=True)["product_id"].to_list() == ["1"], "to undo its purchase"
    assert (summary.window_start, summary.window_end) == (date(2023, 3, 3), date(2024, 3, 1))
    assert summary.rows_per_day == {date(2024, 3, 1): 21}
    assert (summary.has_views, summary.ordered, summary.synthetic) == (True, False, False)
    assert InputSummary.model_validate_json(summary.model_dump_json()) == summary
    assert set(rows["time"]) == {NOON.replace(tzinfo=UTC).timestamp() * 1000}
    view, removal = rows.filter(product_id="2").sort("kind").to_dicts()
    assert (view["kind"], view["position"]) == (EventKind.VIEW, -1)
    assert (removal["kind"], removal["cart"]) == (EventKind.REMOVE, 0)
    assert view["customer"] != removal["customer"], "anonymous cart 7 is not customer 7"


def test_as_of_ends_the_window_at_midnight_in_the_shops_zone(load, write, kept):
    times = [datetime(2024, 3, 1, 0, 0), datetime(2024, 3, 1, 23, 59, 59), datetime(2024, 3, 2)]
    events = {"cart_id": [1, 1, 2], "product_id": ["a", "b", "later"], "event_time": times}
    settings = {"window_days": 1, "events": {"time_zone": "Asia/Tokyo"}}

    inputs = load(write("e.parquet", events), settings=settings, as_of=date(2024, 3, 1))

    assert inputs.summary.dropped == {Reason.OUTSIDE_WINDOW: 1}
    assert inputs.summary.rows_per_day == {date(2024, 3, 1): 2}
    assert inputs.summary.ordered
    assert inputs.catalog["product_id"].to_list() == ["a", "b"]
    assert kept(inputs)["time"][0] == datetime(2024, 2, 29, 15, tzinfo=UTC).timestamp() * 1000


def test_hidden_rows_leave_no_trace(load, write):
    events = {
        "cart_id": [1, 2, 3, 4, 4],
        "product_id": ["a", "a", "a", "a", "hidden"],
        "event_time": [NOON] * 3 + [datetime(2024, 3, 5)] * 2,
        "title": ["damaged", "Mug", "Mug", "zzz", "Hidden"],
        "price": [0.0, 0.0, 4.0, 1.0, 1.0],
    }
    before = F.col("time") < datetime(2024, 3, 2, tzinfo=UTC).timestamp() * 1000

    inputs = load(write("e.parquet", events), only=before)

    described = inputs.catalog.select("product_id", "category", "title", "price")
    assert described.rows() == [("a", "all", "Mug", 4.0)]
    assert (inputs.summary.rows, inputs.summary.dropped) == (3, {})
    assert inputs.summary.window_end == date(2024, 3, 1)


def test_undated_events_with_a_catalog_and_similar_items_as_text(load, write, kept):
    events = write("e.parquet", {"cart_id": [1, 1], "product_id": [7.0, 8.0]})
    catalog = """\
        Product ID;Category;Price;Available;Colour.name
        007;Café / "Bar";1.234,50 €;yes;red
        7;café / "bar" ;2,5;0;
        8;Café / "Bar";0;;a very very long name of a colour
        """
    pairs = {"product_id": [7, 7, 7, 8, 8], "similar_id": ["8", "8", "9", "8", "7"]}
    similar = write("s.parquet", pairs | {"score": [0.2, 0.9, 0.5, 1.0, None]})
    settings = {"similar_items": {"path": similar}, "limits": {"max_field_length": 16}}

    inputs = load(events, write("c.csv", catalog), settings=settings, as_of=date(2024, 1, 1))

    assert inputs.catalog.select("product_id", "price", "available", "attributes").rows() == [
        ("007", 1234.5, True, '{"Colour.name":"red"}'),
        ("7", 2.5, False, None),
        ("8", None, True, '{"Colour.name":"a very very long"}'),
    ]
    assert set(inputs.catalog["category"]) == {'Café / "Bar"'}
    assert inputs.similar_items.rows() == [("7", "8", 0.9), ("8", "7", 0.2)]
    assert kept(inputs).select("product_id", "time").rows() == [("7", 0), ("8", 0)]
    assert (inputs.summary.window_end, inputs.summary.rows_per_day) == (None, {})
    assert "  cut text to 16 characters in 1 row" in inputs.summary.lines()


def test_an_empty_feed_is_left_for_the_gates_to_judge(load, tmp_path):
    schema = {"cart_id": pl.String, "product_id": pl.String, "event_time": pl.Datetime}
    pl.DataFrame(schema=schema).write_parquet(tmp_path / "e.parquet")

    summary = load(str(tmp_path / "e.parquet")).summary

    assert (summary.rows, summary.products, summary.window_end) == (0, 0, None)


def test_an_unreadable_catalog_value_is_quoted(load, write):
    events = write("e.parquet", {"cart_id": [1], "product_id": [1]})
    catalog = write("c.parquet", {"product_id": [1], "category": ["a"], "available": ["soon"]})
    with pytest.raises(DataError, match=r'1 of 1 row cannot be read.*available is "soon"'):
        load(events, catalog)


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        (["cart_id", "sku"], {}, r"no column for product_id. Its columns: cart_id, sku\.\n.*--set"),
        (["customer_id", "product_id"], {}, "no column for cart_id"),
        (["cart_id", "product_id"], {"columns": {"event_time": "At"}}, "no column for event_time"),
        (["cart_id", "Product ID", "productId"], {}, "several columns that could be product_id"),
    ],
)
def test_columns_are_never_guessed(load, write, columns, settings, message):
    events = write("e.parquet", {name: [1] for name in columns})
    with pytest.raises(DataError, match=message):
        load(events, settings={"events": {"format": "parquet"} | settings})


@pytest.mark.parametrize("given", [{"catalog": "products.csv"}, {"preset": "shopify"}])
def test_the_sample_store_does_not_stand_in_for_forgotten_events(load, given):
    with pytest.raises(UsageError, match="--events"):
        load(None, **given)


def test_a_customer_who_signs_in_owns_the_cart_and_no_one_elses(load, write, kept):
    lines = {
        "before": ("1", None), "after": ("1", "ann"), "again": ("2", "ann"),
        "stranger": ("3", None), "same_receipt_number": ("2", "bob"), "visit": (None, "bob"),
    }  # fmt: skip
    events = table([(*ids, product, NOON, "purchase", 1) for product, ids in lines.items()])

    rows = kept(load(write("e.parquet", events)))

    by_customer = rows.group_by("customer").agg(pl.col("product_id").sort())
    assert sorted(by_customer["product_id"].to_list()) == [
        ["after", "again", "before"],
        ["same_receipt_number", "visit"],
        ["stranger"],
    ]


def test_placeholder_customers_padded_ids_gifts_and_garbled_prices(load, write, kept):
    events = """\
        cart_id,customer_id,product_id,price
        1,Guest,924001,9.50
        1,Guest,sachet,0
        2,Guest,sachet,0.00
        2,Guest,0077,0
        3,-1,sachet,0
        4,ann,Cafe\u0301,4.00
        4,ann,quote,80.00
        """
    catalog = """\
        product_id,price,image_url,url,Left,Gone
        0924001,9.50,https://x.test/a.jpg,https://x.test/a,3,no
        77,1.090.004,,,0,no
        78,2.50,,,,yes
        Café,4.00,,,,
        quote,0,,,,
        sachet,1.50,,,,
        """
    settings = {"catalog": {"columns": {"stock": "Left", "discontinued": "Gone"}}}

    inputs = load(write("e.csv", events), write("c.csv", catalog), settings=settings)

    assert inputs.catalog.select("product_id", "price", "available", "withheld").rows() == [
        ("0924001", 9.5, True, None),
        ("77", None, False, "free"),
        ("78", 2.5, False, None),
        ("Café", 4.0, True, None),
        ("quote", None, True, None),
        ("sachet", 1.5, True, "free"),
    ]
    assert inputs.catalog.select("image_url", "url").row(0) == (
        "https://x.test/a.jpg",
        "https://x.test/a",
    )
    assert (inputs.summary.kept, inputs.summary.anonymous) == (7, 5)
    assert kept(inputs)["customer"].n_unique() == 4
    assert '"guest"' in (said := "\n".join(inputs.summary.lines())) and "1.090.004" in said


def test_the_shape_of_carts_is_sampled_whatever_the_order_of_rows(load, write):
    lines = pl.select(cart_id=pl.int_range(12_000) // 10).with_columns(
        product_id=pl.int_range(12_000) % 30, customer_id=pl.col("cart_id") % 3 - 1
    )
    first, second = (
        load(write(f"{n}.parquet", rows.to_dict())).summary
        for n, rows in enumerate([lines, lines.sample(fraction=1, shuffle=True, seed=0)])
    )
    assert first.shape == second.shape
    assert first.shape.lines == first.shape.together == first.shape.repeated == 7_990
    assert list(first.shape.doubts()) == ["repeated_lists"]
    assert first.anonymous == 8_000


def test_an_order_keeps_its_products_when_another_of_its_lists_is_missing(load, write, kept):
    orders = {"cart_id": [1, 2], "product_id": [["a", "b"], ["c"]], "quantity": [[1, -1], None]}
    assert kept(load(write("e.parquet", orders)))["product_id"].to_list() == ["a", "c"]
