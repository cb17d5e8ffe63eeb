"""Google Analytics 4's export to BigQuery, with one item a row."""

from pyspark.sql import Column, Window
from pyspark.sql import functions as F
from pyspark.sql.types import LongType

from pipelines.readers.table import Field, Fields, Table
from pipelines.readers.values import identifier, number, text

_UNSET = "(not set)"
_EVERYTHING = 1e9


def events(table: Table, fields: Fields) -> tuple[Table, Fields]:
    fields = fields | {
        role: fields[role].holding(_if_set(fields[role]))
        for role in ("product_id", "product_name", "title")
        if role in fields
    }
    # Without consent there is no user_pseudo_id, and only a purchase still holds a cart together.
    visitor = table.get("customer_id", "platform")
    customer = F.coalesce(identifier(visitor), identifier(table.optional("user_id")))
    order = F.when(customer.isNull(), _if_set(table.optional("ecommerce.transaction_id")))
    # The events of a batch share a timestamp, in microseconds. A millisecond each restores order.
    stamp = table.get("event_time", "platform")
    place = F.nvl(table.optional("batch_event_index").value.try_cast("long"), F.lit(0))
    fields |= {
        "customer_id": visitor.holding(customer),
        "cart_id": fields.get("cart_id") or Field("ecommerce.transaction_id", order),
        "event_time": stamp.holding(stamp.value.try_cast("long") + 1000 * place, LongType()),
    }
    return _without_partial_removals(table, fields)


def _if_set(field: Field) -> Column:
    return F.nullif(identifier(field), F.lit(_UNSET))


def _without_partial_removals(table: Table, fields: Fields) -> tuple[Table, Fields]:
    """Rename a removal that leaves some of the product in the cart, so that it does not count."""
    for role, field in fields.items():  # so that the shuffle carries these, and not whole lists
        table, value = table.adding(role, field.value)
        fields = fields | {role: field._replace(value=value)}
    kind = fields.get("event_type") or table.get("event_type", "platform")
    event = text(kind)
    quantity = number(fields["quantity"]) if "quantity" in fields else F.lit(1)
    added, removed = event == "add_to_cart", event == "remove_from_cart"
    change = (
        F.when(added, F.nvl(quantity, F.lit(1)))
        .when(removed, -F.nvl(quantity, F.lit(_EVERYTHING)))
        .when(event == "purchase", -_EVERYTHING)
    )
    so_far = (
        Window.partitionBy(fields["customer_id"].value, fields["product_id"].value)
        .orderBy(fields["event_time"].value)
        .rangeBetween(Window.unboundedPreceding, Window.currentRow)
    )
    table, net = table.adding("net", F.sum(change).over(so_far))
    # A cart never holds less than nothing: what it holds is the rise since the lowest sum.
    table, held = table.adding("held", net - F.least(F.min(net).over(so_far), F.lit(0)))
    renamed = F.when(removed & (held > 0), "lower_quantity").otherwise(event)
    return table, fields | {"event_type": kind.holding(renamed)}
