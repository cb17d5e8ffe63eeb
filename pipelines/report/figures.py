"""What the report says of a publish as a whole."""

from typing import NamedTuple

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
            except (FileNotFoundError, DeltaError):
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
