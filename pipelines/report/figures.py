"""What the report says of a publish as a whole."""

from typing import Any, NamedTuple

import polars as pl
from deltalake.exceptions import DeltaError

from pipelines.bundles.changes import changes
from pipelines.publishing.live import Live
from pipelines.tables import BUNDLES
from pipelines.warehouse.records import Publish

SOURCES = ("observed", "predicted", "pinned")


class Since(NamedTuple):
    """The publish before the live one, and what changed: None if its files have been removed."""

    publish: Publish
    changed: pl.DataFrame | None


def since_previous(live: Live, bundles: pl.DataFrame) -> Since | None:
    for version, publish in live.warehouse.publishes():
        if version < live.version:
            try:
                return Since(publish, changes(live.warehouse.read(BUNDLES, version), bundles))
            except FileNotFoundError, DeltaError:
                return Since(publish, None)
    return None


def coverage(products: pl.DataFrame, bundles: pl.DataFrame) -> pl.DataFrame:
    """For each category, largest first: its `products`, those `covered`, and `slots` by source."""
    filled = bundles.group_by("category").agg(
        covered=pl.col("driver_id").n_unique(),
        slots=pl.len(),
        **{source: (pl.col("source") == source).sum() for source in SOURCES},
    )
    return (
        products.group_by("category")
        .len("products")
        .join(filled, "category", "left")
        .fill_null(0)
        .sort("products", "category", descending=[True, False])
    )


def most_offered(products: pl.DataFrame, bundles: pl.DataFrame) -> dict[str, Any] | None:
    """The `name` of the product that is in most `bundles`, and their number."""
    offered = bundles.group_by("product_id").len("bundles").join(products, "product_id", "left")
    top = offered.top_k(1, by=["bundles", "product_id"])
    return next(
        iter(top.select("bundles", name=pl.coalesce("title", "product_id")).to_dicts()), None
    )
