"""The sample store as the two tables that a shop would export."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from pipelines.sample.carts import Shelves, fill_carts
from pipelines.sample.config import MARKER, SampleConfig
from pipelines.sample.products import make_products

LAST_DAY = date(2025, 12, 31)
_CARTS, _CUSTOMERS, _DAYS = 20_000, 4_000, 365
_HOUR, _DAY = 3_600, 86_400


@dataclass(frozen=True)
class Store:
    events: pl.DataFrame
    catalog: pl.DataFrame


def generate(config: SampleConfig, last_day: date | None = None) -> Store:
    """A year of a synthetic shop. `pipelines.sample.assortment` lists what is planted in it."""
    rng = np.random.default_rng(config.seed)
    products = make_products(config.scale, rng)
    carts = _visits(config.scale, last_day or LAST_DAY, rng)
    lines = fill_carts(len(carts), Shelves(products, rng))
    lines = lines.hstack(carts[lines["cart"]]).with_columns(
        product_id=products["product_id"].gather(lines["product"]),
        viewed=rng.random(len(lines)) < 0.3,
    )
    marker = pl.lit(True).alias(MARKER)
    return Store(_events(lines).with_columns(marker), products.drop("appeal").with_columns(marker))


def _visits(scale: float, last_day: date, rng: np.random.Generator) -> pl.DataFrame:
    """One row per cart: who came, when (in epoch seconds), and whether they paid."""
    count = round(_CARTS * scale)
    day = (last_day - date(1970, 1, 1)).days - np.arange(count)[::-1] * _DAYS // count
    loyalty = rng.gamma(2.0, size=round(_CUSTOMERS * scale))
    visits = pl.DataFrame(
        {
            "start": day * _DAY + rng.integers(7 * _HOUR, 22 * _HOUR, count),
            "customer": rng.choice(len(loyalty), count, p=loyalty / loyalty.sum()),
            "signed_in": rng.random(count) < 0.9,
            "paid": rng.random(count) < 0.7,
        }
    )
    return visits.with_columns(
        cart_id=pl.format("cart-{}", pl.int_range(1, count + 1)),
        customer_id=pl.when("signed_in").then(pl.format("guest-{}", "customer")),
    )


def _events(lines: pl.DataFrame) -> pl.DataFrame:
    """A customer handles one product a minute, and pays for all that are left at once."""
    fate, start = pl.col("fate"), pl.col("start")
    lines = lines.with_columns(at=start + 60 * pl.int_range(pl.len()).over("cart"))
    steps = {
        "view": ((fate == "seen") | pl.col("viewed"), pl.col("at")),
        "add_to_cart": (fate != "seen", pl.col("at") + 20),
        "remove_from_cart": (fate == "removed", pl.col("at") + 40),
        "purchase": ((fate == "kept") & pl.col("paid"), start + _HOUR // 2),
    }
    events = pl.concat(
        lines.filter(happens).select(
            "cart_id",
            "customer_id",
            "product_id",
            event_type=pl.lit(name),
            event_time=pl.from_epoch(second).dt.replace_time_zone("UTC"),
        )
        for name, (happens, second) in steps.items()
    )
    return events.sort("event_time", maintain_order=True)
