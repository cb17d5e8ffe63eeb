"""The one function that selects bundles, and says why it passed over the rest."""

from datetime import date
from enum import StrEnum

import numpy as np
import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Rules, first_match, objections
from pipelines.bundles.substitutes import Substitutes, fill_slots
from pipelines.tables import row_numbers


class Verdict(StrEnum):
    """What became of an offer. The first that applies, in this order, is given."""

    RULE = "rule"
    UNAVAILABLE = "unavailable"
    SUBSTITUTE = "substitute"
    PRICE = "price"
    LOW_SCORE = "low_score"
    SHOWN = "shown"
    DUPLICATE = "duplicate"
    """A substitute of a better go-together, named in `rival_id`."""
    OUTRANKED = "outranked"


def judge(
    reserves: pl.DataFrame,
    products: pl.DataFrame,
    rules: Rules,
    config: BundleConfig,
    day: date,
) -> pl.DataFrame:
    """The reserves and pins, best first by driver, with `category`, `source` and a `verdict`.

    Those that are shown have a `rank`. `rule` names the rule that pinned or forbade an offer.
    """
    offers = _with_pins(reserves, products, rules, day).sort(
        "driver",
        "pin_row",
        "score",
        "product_id",
        descending=[False, False, True, False],
        nulls_last=True,
    )
    substitutes = Substitutes(products)
    driver, product = offers["driver"].to_numpy(), offers["product"].to_numpy()
    pinned, objection = pl.col("pin").is_not_null(), objections(offers, products, rules, day)
    price = products["price"]
    floor = -np.inf if config.min_score is None else config.min_score
    filters = {
        Verdict.RULE: objection.is_not_null(),
        Verdict.UNAVAILABLE: ~products["available"].gather(product),
        Verdict.SUBSTITUTE: pl.Series(substitutes.test(driver, product)),
        Verdict.PRICE: ~pinned & (price[product] > config.max_price_ratio * price[driver]),
        Verdict.LOW_SCORE: ~pinned & (pl.col("score") < floor),
    }
    offers = offers.with_columns(verdict=_first_true(filters))

    open_rows = np.flatnonzero(offers["verdict"].is_null().to_numpy())
    ranks, rivals = fill_slots(driver, product, open_rows, substitutes, config.size)
    rank, rival = (pl.Series(x).replace(-1, None) for x in (ranks, rivals))
    outcomes = {
        Verdict.SHOWN: rank.is_not_null(),
        Verdict.DUPLICATE: rival.is_not_null(),
        Verdict.OUTRANKED: pl.lit(True),
    }
    observed = pl.col("customers") > 0
    return offers.with_columns(
        category=products["category"].gather(driver),
        rank=rank,
        source=_first_true({"pinned": pinned, "observed": observed, "predicted": pl.lit(True)}),
        verdict=pl.coalesce("verdict", _first_true(outcomes)),
        rule=pl.coalesce(objection, "pin"),
        rival_id=products["product_id"].gather(rival),
    ).drop("driver", "product", "pin", "pin_row")


def shown(offers: pl.DataFrame) -> pl.DataFrame:
    return offers.filter(pl.col("rank").is_not_null())


def _with_pins(
    reserves: pl.DataFrame, products: pl.DataFrame, rules: Rules, day: date
) -> pl.DataFrame:
    """Add today's pins, and each offer's row numbers. A pin of a delisted product is left out."""
    pins = rules.active("pin", day)
    pairs = pl.DataFrame(
        [(rule.driver_id, rule.product_id, rule.row) for rule in pins],
        {"driver_id": pl.String, "product_id": pl.String, "pin_row": pl.Int32},
        orient="row",
    ).unique(["driver_id", "product_id"], keep="first")
    offers = reserves.join(pairs, ["driver_id", "product_id"], "full", coalesce=True)
    offers = offers.with_columns(
        pl.col("score").fill_null(0),
        driver=row_numbers(products, offers["driver_id"]),
        product=row_numbers(products, offers["product_id"]),
    ).drop_nulls(["driver", "product"])
    offers = offers.with_columns(pin=first_match(offers, products, pins))
    return offers.filter(pl.col("pin").is_not_null() | pl.col("origin").is_not_null())


def _first_true(cases: dict) -> pl.Expr:
    return pl.coalesce(pl.when(case).then(pl.lit(str(name))) for name, case in cases.items())
