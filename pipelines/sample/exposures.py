"""A synthetic log of the sample store's site during an experiment, and what its bundles sold."""

from collections.abc import Callable
from datetime import timedelta

import numpy as np
import polars as pl

from pipelines.sample.assortment import ACCESSORIES
from pipelines.sample.config import MARKER
from pipelines.sample.store import Store

Site = Callable[[str, str], tuple[str | None, list[str]]]
"""From a driver and a customer to the arm and the go-togethers."""

_CLICK_ACCESSORY, _CLICK_OTHER, _ADD_CLICKED = 0.2, 0.02, 0.6


def simulate(store: Store, site: Site, days: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The exposures of the store's last `days`, and all its events, with prices and these sales.

    A signed-in customer sees the page of every product that they handle. They click the driver's
    planted accessories far more often than anything else, and buy what they add if they pay.
    """
    rng, time = np.random.default_rng(seed), pl.col("event_time")
    recent = store.events.filter(time.dt.date() > time.max().dt.date() - timedelta(days))
    pages = (
        recent.drop_nulls("customer_id")
        .unique(["cart_id", "product_id"], keep="first", maintain_order=True)
        .select("cart_id", "customer_id", "event_time", driver_id="product_id")
    )
    types = dict(store.catalog.select("product_id", "product_type").rows())

    def visit(driver: str, customer: str) -> tuple:
        arm, shown = site(driver, customer)
        wanted = ACCESSORIES.get(types[driver], ())
        rates = (_CLICK_ACCESSORY if types.get(id) in wanted else _CLICK_OTHER for id in shown)
        clicked = [id for id, rate in zip(shown, rates, strict=True) if rng.random() < rate]
        return arm, shown, clicked, [id for id in clicked if rng.random() < _ADD_CLICKED]

    schema = {"arm": pl.String()} | dict.fromkeys(("shown", "clicked", "added"), pl.List(pl.String))
    visits = [visit(*page) for page in pages.select("driver_id", "customer_id").rows()]
    pages = pages.hstack(pl.DataFrame(visits, schema, orient="row"))
    exposures = pages.drop("cart_id").with_columns(pl.lit(True).alias(MARKER))
    return exposures, _with_sales(store, pages)


def _with_sales(store: Store, pages: pl.DataFrame) -> pl.DataFrame:
    paid = store.events.filter(event_type="purchase")
    added = pages.select("cart_id", product_id="added").explode("product_id", empty_as_null=False)
    new = added.unique(maintain_order=True).join(paid, ["cart_id", "product_id"], "anti")
    sales = new.join(paid.drop("product_id").unique("cart_id", keep="first"), "cart_id")
    events = pl.concat([store.events, sales], how="diagonal")
    priced = events.join(store.catalog.select("product_id", "price"), "product_id", "left")
    return priced.sort("event_time", "cart_id", "product_id")
