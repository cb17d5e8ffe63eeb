"""The one function that selects bundles, and says why it passed over the rest."""

from datetime import date

import numpy as np
import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.filters import Filters, Verdict
from pipelines.bundles.rules.model import Rules, first_match, objections
from pipelines.bundles.substitutes import fill_slots
from pipelines.tables import row_numbers


def judge(
    reserves: pl.DataFrame,
    products: pl.DataFrame,
    rules: Rules,
    config: BundleConfig,
    day: date,
) -> pl.DataFrame:
    """The reserves and pins, best first by driver, with `category`, `source` and a `verdict`.

    Those that are shown have a `rank`. `rule` names the rule that pinned or forbade an offer, and
    `label` why its product is withheld, or else which kind of restricted goods it is.
    """
    offers = _with_pins(reserves, products, rules, day).sort(
        "driver",
        "pin_row",
        "score",
        "product_id",
        descending=[False, False, True, False],
        nulls_last=True,
    )
    filters, pinned = Filters(products, config), offers["pin"].is_not_null()
    driver, product, is_pin = (x.to_numpy() for x in (offers["driver"], offers["product"], pinned))
    objection = objections(offers, products, rules, day)
    floor = -np.inf if config.min_score is None else config.min_score
    refusals = {
        Verdict.RULE: objection.is_not_null(),
        **{name: pl.Series(x) for name, x in filters.refusals(driver, product, is_pin).items()},
        Verdict.LOW_SCORE: ~pinned & (offers["score"] <= floor),
    }
    offers = offers.with_columns(verdict=_first_true(refusals))

    open_rows = np.flatnonzero(offers["verdict"].is_null().to_numpy())
    ranks, rivals = fill_slots(driver, product, is_pin, open_rows, filters.substitutes, config.size)
    rank, rival = (pl.Series(x).replace(-1, None) for x in (ranks, rivals))
    outcomes = {
        Verdict.SHOWN: rank.is_not_null(),
        Verdict.DUPLICATE: rival.is_not_null(),
        Verdict.OUTRANKED: pl.lit(True),
    }
    observed = _is_observed(config)
    return offers.with_columns(
        category=products["category"].gather(driver),
        rank=rank,
        source=_first_true({"pinned": pinned, "observed": observed, "predicted": pl.lit(True)}),
        verdict=pl.coalesce("verdict", _first_true(outcomes)),
        rule=pl.coalesce(objection, "pin"),
        label=pl.coalesce(products["withheld"], products["restricted"]).gather(product),
        rival_id=products["product_id"].gather(rival),
    ).drop("driver", "product", "pin", "pin_row")


def shown(offers: pl.DataFrame) -> pl.DataFrame:
    return offers.filter(pl.col("rank").is_not_null())


def _is_observed(config: BundleConfig) -> pl.Expr:
    """Whether several customers bought the pair, and more than chance would give.

    By chance their number is Poisson with mean n / lift, and Chernoff's bound gives
    P(at least n) <= exp(-n (ln lift - 1 + 1 / lift)). Customers are counted, not carts, because
    one customer's carts are not independent.
    """
    customers, lift = pl.col("customers"), pl.col("lift")
    several = customers >= config.observed_customers
    if config.observed_p_value is None:
        return several
    surprise = customers * (lift.log() - 1 + 1 / lift)
    return several & (lift > 1) & (surprise >= -np.log(config.observed_p_value))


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
