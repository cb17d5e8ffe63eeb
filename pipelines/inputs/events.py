"""From the user's events to one row per event and product, each judged fit or unfit."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, IntegerType

from pipelines.inputs.config import EventSource, EventTypes, InputConfig
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.summary import Reason
from pipelines.readers import values
from pipelines.readers.table import ENTRY, Field, Table
from pipelines.readers.times import milliseconds
from pipelines.spark.arrow import to_spark

REASONS = list(Reason)
"""The `reason` column holds places in this list, and null for a row that is kept."""
NOT_MERCHANDISE = -1
"""The `item` of a product that is known, and left out of the catalog."""

_IDS = ("product_id", "cart_id", "customer_id")


@dataclass(frozen=True)
class EventTable:
    """The events with one product a row, and which of their columns plays which role."""

    table: Table
    fields: dict[str, Field]

    @property
    def dated(self) -> bool:
        return "event_time" in self.fields

    @property
    def priced(self) -> bool:
        return "price" in self.fields or "line_total" in self.fields


def find_event_columns(table: Table, source: EventSource) -> EventTable:
    fields = table.mapped(source.columns, required=["product_id"])
    if "cart_id" not in fields and not {"customer_id", "event_time"} <= fields.keys():
        raise table.missing("cart_id", "\nWithout carts, name both customer_id and event_time.")
    if source.list_separator and fields["product_id"].is_text:
        fields["product_id"] = _split(fields["product_id"], source.list_separator)
    if isinstance(fields["product_id"].type, ArrayType):
        return _explode(table, fields, source.ordered_lists)
    return EventTable(table, fields)


def judge(lines: EventTable, config: InputConfig, extras: dict[str, Column]) -> DataFrame:
    """`customer`, `cart`, `product_id`, `time`, `position`, `kind`, `reason`, and the extras.

    `time` is 0 where there is none. Nothing here needs the catalog or the window.
    """
    table, fields = lines.table, lines.fields
    ids = {role: values.identifier(fields[role]) for role in _IDS if role in fields}
    nothing = F.lit(None).cast("string")
    parsed = table.frame.select(
        values.product_identifier(fields["product_id"], config.ignore_id_case).alias("product_id"),
        ids.get("cart_id", nothing).alias("cart_id"),
        ids.get("customer_id", nothing).alias("customer_id"),
        _kind(fields.get("event_type"), config.events.event_types).alias("kind"),
        reduce(or_, (values.mangled(fields[role]) for role in ids)).alias("mangled"),
        table.excluded_by.isNotNull().alias("excluded"),
        table.malformed.alias("malformed"),
        *_measures(lines, config.events),
        *(column.alias(name) for name, column in extras.items()),
    )
    cart, customer = F.col("cart_id"), F.col("customer_id")
    # An anonymous cart is its own customer. The 1 keeps customer 7 apart from cart 7.
    hashed = F.when(customer.isNull(), F.xxhash64(cart)).otherwise(F.xxhash64(customer, F.lit(1)))
    return parsed.select(
        hashed.alias("customer"),
        F.when(cart.isNull(), 0).otherwise(F.xxhash64(cart)).alias("cart"),
        "product_id",
        F.coalesce("time", F.lit(0)).cast("long").alias("time"),
        F.coalesce("position", F.lit(-1)).alias("position"),
        F.col("kind").cast("byte"),
        _reason(lines.dated, config.limits.max_field_length).alias("reason"),
        *extras,
    )


def match(rows: DataFrame, products: pl.Series, left_out: pl.Series) -> DataFrame:
    """Add `item`, the product's place in `products`, and a reason to rows that have no place."""
    items = pl.concat(
        [
            products.to_frame("product_id").with_columns(
                item=pl.int_range(pl.len(), dtype=pl.Int32)
            ),
            left_out.to_frame("product_id").with_columns(item=pl.lit(NOT_MERCHANDISE, pl.Int32)),
        ]
    )
    item = F.col("item")
    unplaced = F.when(item.isNull(), code(Reason.UNKNOWN_PRODUCT)).when(
        item == NOT_MERCHANDISE, code(Reason.NOT_MERCHANDISE)
    )
    # A join on 64-bit hashes is twice as fast as one on text. Among a million products, the
    # chance that any two collide is 3 in 100 million.
    key = F.xxhash64("product_id").alias("key")
    lookup = F.broadcast(to_spark(rows.sparkSession, items).select(key, "item"))
    joined = rows.select("*", key).join(lookup, "key", "left")
    return joined.withColumn("reason", F.coalesce("reason", unplaced))


