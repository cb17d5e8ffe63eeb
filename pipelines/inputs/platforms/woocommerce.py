"""WooCommerce's product export: a row per product, and one per variation."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from pipelines.readers.table import Field, Fields, Table
from pipelines.readers.values import flag, identifier, text


def catalog(table: Table, fields: Fields) -> tuple[Table, Fields]:
    """A product without a SKU is `id:` and its ID, as in WooCommerce's own `Parent` column."""
    numbered = F.concat(F.lit("id:"), identifier(table.optional("ID")))
    product_id = F.coalesce(identifier(fields["product_id"]), numbered)
    signs = (
        flag(table.optional("Published")),  # 0 is private, and -1 a draft
        flag(table.optional("In stock?")),
        text(table.optional("Visibility in catalog")) != "hidden",
    )
    listed = {
        role: fields[role].holding(_first(fields[role]))
        for role in ("subcategory", "brand", "image_url")
        if role in fields
    }
    return table, fields | listed | {
        "product_id": fields["product_id"].holding(product_id),
        "available": Field("Published", F.least(*signs), BooleanType()),
    }


def _first(field: Field) -> Column:
    """The first of several values. A comma inside a value has a backslash before it."""
    first = F.get(F.split(text(field), r"(?<!\\), "), 0)
    return F.replace(first, F.lit("\\,"), F.lit(","))
