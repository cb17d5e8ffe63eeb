"""The one function that selects bundles, and says why it passed over the rest."""

from datetime import date
from enum import StrEnum

import numpy as np
import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Rules, first_match, objections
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
    ranks, rivals = _fill_slots(driver, product, open_rows, substitutes, config.size)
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


class Substitutes:
    """Two products stand in for each other if they share a type or a family, or are listed."""

    def __init__(self, products: pl.DataFrame) -> None:
        products, own = products.with_row_index(), pl.col("index")
        groups = products.select(
            pl.when(pl.col(name).is_null()).then(own).otherwise(own.min().over(name)).alias(name)
            for name in ("product_type", "family")
        )
        self._types, self._families = (column.to_numpy() for column in groups)
        listed = products.select("substitutes", row=own).explode("substitutes").drop_nulls()
        rows, others = listed["row"].to_numpy(), row_numbers(products, listed["substitutes"])
        self._listed = np.sort(self._key(rows, others.to_numpy()))

    def test(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For two arrays of row numbers."""
        alike = self._types[first] == self._types[second]
        alike |= self._families[first] == self._families[second]
        if len(self._listed):
            keys = self._key(first, second)
            alike |= self._listed.take(self._listed.searchsorted(keys), mode="clip") == keys
        return alike

    @staticmethod
    def _key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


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


def _fill_slots(
    driver: np.ndarray, product: np.ndarray, rows: np.ndarray, substitutes: Substitutes, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """One slot a round: each driver takes its best open offer, which shuts out its substitutes."""
    ranks, rivals = np.full((2, len(driver)), -1, np.int32)
    for rank in range(1, size + 1):
        is_best = np.diff(driver[rows], prepend=-1) != 0
        ranks[rows[is_best]] = rank
        winner = product[rows[is_best]][is_best.cumsum() - 1]
        beaten = substitutes.test(winner, product[rows]) & ~is_best
        rivals[rows[beaten]] = winner[beaten]
        rows = rows[~(is_best | beaten)]
    return ranks, rivals


def _first_true(cases: dict) -> pl.Expr:
    return pl.coalesce(pl.when(case).then(pl.lit(str(name))) for name, case in cases.items())
