"""The bundles that may be ranked: the live ones, or the shop's own kits."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from bunca import incidence
from pipelines.inputs.product_keys import ProductKeys
from pipelines.tables import TEXT, row_numbers

LISTING = pl.Schema({"bundle_id": TEXT, "driver_id": TEXT, "product_ids": pl.List(TEXT)})


class Bundles(NamedTuple):
    """Each matrix has a column for every product of the catalog."""

    table: pl.DataFrame
    """The columns of LISTING, and the kinds that are `restricted`."""
    members: csr_array
    leads: csr_array
    """A bundle's driver, or every product of a kit."""
    kinds: csr_array
    """A row for each kind of restricted goods."""
    types: csr_array
    """A row for each product type. A product without one is a type of its own."""

    @classmethod
    def of(
        cls, listing: pl.DataFrame, catalog: pl.DataFrame, restricted: Mapping[str, str]
    ) -> Self:
        """`restricted` gives the kind of each such product."""
        kind = pl.element().replace_strict(restricted, default=None, return_dtype=TEXT)
        kinds = pl.col("product_ids").list.eval(kind).list.drop_nulls().list.unique().list.sort()
        table = listing.sort("bundle_id").with_columns(restricted=kinds)
        lines = table.with_row_index().explode("product_ids")
        lines = lines.with_columns(item=row_numbers(catalog, lines["product_ids"]))
        is_lead = (pl.col("driver_id") == pl.col("product_ids")).fill_null(True)
        members, leads = (
            incidence("members", x.select("index", "item").to_numpy(), (len(table), len(catalog)))
            for x in (lines, lines.filter(is_lead))
        )
        kind_of = catalog["product_id"].replace_strict(restricted, default=None, return_dtype=TEXT)
        type_of = catalog["product_type"].fill_null(catalog["product_id"])
        return cls(table, members, leads, _grouped(kind_of), _grouped(type_of))


def of_drivers(bundles: pl.DataFrame) -> pl.DataFrame:
    """Rows of LISTING, from those of the table `bundles` in order of rank."""
    grouped = bundles.group_by("driver_id").agg("product_id")
    products = pl.concat_list("driver_id", "product_id")
    return grouped.select(pl.col("driver_id").alias("bundle_id"), "driver_id", product_ids=products)


def of_kits(kits: pl.DataFrame, catalog: pl.DataFrame) -> pl.DataFrame:
    """Rows of LISTING, with ids as the catalog spells them."""
    ids, unnamed = catalog["product_id"], catalog.clear().select("product_id", product_name="title")
    items = kits.select(ProductKeys.of(catalog, ids.clear(), unnamed).find(pl.col("product_id")))
    kits = kits.with_columns(
        product_ids=ids.gather(items.to_series()).fill_null(kits["product_id"])
    )
    grouped = kits.group_by("bundle_id").agg(pl.col("product_ids").unique(maintain_order=True))
    return grouped.with_columns(driver_id=pl.lit(None, TEXT)).select(*LISTING)


def wholly_within(listing: pl.DataFrame, product_ids: Collection[str]) -> pl.DataFrame:
    is_within = pl.element().is_in(pl.Series(list(product_ids), dtype=TEXT).implode())
    return listing.filter(pl.col("product_ids").list.eval(is_within).list.all())


def _grouped(names: pl.Series) -> csr_array:
    groups = names.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    items = np.flatnonzero(groups)
    pairs = np.column_stack([groups[items] - 1, items])
    return incidence("groups", pairs, (int(groups.max()), len(names)))
