"""The `evaluate` stage: every method, measured on a run's held-out carts."""

from itertools import chain

import numpy as np
import polars as pl
from pyspark.sql import functions as F

from pipelines.bundles.rules.model import Rules
from pipelines.bundles.selection import judge, shown
from pipelines.config import flatten
from pipelines.errors import DataError
from pipelines.evaluation import metrics
from pipelines.evaluation.charts import ladder_chart, png
from pipelines.evaluation.metrics import HEADLINE
from pipelines.evaluation.outcomes import Trial, outcomes
from pipelines.graphs.pools import Pool
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.inputs.load import Inputs, load_inputs
from pipelines.progress import say
from pipelines.publishing.promotion import find_promoted, promoted_files
from pipelines.ranking.method import ModelFiles
from pipelines.ranking.methods import METHODS
from pipelines.ranking.provenance import misfit
from pipelines.stages.context import Context
from pipelines.stages.cutoffs import is_held_out
from pipelines.stages.fingerprint import fingerprint
from pipelines.stages.score import reserves_of
from pipelines.stages.train import fit
from pipelines.tables import PRODUCTS, RESERVES
from pipelines.warehouse.records import PROMOTED, Run


def evaluate(context: Context, run: Run) -> pl.DataFrame:
    """For a scored run with a holdout. Returns a row per method, part and metric."""
    warehouse, tracker, own = context.warehouse, context.tracker, run.config.method
    with context.stage("evaluate", run.tracking_id) as logged:
        products = warehouse.read(PRODUCTS, run_id=[run.id]).sort("graph", "product_id")
        inputs = load_inputs(context.spark, run.config, run.as_of)
        with inputs.kept:
            _require_same(inputs, run)
            bundles = _ladder(context, run, products)
            drivers = _measure(inputs, run, products, bundles)
        figures = pl.concat(
            _figures(name, drivers[name], bundles[name], products) for name in bundles
        )
        for method, part, metric, value, low, high in figures.rows():
            if part == "all" or (metric in HEADLINE and "." not in part):
                logged[f"ladder.{method}.{metric}" + ("" if part == "all" else f".{part}")] = value
            if method == own and part == "all":
                logged |= {metric: value, f"{metric}.low": low, f"{metric}.high": high}
            elif method == own and (metric in HEADLINE or "." not in part):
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

    def scored(name: str, model: ModelFiles | None = None) -> pl.DataFrame:
        method = config.ranker(name)
        method.model = model or (fit(context, run, method) if method.trains_on else {})
        parts = reserves_of(context, run, list(run.graphs), method)
        return pl.concat(map(select, chain([RESERVES.schema.to_frame()], parts)))

    bundles = {}
    for method in METHODS:
        if method == config.method:
            bundles[method] = select(warehouse.read(RESERVES, run_id=[run.id]))
        elif method in config.evaluation.methods:
            bundles[method] = scored(method)
    if promoted := find_promoted(warehouse, context.tracker, config.model_name):
        files = promoted_files(warehouse, context.tracker, promoted)
        saw_them = (
            "it was trained on held-out carts" if promoted.seen_until > run.seen_until else None
        )
        if reason := misfit(files, flatten(config)) or saw_them:
            say(f"the promoted model is left out: {reason}")
        else:
            bundles[PROMOTED] = scored("seal", files)
            context.tracker.tag(run.tracking_id, "compared_with", promoted.version)
    return bundles


def _require_same(inputs: Inputs, run: Run) -> None:
    if fingerprint(inputs, inputs.events.checksum()) != run.fingerprint:
        raise DataError(
            f"The inputs have changed since run {run.id} read them, so its held-out carts are "
            "gone. Evaluate again with another --run-id."
        )


def _measure(
    inputs: Inputs, run: Run, known: pl.DataFrame, bundles: dict[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """Each method's sums per driver. Without a catalog, held-out carts bring new products."""
    config, events, start = run.config, inputs.events, run.holdout or 2
    if not run.holdout:
        time = F.when(is_held_out(0, config), start).otherwise(1).cast("long")
        events = EventBlocks.of(events.rows().withColumn("time", time), events.size)
    products = inputs.catalog.join(
        known.select("product_id", "family"), "product_id", "left", maintain_order="left"
    ).with_columns(scope=pl.when(config.bundles.within_category).then("graph"))
    untyped = pl.when(pl.col("product_type").is_null()).then(pl.coalesce("family", "product_id"))
    groups = Pool.by(products, "product_type", untyped).of, Pool.by(products, "scope").of
    slots = np.stack(
        [metrics.slots_by_driver(x, products, config.bundles.size) for x in bundles.values()]
    )
    sums = outcomes(events, Trial(start, config.carts.visit_gap_minutes, *groups, slots))
    built = pl.col("category").is_in(run.categories)
    return {
        name: metrics.per_driver(sums, products, i, slots[i]).filter(built)
        for i, name in enumerate(bundles)
    }


def _figures(
    method: str, drivers: pl.DataFrame, bundles: pl.DataFrame, products: pl.DataFrame
) -> pl.DataFrame:
    parts = metrics.parts_of(drivers)
    described = [
        {"part": part, "metric": metric, "value": value}
        for part, rows in parts.items()
        for metric, value in metrics.describe_bundles(
            bundles.join(rows, "driver_id", "semi"), products
        ).items()
    ]
    table = pl.concat([metrics.summarise(parts), pl.DataFrame(described)], how="diagonal")
    return table.select(pl.lit(method).alias("method"), pl.all())