def code(reason: Reason) -> int:
    return REASONS.index(reason)


def unit_price(lines: EventTable) -> Column:
    table, fields = lines.table, lines.fields
    if "price" in fields:
        return values.amount(table, fields["price"])
    quantity = values.number(fields["quantity"]) if "quantity" in fields else F.lit(1)
    return F.try_divide(values.amount(table, fields["line_total"]), quantity)


def _measures(lines: EventTable, source: EventSource) -> list[Column]:
    """`time`, `position`, `quantity`, and `garbled`: whether either number is unreadable."""
    table, fields = lines.table, lines.fields
    time = milliseconds(table, fields["event_time"], source) if lines.dated else F.lit(0)
    numbers = {r: values.number(fields[r]) for r in ("position", "quantity") if r in fields}
    garbled = [values.unreadable(fields[role], number) for role, number in numbers.items()]
    unknown = F.lit(None).cast("double")
    return [
        time.alias("time"),
        numbers.get("position", unknown).try_cast("int").alias("position"),
        numbers.get("quantity", unknown).alias("quantity"),
        reduce(or_, garbled, F.lit(False)).alias("garbled"),
    ]


def _kind(field: Field | None, names: EventTypes) -> Column:
    if field is None:
        return F.lit(EventKind.PURCHASE.value)
    name = F.lower(values.identifier(field))
    kind = F.when(name.isNull(), EventKind.PURCHASE.value)
    for meaning, spellings in (
        (EventKind.VIEW, names.view),
        (EventKind.ADD, names.add_to_cart),
        (EventKind.PURCHASE, names.purchase),
        (EventKind.REMOVE, names.remove_from_cart),
    ):
        kind = kind.when(name.isin([each.strip().lower() for each in spellings]), meaning.value)
    return kind


def _reason(dated: bool, max_length: int) -> Column:
    """The first fault of a row, in this order."""
    product, kind = F.col("product_id"), F.col("kind")
    nobody = F.col("cart_id").isNull() & (F.col("customer_id").isNull() | F.lit(not dated))
    unreadable = F.col("time").isNull() | F.col("garbled") | (F.octet_length(product) > max_length)
    taken = kind.isin(EventKind.ADD.value, EventKind.PURCHASE.value)
    return (
        F.when(F.col("malformed"), code(Reason.UNREADABLE))
        .when(F.col("excluded"), code(Reason.EXCLUDED))
        .when(kind.isNull(), code(Reason.OTHER_EVENT))
        .when(product.isNull() | nobody, code(Reason.NO_ID))
        .when(F.col("mangled"), code(Reason.MANGLED_ID))
        .when(unreadable, code(Reason.UNREADABLE))
        .when(taken & (F.col("quantity") <= 0), code(Reason.RETURN))
    )


def _split(field: Field, separator: str) -> Field:
    """`a|b`, and also the `['a', 'b']` that a list becomes when it is saved as text."""
    bare = F.regexp_replace(field.value, r"""^\s*[\[{]|[\]}]\s*$|["']""", "")
    return Field(field.name, F.split(bare, re.escape(separator)), ArrayType(field.type))


def _explode(table: Table, fields: dict[str, Field], ordered: bool) -> EventTable:
    """One row per entry of the lists. An empty list leaves one row, without a product."""
    entries = F.posexplode_outer(fields["product_id"].value).alias(ENTRY, "_product")
    table = replace(table, frame=table.frame.select("*", entries))
    fields = {role: field.entry() for role, field in fields.items()}
    fields["product_id"] = fields["product_id"]._replace(value=F.col("_product"))
    # Lists that belong to events, not to whole orders, say nothing of the order in the cart.
    if ordered and "position" not in fields and "event_type" not in fields:
        fields["position"] = Field("the order of the list", F.col(ENTRY), IntegerType())
    return EventTable(table, fields)
