"""Square's item details report and item library, which name an item and its variation."""

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from pipelines.readers.table import Field, Fields, Table
from pipelines.readers.values import flag, number, text


def events(table: Table, fields: Fields) -> tuple[Table, Fields]:
    return table, fields | {"product_name": _name(table, "Price Point Name")}


def catalog(table: Table, fields: Fields) -> tuple[Table, Fields]:
    signs = ~flag(table.optional("Archived")), flag(table.optional("Sellable")), _in_stock(table)
    return table, fields | {
        "product_name": _name(table, "Variation Name"),
        "available": Field("Archived", F.least(*signs), BooleanType()),
    }


def _name(table: Table, variation: str) -> Field:
    """An item without variations has one, called Regular."""
    item, kind = table.get("title", "platform"), text(table.optional(variation))
    name = F.concat_ws(" - ", text(item), F.nullif(kind, F.lit("Regular")))
    return Field(f"{item.name} and {variation}", F.when(text(item).isNotNull(), name))


def _in_stock(table: Table) -> Column:
    """Whether any location has some. Null if none of them counts this item."""
    counts = [number(x) > 0 for x in table.fields if x.name.lower().startswith("current quantity")]
    unknown = F.lit(None).cast("boolean")
    return F.greatest(unknown, unknown, *counts)
