"""The output gate: are these bundles valid, and fit to replace the live ones?

The invariants are counted afresh from the catalog, by other means than those that selected them.
"""

from typing import NamedTuple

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
    "withheld": "go-togethers that are withheld from all bundles",
    "restricted": "restricted go-togethers beside a driver of another kind",
    "rank": "ranks that repeat, skip or pass the bundle's size",
    "score": "scores that are not finite",
}


class Baseline(NamedTuple):
    """Live pairs to compare new bundles with. `reranked` categories are meant to change."""

    pairs: pl.DataFrame
    reranked: set[str]
    bounds: GateConfig


def check_bundles(
    bundles: pl.DataFrame,
    products: pl.DataFrame,
    categories: list[str],
    config: BundleConfig,
    baseline: Baseline | None = None,
    force: bool = False,
) -> Report:
    """Judge each category: by the invariants, and against a `baseline` if there is one."""
    checks = [
        Check(name, f"the number of {what}", high=0, invariant=True)
        for name, what in _INVARIANTS.items()
    ]
    figures = {category: dict.fromkeys(_INVARIANTS, Figure(0)) for category in categories}
    for row in _violations(bundles, products, config).iter_rows(named=True):
        figures[row["category"]] = {name: Figure(row[name]) for name in _INVARIANTS}
    if not baseline:
        return validate(checks, figures, force, quick=True)
    bounds, filled = baseline.bounds, dict(bundles.group_by("category").len().rows())
    checks += [
        Check("coverage", "the ratio of filled slots to the live table's", low=bounds.min_coverage),
        Check("change", "the share of live pairs that are replaced", high=bounds.max_change),
    ]
    for category, slots, kept in _overlap(baseline.pairs, bundles).rows():
        if category in figures and slots >= _MIN_LIVE_SLOTS:
            own, now = figures[category], filled.get(category, 0)
            own["coverage"] = Figure(now / slots, f"{now:,} against {slots:,}")
            if category not in baseline.reranked:
                own["change"] = Figure(1 - kept / slots, f"{kept:,} of {slots:,} remain")
    report = validate(checks, figures, force)
    if bounds.bundle_suites:
        from pipelines.gates.suites import check_suites

        rows = _described(bundles, products)
        subjects = {name: rows.filter(category=name) for name in categories}
        report.outcomes.extend(check_suites(bounds.bundle_suites, subjects))
    return report


def _described(bundles: pl.DataFrame, products: pl.DataFrame) -> pl.DataFrame:
    """The bundles as a shop's suites see them, with the facts of both products."""
    facts = pl.col("title", "brand", "price", "product_type", "subcategory")
    offered = products.select("product_id", facts, "attributes", product_category="category")
    drivers = products.select(facts.name.prefix("driver_"), driver_id="product_id")
    return bundles.join(offered, "product_id", "left", maintain_order="left").join(
        drivers, "driver_id", "left", maintain_order="left"
    )


def _violations(
    bundles: pl.DataFrame, products: pl.DataFrame, config: BundleConfig
) -> pl.DataFrame:
    facts = products.lazy().select(
        *("product_id", "product_type", "family", "substitutes"),
        *("price", "available", "withheld", "restricted"),
    )
    rows = (
        bundles.lazy()
        .join(facts, "product_id", "left")
        .join(facts, left_on="driver_id", right_on="product_id", how="left", suffix="_of_driver")
    )
    unpinned = pl.col("source") != "pinned"

    def shared(column: str) -> pl.Expr:
        return pl.col(column) == pl.col(f"{column}_of_driver")

    def repeated(column: str) -> pl.Expr:
        return pl.col(column).is_not_null() & (pl.len().over("driver_id", column) > 1)

    limit = config.max_price_ratio * pl.col("price_of_driver")
    last_rank = pl.len().over("driver_id").clip(upper_bound=config.size)
    broken = {
        "unknown_product": ~pl.col("available").fill_null(False),
        "substitute": (shared("product_type") & unpinned)
        | shared("family")
        | pl.col("substitutes_of_driver").list.contains(pl.col("product_id"))
        | pl.col("substitutes").list.contains(pl.col("driver_id")),
        "diversity": (repeated("product_type") & unpinned) | repeated("family"),
        "price": (pl.col("price") > limit) & unpinned,
        "withheld": pl.col("withheld").is_not_null() & unpinned,
        "restricted": pl.col("restricted").is_not_null()
        & ~shared("restricted").fill_null(False)
        & unpinned,
        "rank": repeated("rank") | ~pl.col("rank").is_between(1, last_rank),
        "score": ~pl.col("score").is_finite().fill_null(False),
    }
    return rows.select("category", **broken).group_by("category").sum().collect()


def _overlap(live: pl.DataFrame, bundles: pl.DataFrame) -> pl.DataFrame:
    pairs = bundles.select("driver_id", "product_id", kept=True)
    joined = live.join(pairs, ["driver_id", "product_id"], "left")
    return joined.group_by("category").agg(slots=pl.len(), kept=pl.col("kept").sum())
