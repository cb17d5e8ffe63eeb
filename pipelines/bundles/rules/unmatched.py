"""Blocks that have lost their product, as when a shop changes its ids."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from pipelines.bundles.rules.model import Rules
from pipelines.bundles.wording import printable

_NAMES = {
    "brand": "brand",
    "product_type": "product_type",
    "category": "category",
    "product_category": "category",
}


def unmatched_blocks(rules: Rules, products: pl.DataFrame, day: date) -> Iterator[str]:
    """A sentence for each block in force that names nothing in `products`."""
    if not (rules.blocks or rules.sheet):
        return
    ids = {*products["product_id"], *products["parent_id"].drop_nulls()}
    for block in rules.blocks:
        if ids.isdisjoint(block.variants):
            yield printable(
                f"{block} no longer matches any product. If its id has changed, block the new one; "
                f"if it is gone for good: gotogether unblock {block.product_id}"
            )
    names = {cell: set(products[x].unique().str.to_lowercase()) for cell, x in _NAMES.items()}
    for rule in rules.active("block", day):
        cells = rule.model_dump(exclude_none=True)
        lost: list[str] = [
            x for x in ("driver_id", "product_id") if x in cells and cells[x] not in ids
        ]
        lost += [x for x in names if x in cells and cells[x].lower() not in names[x]]
        if lost:
            yield printable(
                f"{rule} no longer matches any product: the catalog has no {lost[0]} "
                f"{cells[lost[0]]!r}. Correct the sheet, and load it with `gotogether rules`."
            )
