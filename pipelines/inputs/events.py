"""From the user's events to one row per event and product, each judged fit or unfit."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from string import capwords

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, IntegerType, IntegralType

from pipelines.inputs.config import EventSource, EventTypes, InputConfig
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.platforms import adapt
from pipelines.inputs.product_keys import NOT_MERCHANDISE, ProductKeys
from pipelines.inputs.summary import Reason
from pipelines.readers import values
from pipelines.readers.table import ENTRY, Field, Fields, Table
from pipelines.readers.times import milliseconds, since_midnight
from pipelines.spark.columns import aliased

REASONS = list(Reason)
"""The `reason` column holds places in this list, and null for a row that is kept."""

_IDS = ("product_id", "cart_id", "customer_id")
_ZIPPED = f"{ENTRY}_fields"


@dataclass(frozen=True)
class EventTable:
    """The events with one product a row, and which of their columns plays which role."""

    table: Table
    fields: Fields
    in_long_list: Column | None = None
    """Where events have lists with quantities: whether the row's list has several entries."""

    @property
    def dated(self) -> bool:
        return "event_time" in self.fields


def find_event_columns(table: Table, source: EventSource) -> EventTable:
    fields = table.mapped(source.columns, required=["product_id"])
    if "cart_id" not in fields and not {"customer_id", "event_time"} <= fields.keys():
        raise table.missing("cart_id", "\nWithout carts, name both customer_id and event_time.")
    if source.list_separator and fields["product_id"].is_text:
        fields["product_id"] = _split(fields["product_id"], source.list_separator)
    listed = isinstance(fields["product_id"].type, ArrayType)
    lines = _explode(table, fields, source.ordered_lists) if listed else EventTable(table, fields)
    return EventTable(*adapt(source.platform, lines.table, lines.fields), lines.in_long_list)


def judge(lines: EventTable, config: InputConfig, extras: dict[str, Column]) -> DataFrame:
    """`customer`, `cart`, `product_id`, `time`, `position`, `kind`, `reason`, and the extras.

    `time` is 0 where there is none. Nothing here needs the catalog or the window.
    """
    table, fields = lines.table, lines.fields
    ids = [role for role in _IDS if role in fields]
    cart_id = (
        values.identifier(fields["cart_id"]) if "cart_id" in ids else F.lit(None).cast("string")
    )
    if "product_name" in fields:
        extras = extras | {"product_name": values.identifier(fields["product_name"])}
    parsed = table.frame.select(
        id_or_name(fields, config.ignore_id_case).alias("product_id"),
        cart_id.alias("cart_id"),
        customer_of(fields.get("customer_id"), config.events.anonymous_ids).alias("customer_id"),
        _kind(fields.get("event_type"), config.events.event_types).alias("kind"),
        reduce(or_, (values.mangled(fields[role]) for role in ids)).alias("mangled"),
        table.excluded_by.isNotNull().alias("excluded"),
        _is_return(lines, config.events).alias("returned"),
        (F.lit(False) if lines.in_long_list is None else lines.in_long_list).alias("in_long_list"),
        table.malformed.alias("malformed"),
        *_measures(lines, config.events),
        *aliased(extras),
    )
    cart, customer = F.col("cart_id"), F.col("customer_id")
    hashed = F.when(customer.isNull(), F.xxhash64(cart)).otherwise(customer_hash(customer))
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


def id_or_name(fields: Fields, ignore_case: bool) -> Column:
    """A product without an id goes by its name."""
    id, name = (
        values.product_identifier(fields["product_id"], ignore_case),
        fields.get("product_name"),
    )
    return F.coalesce(id, values.identifier(name)) if name else id


def match(rows: DataFrame, keys: ProductKeys) -> DataFrame:
    """Add `item`, the product's row in the catalog, and a reason to rows that have none."""
    item = F.col("item")
    unplaced = F.when(item.isNull(), code(Reason.UNKNOWN_PRODUCT)).when(
        item == NOT_MERCHANDISE, code(Reason.NOT_MERCHANDISE)
    )
    return keys.with_item(rows).withColumn("reason", F.coalesce("reason", unplaced))


def code(reason: Reason) -> int:
    return REASONS.index(reason)


def customer_hash(id: Column) -> Column:
    """The 1 keeps customer 7 apart from cart 7, which is its own customer if anonymous."""
    return F.xxhash64(id, F.lit(1))


