"""Guess the settings that describe a shop's files, from their column names and a few rows."""

from typing import Any

from pipelines.inputs.config import EventTypes
from pipelines.readers.config import simplify
from pipelines.readers.table import Field, Table
from pipelines.readers.values import text

_SAMPLE_ROWS = 10_000
_MAX_EVENT_NAMES = 50

# Usual names for each role, likeliest first.
_PRODUCT = (
    "product_id, product_ids, sku, variant_sku, lineitem_sku, item_id, stock_code, article_id, "
    "product_code, item_code, item_number, variant_id, asin, upc, ean, barcode"
)
_TITLE = "title, product_name, product_title, item_name, lineitem_name"
_PRICE = "price, unit_price, item_price, variant_price, lineitem_price, regular_price, list_price"
_NAMES = {
    "events": {
        "product_id": f"{_PRODUCT}, product, products, item, items",
        "cart_id": "cart_id, order_id, basket_id, transaction_id, invoice_no, invoice_id, invoice, "
        "order_number, order_no, receipt_id, order, cart, basket, session_id, user_session",
        "customer_id": "customer_id, user_id, user_pseudo_id, household_id, visitor_id, client_id, "
        "member_id, customer_number, customer, customer_email, email",
        "event_time": "event_time, event_timestamp, timestamp, created_at, ordered_at, order_date, "
        "invoice_date, transaction_timestamp, transaction_date, purchase_date, "
        "datetime, date, time",
        "position": "position, add_to_cart_order, cart_position",
        "event_type": "event_type, event_name, event, action",
        "quantity": "quantity, qty, lineitem_quantity, units",
        "price": _PRICE,
        "line_total": "line_total, sales_value",
        "title": f"{_TITLE}, description",
    },
    "catalog": {
        "product_id": f"{_PRODUCT}, id, product, item",
        "category": "category, department, product_category, category_name, category_id",
        "subcategory": "subcategory, subdepartment",
        "product_type": "product_type, item_type, type, aisle",
        "title": f"{_TITLE}, name, description",
        "brand": "brand, brand_name, vendor, manufacturer",
        "price": _PRICE,
        "parent_id": "parent_id, parent_sku, item_group_id, handle, style_id, parent",
        "available": "available, is_available, in_stock, availability, active, is_active",
    },
}
# Parts of event names, in the order in which they are tried. None is for events that do not count.
_EVENT_WORDS = (
    (None, "list refund return cancel viewcart cartview page info review start begin"),
    ("remove_from_cart", "remove delete"),
    ("add_to_cart", "add"),
    ("purchase", "purchase bought buy ordercomplete orderplace placedorder"),
    ("view", "view"),
)


def usual_names(table_name: str, role: str) -> list[str]:
    return _NAMES[table_name][role].split(", ")


def guess_columns(table: Table) -> dict[str, str]:
    """Role -> column, for the roles that some column's name suggests."""
    by_name: dict[str, str] = {}
    for field in sorted(table.fields, key=lambda field: field.name.count(".")):
        by_name.setdefault(simplify(field.name), field.name)
        by_name.setdefault(simplify(field.name.rpartition(".")[2]), field.name)
    guesses = {}
    for role in _NAMES[table.name]:
        names = map(simplify, usual_names(table.name, role))
        if found := next((by_name[name] for name in names if name in by_name), None):
            guesses[role] = found
    return guesses


def guess_event_types(table: Table, field: Field) -> dict[str, Any]:
    """The usual event names, and those of the sample that look like them."""
    types = EventTypes().model_dump()
    known = {name for names in types.values() for name in names}
    rows = table.frame.select(text(field)).take(_SAMPLE_ROWS)
    seen = sorted({row[0].lower() for row in rows if row[0]} - known)
    for name in seen if len(seen) <= _MAX_EVENT_NAMES else []:
        kinds = (k for k, words in _EVENT_WORDS if any(w in simplify(name) for w in words.split()))
        if kind := next(kinds, None):
            types[kind].append(name)
    return types
