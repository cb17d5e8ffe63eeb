"""What a commerce platform's export means, where a mapping of columns cannot say it."""

from collections.abc import Callable

from pipelines.inputs.platforms import ga4, shopify, square, woocommerce
from pipelines.readers.table import Fields, Table

_ADAPTERS: dict[tuple[str, str], Callable[[Table, Fields], tuple[Table, Fields]]] = {
    ("ga4", "events"): ga4.events,
    ("shopify", "catalog"): shopify.catalog,
    ("square", "events"): square.events,
    ("square", "catalog"): square.catalog,
    ("woocommerce", "catalog"): woocommerce.catalog,
}


def adapt(platform: str | None, table: Table, fields: Fields) -> tuple[Table, Fields]:
    """The table and its fields by role, as the platform means them."""
    return _ADAPTERS[platform, table.name](table, fields) if platform else (table, fields)