def customer_of(field: Field | None, placeholders: list[str]) -> Column:
    if field is None:
        return F.lit(None).cast("string")
    id = values.identifier(field)
    if isinstance(field.type, IntegralType):  # much cheaper to compare than its text
        numbers = [int(each) for each in placeholders if re.fullmatch(r"-?\d{1,18}", each)]
        return F.when(~field.value.isin(numbers), id)
    # Listing the usual cases is much cheaper than changing the case of every id.
    cases = (str, str.lower, str.upper, str.title, str.capitalize, capwords)
    return F.when(~id.isin(sorted({case(each) for each in placeholders for case in cases})), id)


def _is_return(lines: EventTable, source: EventSource) -> Column:
    marked = lines.table.first_match(source.returns, "returns").isNotNull()
    if kinds := lines.fields.get("event_type"):
        return marked | _is_one_of(kinds, source.event_types.refund)
    return marked


def _measures(lines: EventTable, source: EventSource) -> list[Column]:
    """`time`, `position`, `quantity`, and `garbled`: whether either number is unreadable."""
    table, fields = lines.table, lines.fields
    time = milliseconds(table, fields["event_time"], source) if lines.dated else F.lit(0)
    if lines.dated and "time_of_day" in fields:
        time += since_midnight(fields["time_of_day"])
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
    kind = F.when(values.identifier(field).isNull(), EventKind.PURCHASE.value)
    for meaning, spellings in (
        (EventKind.VIEW, names.view),
        (EventKind.ADD, names.add_to_cart),
        (EventKind.PURCHASE, names.purchase + names.refund),
        (EventKind.REMOVE, names.remove_from_cart),
    ):
        kind = kind.when(_is_one_of(field, spellings), meaning.value)
    return kind


def _is_one_of(field: Field, names: list[str]) -> Column:
    return F.lower(values.identifier(field)).isin([name.strip().lower() for name in names])


def _reason(dated: bool, max_length: int) -> Column:
    """The first fault of a row, in this order."""
    product, kind, quantity = F.col("product_id"), F.col("kind"), F.col("quantity")
    nobody = F.col("cart_id").isNull() & (F.col("customer_id").isNull() | F.lit(not dated))
    unreadable = F.col("time").isNull() | F.col("garbled") | (F.octet_length(product) > max_length)
    taken = kind.isin(EventKind.ADD.value, EventKind.PURCHASE.value)
    # Some sites log all the products on a page, and give a quantity to the one that was chosen.
    only_listed = F.col("in_long_list") & quantity.isNull() & (kind != EventKind.PURCHASE.value)
    return (
        F.when(F.col("malformed"), code(Reason.UNREADABLE))
        .when(F.col("excluded"), code(Reason.EXCLUDED))
        .when(kind.isNull(), code(Reason.OTHER_EVENT))
        .when(product.isNull() | nobody, code(Reason.NO_ID))
        .when(F.col("mangled"), code(Reason.MANGLED_ID))
        .when(unreadable, code(Reason.UNREADABLE))
        .when(taken & (F.col("returned") | (quantity <= 0)), code(Reason.RETURN))
        .when(only_listed, code(Reason.LISTED))
    )


def _split(field: Field, separator: str) -> Field:
    """`a|b`, and also the `['a', 'b']` that a list becomes when it is saved as text."""
    bare = F.regexp_replace(field.value, r"""^\s*[\[{]|[\]}]\s*$|["']""", "")
    return Field(field.name, F.split(bare, re.escape(separator)), ArrayType(field.type))


def _explode(table: Table, fields: Fields, ordered: bool) -> EventTable:
    """One row per entry of the lists. An empty list leaves one row, without a product."""
    lists = {role: x for role, x in fields.items() if isinstance(x.type, ArrayType)}
    table, size = table.adding("entries", F.size(lists["product_id"].value))
    # Zipped first, so that a field of a list of records is gathered once a list, not once an entry.
    zipped = F.arrays_zip(*(F.nvl(x.value, F.array()).alias(role) for role, x in lists.items()))
    entries = F.posexplode_outer(zipped).alias(ENTRY, _ZIPPED)
    table = replace(table, frame=table.frame.select("*", entries))
    fields = fields | {
        role: field.entry()._replace(value=F.col(_ZIPPED)[role]) for role, field in lists.items()
    }
    if "event_type" in fields:  # an event's list, unlike an order's, shows no order in the cart
        return EventTable(table, fields, size > 1 if "quantity" in lists else None)
    if ordered and "position" not in fields:
        fields["position"] = Field("the order of the list", F.col(ENTRY), IntegerType())
    return EventTable(table, fields)
