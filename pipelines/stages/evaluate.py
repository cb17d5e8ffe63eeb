"""The `evaluate` stage: every method, measured on a run's held-out carts."""

import polars as pl
from pyspark.sql import functions as F

from pipelines.bundles.rules.model import Rules
from pipelines.bundles.selection import judge, shown
from pipelines.evaluation import metrics
from pipelines.evaluation.charts import ladder_chart, png
from pipelines.evaluation.outcomes import outcomes
from pipelines.graphs.nodes import Nodes
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.inputs.load import load_inputs
from pipelines.progress import say
from pipelines.publishing.promotion import find_promoted, promoted_files
from pipelines.ranking.methods import METHODS
from pipelines.spark.arrow import to_polars
from pipelines.stages.context import Context
from pipelines.stages.cutoffs import is_held_out
from pipelines.stages.score import reserves_of
from pipelines.stages.train import fit
from pipelines.tables import PRODUCTS, RESERVES
from pipelines.warehouse.records import PROMOTED, Run


def evaluate(context: Context, run: Run) -> pl.DataFrame:
    """For a scored run with a holdout. Returns a row per method, part and metric."""
    warehouse, tracker, own = context.warehouse, context.tracker, run.config.method
    with context.stage("evaluate", run.tracking_id) as logged:
        products = warehouse.read(PRODUCTS, run_id=[run.id]).sort("graph", "product_id")
        bundles = _ladder(context, run, products)
        drivers = _measure(context, run, products, bundles)
        built = products.filter(pl.col("graph").is_in(list(run.graphs)))
        figures = pl.concat(_figures(name, drivers[name], bundles[name], built) for name in bundles)
        for method, part, metric, value, low, high in figures.rows():
            if part == "all" or (metric in ("hits", "beyond_chance") and "." not in part):
                logged[f"ladder.{method}.{metric}" + ("" if part == "all" else f".{part}")] = value
            if method == own and part == "all":
                logged |= {metric: value, f"{metric}.low": low, f"{metric}.high": high}
            elif method == own and (metric in ("hits", "beyond_chance") or "." not in part):
                logged[f"{metric}.{part}"] = value
        tracker.attach(
            run.tracking_id,
            {"figures.csv": figures.write_csv(), "ladder.png": png(ladder_chart(figures))},
        )
        warehouse.save_evaluation(
            run.id, {name: drivers[name] for name in (own, PROMOTED) if name in drivers}
        )
    tracker.finish(run.tracking_id, succeeded=True)
    return figures


def _ladder(context: Context, run: Run, products: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Each method's bundles, selected as a publish selects them, without merchandisers' rules."""
    config, warehouse = run.config, context.warehouse

    def select(reserves: pl.DataFrame) -> pl.DataFrame:
        return shown(judge(reserves, products, Rules(), config.bundles, run.created.date()))

    def scored(name: str, model: dict[str, bytes] | None = None) -> pl.DataFrame:
        method = config.ranker(name)
        model = model or (fit(context, run, method) if method.periods else {})
        return select(to_polars(reserves_of(context, run, list(run.graphs), method, model)))

    bundles = {}
    for method in METHODS:
        if method == config.method:
            bundles[method] = select(warehouse.read(RESERVES, run_id=[run.id]))
        elif method in config.evaluation.methods:
            bundles[method] = scored(method)
    if promoted := find_promoted(warehouse, context.tracker, config.model_name):
        if promoted.seen_until <= run.seen_until:
            bundles[PROMOTED] = scored("seal", promoted_files(warehouse, context.tracker, promoted))
            context.tracker.tag(run.tracking_id, "compared_with", promoted.version)
        else:
            say("the promoted model is left out: it was trained on held-out carts")
    return bundles


def _measure(
    context: Context, run: Run, known: pl.DataFrame, bundles: dict[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """Each method's sums per driver. Without a catalog, held-out carts bring new products."""
    config = run.config
    inputs = load_inputs(context.spark, config, run.as_of)
    events, start = inputs.events, run.holdout or 2
    if not run.holdout:
        time = F.when(is_held_out(0, config), start).otherwise(1).cast("long")
        events = EventBlocks.of(events.rows().withColumn("time", time), events.size)
    products = inputs.catalog.join(
        known.select("product_id", "family"), "product_id", "left", maintain_order="left"
    )
    products = products.with_columns(family=pl.coalesce("family", "product_id"))
    slots = {
        name: metrics.slots_by_driver(rows, products, config.bundles.size)
        for name, rows in bundles.items()
    }
    with inputs.kept:
        sums = outcomes(events, start, Nodes.of(products), slots, config.carts.visit_gap_minutes)
    built = pl.col("category").is_in(run.categories)
    return {
        name: metrics.per_driver(sums, products, i, slots[name]).filter(built)
        for i, name in enumerate(slots)
    }


def _figures(
    method: str, drivers: pl.DataFrame, bundles: pl.DataFrame, products: pl.DataFrame
) -> pl.DataFrame:
    parts = metrics.parts_of(drivers)
    described = [
        {"part": part, "metric": metric, "value": value}
        for part, rows in parts.items()
        for metric, value in metrics.describe_bundles(
            bundles.join(rows, "driver_id", "semi"),
            products.filter(pl.col("category").is_in(rows["category"].unique().implode())),
        ).items()
    ]
    table = pl.concat([metrics.summarise(parts), pl.DataFrame(described)], how="diagonal")
    return table.select(pl.lit(method).alias("method"), pl.all())
