"""What a build says of its publish."""

from collections.abc import Iterator

import polars as pl

from pipelines.bundles import wording
from pipelines.publishing.live import Live
from pipelines.publishing.publish import Published
from pipelines.warehouse.records import Run

_NAMED = 3


def figures_of(result: Published) -> dict[str, float]:
    bundles = result.bundles.select("category", "driver_id", "source").filter(
        pl.col("category").is_in(result.categories)
    )
    return {
        "bundles.drivers": bundles["driver_id"].n_unique(),
        "bundles.slots": len(bundles),
        "bundles.observed": len(bundles.filter(source="observed")),
    }


def summary(result: Published, run: Run, products: pl.DataFrame, live: Live) -> Iterator[str]:
    """`products` is the run's catalog."""
    drivers, slots, observed = figures_of(result).values()
    yield (
        f"{drivers:,} products have a bundle: {slots:,} go-togethers, "
        f"{observed:,} of them observed in carts"
    )
    yield from _kept_out(products)
    empty = set(result.categories) - set(result.bundles["category"].unique())
    if bare := sorted(empty & set(run.categories)):
        yield from _bare_categories(products.filter(pl.col("category").is_in(bare)), live)
    if gone := sorted(empty - set(run.categories)):
        yield f"removed {', '.join(gone)}: no longer in the catalog"
    if result.swept:
        yield f"also updated for today's catalog and rules: {', '.join(result.swept)}"
    yield from of_arms(result, live)


def of_arms(result: Published, live: Live) -> Iterator[str]:
    if notice := paused(live):
        yield notice
        return
    for arm in live.publish.arms:
        rows = result.arms.filter(pl.col("category").is_in(result.categories), arm=arm.name)
        yield f"arm {arm}: {rows['driver_id'].n_unique():,} products have a bundle"


def paused(live: Live) -> str | None:
    if not ((experiment := live.publish.experiment) and (waiting := live.waiting_arms())):
        return None
    return (
        f"Experiment {experiment.name} is paused until the next `gotogether build`, since no live "
        f"run has scored {', '.join(waiting)}. Every customer gets the control, and has no arm."
    )


def _kept_out(products: pl.DataFrame) -> Iterator[str]:
    """The withheld and the restricted products by kind, naming the best sellers of each."""
    for column, words in (("withheld", wording.withheld), ("restricted", wording.restricted)):
        marked = products.drop_nulls(column).sort(column, -pl.col("carts"), "product_id")
        for (kind,), rows in marked.group_by(column, maintain_order=True):
            names = ", ".join(map(wording.label, rows.head(_NAMED).iter_rows(named=True)))
            more = ", ..." if len(rows) > _NAMED else ""
            yield f"{len(rows):,} {words(str(kind))}: {names}{more}"


def _bare_categories(products: pl.DataFrame, live: Live) -> Iterator[str]:
    """Each category under the reason that most of its products have."""
    reasons = products.join(live.reasons(products["product_id"].to_list()), "product_id")
    commonest = reasons.group_by("category").agg(pl.col("reason").mode().min()).sort("category")
    for reason, names in commonest.group_by("reason", maintain_order=True).agg("category").rows():
        yield f"no bundles in {', '.join(names)}. For a product there, {reason}"
