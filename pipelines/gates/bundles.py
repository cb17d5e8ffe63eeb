"""The output gate: are these bundles valid, and fit to replace the live ones?

The invariants are counted afresh from the catalog, by other means than those that selected them.
"""

import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.gates.checks import Check, Figure, Report, validate
from pipelines.gates.config import GateConfig

_MIN_LIVE_SLOTS = 20
_INVARIANTS = {
    "unknown_product": "go-togethers that are unavailable or not in the catalog",
    "substitute": "go-togethers that are their driver, its variant or its substitute",
    "diversity": "go-togethers that repeat a type or a family in their bundle",
    "price": "go-togethers over the price limit",
    "rank": "ranks that repeat, skip or pass the bundle's size",
    "score": "scores that are not finite",
}


def check_bundles(
    bundles: pl.DataFrame,
    products: pl.DataFrame,
    categories: list[str],
    live: pl.DataFrame,
    reranked: set[str],
    config: BundleConfig,
    gates: GateConfig,
    force: bool,
) -> Report:
    """Judge each category. `live` is what to compare with; `reranked` ones are meant to change."""
    checks = [
        *(
            Check(name, f"the number of {what}", high=0, invariant=True)
            for name, what in _INVARIANTS.items()
        ),
        Check("coverage", "the ratio of filled slots to the live table's", low=gates.min_coverage),
        Check("change", "the share of live pairs that are replaced", high=gates.max_change),
    ]
    figures = {category: dict.fromkeys(_INVARIANTS, Figure(0)) for category in categories}
    for row in _violations(bundles, products, config).iter_rows(named=True):
        figures[row["category"]] = {name: Figure(row[name]) for name in _INVARIANTS}
    filled = dict(bundles.group_by("category").len().rows())
    for category, slots, kept in (
        _overlap(live, bundles).filter(pl.col("slots") >= _MIN_LIVE_SLOTS).rows()
    ):
        now = filled.get(category, 0)
        figures[category]["coverage"] = Figure(now / slots, f"{now:,} against {slots:,}")
        if category not in reranked:
            figures[category]["change"] = Figure(1 - kept / slots, f"{kept:,} of {slots:,} remain")
    return validate(checks, figures, force)


def _violations(
    bundles: pl.DataFrame, products: pl.DataFrame, config: BundleConfig
) -> pl.DataFrame:
    facts = products.select(
        "product_id", "product_type", "family", "price", "available", "substitutes"
    )
    rows = bundles.join(facts, "product_id", "left").join(
        facts, left_on="driver_id", right_on="product_id", how="left", suffix="_of_driver"
    )

    def shared(column: str) -> pl.Expr:
        return pl.col(column) == pl.col(f"{column}_of_driver")

    def repeated(column: str) -> pl.Expr:
        return pl.col(column).is_not_null() & (pl.len().over("driver_id", column) > 1)

    limit = config.max_price_ratio * pl.col("price_of_driver")
    last_rank = pl.len().over("driver_id").clip(upper_bound=config.size)
    broken = {
        "unknown_product": ~pl.col("available").fill_null(False),
        "substitute": shared("product_type")
        | shared("family")
        | pl.col("substitutes_of_driver").list.contains(pl.col("product_id"))
        | pl.col("substitutes").list.contains(pl.col("driver_id")),
        "diversity": repeated("product_type") | repeated("family"),
        "price": (pl.col("price") > limit) & (pl.col("source") != "pinned"),
        "rank": repeated("rank") | ~pl.col("rank").is_between(1, last_rank),
        "score": ~pl.col("score").is_finite().fill_null(False),
    }
    return rows.select("category", **broken).group_by("category").sum()


def _overlap(live: pl.DataFrame, bundles: pl.DataFrame) -> pl.DataFrame:
    pairs = bundles.select("driver_id", "product_id", kept=True)
    joined = live.join(pairs, ["driver_id", "product_id"], "left")
    return joined.group_by("category").agg(slots=pl.len(), kept=pl.col("kept").sum())
