"""Shopify's product export: a row per variant, and more rows that only add images."""

from pyspark.sql import Column, Window
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from pipelines.readers.table import Field, Fields, Table
from pipelines.readers.values import flag, number, text


def catalog(table: Table, fields: Fields) -> tuple[Table, Fields]:
    """Where two column names are given, Shopify has renamed the column."""
    sku, handle = text(fields["product_id"]), text(table.get("parent_id", "platform"))
    table, image = table.adding("image", _image(table, handle))
    options = [text(table.optional(f"Option{n} Value")) for n in (1, 2, 3)]
    price = text(table.optional("Variant Price", "Price"))
    table = table.where(F.coalesce(sku, options[0], price).isNotNull() | table.malformed)

    # An order calls a variant "Title - Option 1 / Option 2".
    variant = F.nullif(F.concat_ws(" / ", *options), F.lit("Default Title"))
    title = text(table.optional("Title"))
    name = F.nullif(F.concat_ws(" - ", title, F.nullif(variant, F.lit(""))), F.lit(""))

    # A draft or an archived copy does not speak for a live product of the same SKU.
    live = _unless_denied(table.optional("Status"))
    live &= _unless_denied(table.optional("Published", "Published on online store"))
    same_id = Window.partitionBy(F.coalesce(sku, name))
    table, any_live = table.adding("any_live", F.bool_or(live).over(same_id))
    table = table.where(live | ~any_live)

    # A SKU on several products identifies none of them, so their names do.
    table, shared = table.adding(
        "shared", F.min(handle).over(same_id) != F.max(handle).over(same_id)
    )
    product_id = F.coalesce(F.when(~shared, sku), name, sku)
    on_sale = F.bool_or(live & ~_sold_out(table)).over(Window.partitionBy(product_id))
    table, available = table.adding("available", on_sale)
    return table, fields | {
        "product_id": fields["product_id"].holding(product_id),
        "product_name": Field("Title and options", name),
        "available": Field("Status", available, BooleanType()),
        "image_url": Field("Image Src", image),
        "url": Field("Handle", F.concat(F.lit("/products/"), handle)),
    }


def _unless_denied(field: Field) -> Column:
    return F.coalesce(flag(field), F.lit(True))


def _sold_out(table: Table) -> Column:
    """Untracked stock and backorders still sell. Shops of several locations export no quantity."""
    tracker = table.find(["Variant Inventory Tracker", "Inventory tracker"])
    tracked = text(tracker).isNotNull() if tracker else F.lit(True)
    policy = table.optional("Variant Inventory Policy", "Continue selling when out of stock")
    backorders = F.coalesce(F.lower(text(policy)).isin("continue", "true"), F.lit(False))
    stock = number(table.optional("Variant Inventory Qty", "Inventory quantity"))
    return F.coalesce(tracked & ~backorders & (stock <= 0), F.lit(False))


def _image(table: Table, handle: Column) -> Column:
    """The variant's own image, or else the product's first."""
    source = text(table.optional("Image Src", "Product image URL"))
    placed = F.struct(number(table.optional("Image Position")), source.alias("source"))
    first = F.min(F.when(source.isNotNull(), placed)).over(Window.partitionBy(handle))
    return F.coalesce(text(table.optional("Variant Image", "Variant image URL")), first["source"])
