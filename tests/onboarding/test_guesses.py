"""One made-up shop, under several sets of column names."""

from datetime import datetime, timedelta
from random import Random

import polars as pl
import pytest

from pipelines.inputs.config import CatalogSource, EventSource
from pipelines.onboarding.guesses import guess
from pipelines.readers.table import Table
from pipelines.spark.arrow import to_spark

TYPES = ["Shirt", "Sweater", "Vest", "Sock", "Boot", "Sandal", "Belt", "Scarf", "Ring"]


def shop():
    random = Random(0)
    products = [
        {
            "product_id": f"0{1000 + style}{n}",
            "parent_id": 1000 + style,
            "blurb": f"A fine piece, number {style}, " + "made with great care, " * 5,
            "title": f"Model{style} {TYPES[style % 9]}",
            "type_code": 50 + style % 9,
            "product_type": TYPES[style % 9],
            "category": ["Tops", "Feet", "Extras"][style % 9 // 3],
            "colour": random.choice(["Dark Red", "Light Blue", "Green", "Black", "White"]),
            "price": style + 0.99,
            "image_url": f"https://x.test/{style}.jpg",
        }
        for style in range(90)
        for n in range(3)
    ]
    lines = []
    for cart in range(400):
        time = datetime(2024, 1, 1) + timedelta(hours=7 * cart)
        order = {"cart_id": 7000 + cart, "customer_id": f"k{random.randrange(150)}"}
        for product in random.sample(products, random.randint(1, 4)):
            line = {"line": len(lines), "constant": 0, "product_id": int(product["product_id"])}
            quantity = random.choice([1, 1, 1, 1, 2, 3])
            lines.append(
                line | order | {"event_time": f"{time:%d.%m.%Y %H:%M}", "quantity": quantity}
            )
    return pl.DataFrame(lines), pl.DataFrame(products)


NAMES = {
    "misleading": (
        "id product_id article id_order buyer t_dat product_quantity",
        "article_no product_code detail_desc prod_name product_type_no product_type_name "
        "product_group_name colour_group_name retail_price picture",
    ),
    "german": (
        "Zeile Lager Artikelnummer Bestellnummer Kundennummer Bestelldatum Menge",
        "ArtNr Modell Beschreibung Bezeichnung Code Produkttyp Warengruppe Farbe "
        "Verkaufspreis Bild",
    ),
    "meaningless": ("a b c d e f g", "h i j k l m n o p q"),
}


@pytest.mark.parametrize("names", NAMES)
def test_columns_are_known_by_their_values(spark, names):
    sources = {"events": EventSource(), "catalog": CatalogSource()}
    tables, expected = [], {}
    for (name, source), rows, own in zip(sources.items(), shop(), NAMES[names], strict=True):
        renamed = dict(zip(rows.columns, own.split(), strict=True))
        tables.append(Table(to_spark(spark, rows.rename(renamed)), source, name, name))
        expected[name] = {role: renamed.get(role) for role in source.column_names()}

    settings = guess(tables, {}).settings

    assert {name: settings[name]["columns"] for name in sources} == expected


def test_lists_and_cancelled_orders_get_their_settings(spark):
    orders = {"order_id": [1, 2], "contents": ["a1|b2", "b2|a1"], "Status": ["paid", "Cancelled"]}
    tables = [
        Table(to_spark(spark, pl.DataFrame(orders)), EventSource(), "events", "e"),
        Table(
            to_spark(spark, pl.DataFrame({"code": ["a1", "b2"]})), CatalogSource(), "catalog", "c"
        ),
    ]
    events = guess(tables, {}).settings["events"]
    assert (events["columns"]["product_id"], events["list_separator"]) == ("contents", "|")
    assert list(events["exclude"]) == ["Status"]


def test_products_without_ids_go_by_name(spark):
    lines = {
        "Member_number": [1, 1],
        "Date": ["2024-03-01"] * 2,
        "itemDescription": ["oat milk", "rye bread"],
    }
    table = Table(to_spark(spark, pl.DataFrame(lines)), EventSource(), "events", "e")
    columns = guess([table], {}).settings["events"]["columns"]
    assert {role: name for role, name in columns.items() if name} == {
        "product_id": "itemDescription",
        "title": "itemDescription",
        "customer_id": "Member_number",
        "event_time": "Date",
    }
