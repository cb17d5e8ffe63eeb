"""A run's catalog, completed with what its titles and its carts tell."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import polars as pl
from pyspark.sql import SparkSession

from pipelines.bundles.filters import Filters
from pipelines.bundles.fit_models import device_models
from pipelines.bundles.restricted import restricted_kinds
from pipelines.bundles.wording import Names
from pipelines.config import Config
from pipelines.graphs.co_cart import ShopCarts
from pipelines.graphs.families import with_substitutes
from pipelines.graphs.kinds import Period
from pipelines.graphs.padded import PaddedGraph
from pipelines.inputs.load import Inputs
from pipelines.ranking.estimates import Estimates
from pipelines.tables import PRODUCTS


def described(spark: SparkSession, inputs: Inputs, config: Config) -> pl.DataFrame:
    """Rows of `products`, without what only carts can tell."""
    products = PRODUCTS.conform(with_substitutes(spark, inputs.catalog, inputs.similar_items))
    restricted = restricted_kinds(products, config.restricted)
    return products.with_columns(restricted=restricted, fits=device_models(products))


def with_sales(
    products: pl.DataFrame, carts: ShopCarts, config: Config, is_dated: bool
) -> pl.DataFrame:
    """Add `carts`, and the reasons for `withheld` that the carts give."""
    reasons = {"add_on": carts.is_add_on} | carts.sales.withheld(config.carts, is_dated)._asdict()
    found = (pl.when(pl.Series(applies)).then(pl.lit(name)) for name, applies in reasons.items())
    return products.with_columns(withheld=pl.coalesce("withheld", *found), carts=carts.sales.carts)


def estimates_of(
    graph: PaddedGraph, period: Period, products: pl.DataFrame, config: Config
) -> Estimates:
    """Candidates pass the filters of the selection, so that none takes a place in vain."""
    if period == Period.EARLIER:  # which cannot know what has stopped selling since
        products = products.with_columns(withheld=None)
    on_offer = products.select(pl.col("available") & pl.col("withheld").is_null()).to_series()
    return Estimates(graph, Filters(products, config.bundles).allows, on_offer.to_numpy())


def cleaning_notes(
    carts: ShopCarts, products: pl.DataFrame, config: Config, last_day: date | None
) -> Iterator[str]:
    if oversized := carts.counts["oversized_carts"]:
        limit = config.carts.max_products
        yield f"left out {oversized:,} with over {limit} products (carts.max_products)"
    if shared := carts.counts["shared_id_carts"]:
        yield f"counted {shared:,} as anonymous: their customer id is shared by many people"
    for week in np.unique(carts.bursts[:, 1]).tolist() if last_day else ():
        burst, name = carts.bursts[carts.bursts[:, 1] == week], Names(products)
        bought = ", ".join(map(name, products["product_id"].gather(burst[:4, 0])))
        yield (
            f"left out a burst of about {burst[:, 2].max():,} new accounts, in the week to "
            f"{last_day - timedelta(weeks=week)}, that bought {bought}"  # type: ignore[operator]
        )
