"""Figures from per-driver sums, with bootstrap intervals."""

from functools import cache

import numpy as np
import polars as pl

from pipelines.ranking.config import RankingConfig

HEAD_CARTS = 50
OF_METHOD = ("hits", "hit_adds", "recall", "ndcg", "habit")
HEADLINE = ("hits", "beyond_chance", "beyond_habit")
_RESAMPLES, _GROUPS = 1000, 512
# Each metric is 100 times a ratio of two sums over drivers.
RATIOS = {
    "hits": ("hits", "adds"),
    "beyond_chance": ("beyond_chance", "adds"),
    "beyond_habit": ("beyond_habit", "adds"),
    "hit_rate": ("hit_adds", "adds"),
    "recall": ("recall", "open_adds"),
    "ndcg": ("ndcg", "open_adds"),
    "filled": ("slots", "room"),
    "covered": ("covered", "drivers"),
    "best_seller_share": ("best_seller_slots", "slots"),
}


def per_driver(
    sums: pl.DataFrame, products: pl.DataFrame, method: int, slots: np.ndarray
) -> pl.DataFrame:
    """The columns that RATIOS names, for one method, with each driver's category and slice."""
    history = pl.col("history")
    table = products.select("product_id", "category", "graph", "scope", "product_type").hstack(sums)
    share = np.append(table["before"] / max(table["before"].sum(), 1), 0)
    top_percent = (
        history.rank("ordinal", descending=True).over("graph") < 1 + pl.len().over("graph") / 100
    )
    is_best_seller = np.append(table.select(top_percent).to_series(), False)
    types = pl.coalesce("product_type", "product_id").n_unique().over("scope")
    return table.select(
        "category",
        "adds",
        "open_adds",
        *(pl.col(f"{method} {name}").alias(name) for name in OF_METHOD),
        driver_id="product_id",
        slice=pl.when(history == 0)
        .then(pl.lit("new"))
        .when(history < HEAD_CARTS)
        .then(pl.lit("tail"))
        .otherwise(pl.lit("head")),
        beyond_chance=pl.col(f"{method} hits") - pl.col("after") * share[slots].sum(axis=1),
        beyond_habit=pl.col(f"{method} hits")
        - pl.col(f"{method} habit")
        - pl.col("unknown") * share[slots].sum(axis=1),
        slots=(slots >= 0).sum(axis=1),
        room=(types - 1).clip(upper_bound=slots.shape[1]),
        covered=slots[:, 0] >= 0,
        drivers=1,
        best_seller_slots=is_best_seller[slots].sum(axis=1),
    )


def parts_of(drivers: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """All drivers, each slice and each category."""
    parts = {"all": drivers}
    for column, prefix in (("slice", ""), ("category", "category.")):
        groups = drivers.partition_by(column, as_dict=True)
        parts |= {f"{prefix}{name}": part for (name,), part in sorted(groups.items())}
    return parts


def summarise(parts: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Every ratio of every part, with its 95% interval."""
    rows = [
        (name, metric, *found)
        for name, part in parts.items()
        for metric, (top, bottom) in RATIOS.items()
        if (found := interval(part[top].to_numpy(), part[bottom].to_numpy()))
    ]
    return pl.DataFrame(rows, ["part", "metric", "value", "low", "high"], orient="row")


def interval(top: np.ndarray, bottom: np.ndarray) -> tuple[float, float, float] | None:
    """100 * sum(top) / sum(bottom), and its 95% interval from resampling drivers.

    Drivers are resampled in groups, which costs the same for any catalog and has the same variance.
    """
    if not bottom.sum():
        return None
    groups = min(_GROUPS, len(top))
    tops, bottoms = (np.bincount(np.arange(len(x)) % groups, x) for x in (top, bottom))
    weights = _weights()[:, :groups]
    low, high = np.quantile(weights @ tops / (weights @ bottoms), [0.025, 0.975])
    return 100 * float(top.sum() / bottom.sum()), 100 * float(low), 100 * float(high)


def aim(gains: dict[str, float], config: RankingConfig) -> float:
    """What scores aim at, from the HEADLINE figures or from gains in them."""
    beyond = np.interp(config.habit_share, [0, 1], [gains["beyond_chance"], gains["beyond_habit"]])
    return float(np.interp(config.chance_share, [0, 1], [gains["hits"], beyond]))


def difference(
    first: pl.DataFrame, second: pl.DataFrame, metric: str
) -> tuple[float, float, float] | None:
    """The second's metric less the first's, paired by driver. Both saw the same carts."""
    top, bottom = RATIOS[metric]
    both = first.join(second, "driver_id", suffix="_2").sort("driver_id")
    gain = both[f"{top}_2"].cast(pl.Float64) - both[top].cast(pl.Float64)
    return interval(gain.to_numpy(), both[bottom].to_numpy())


@cache
def _weights() -> np.ndarray:
    """The Bayesian bootstrap's: none is 0, so no resample is empty."""
    return np.random.default_rng(0).exponential(size=(_RESAMPLES, _GROUPS))
