"""The `evaluate` stage: every method, measured on a run's held-out carts."""

from collections.abc import Iterable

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
from pipelines.evaluation.slots import Slots, regrouped
from pipelines.graphs.pools import Pool
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.inputs.load import Inputs, load_inputs
from pipelines.progress import say
from pipelines.publishing.promotion import find_promoted, promoted_files
from pipelines.publishing.scored import Scored
from pipelines.ranking.method import ModelFiles
from pipelines.ranking.methods import METHODS
from pipelines.ranking.provenance import misfit
from pipelines.stages.context import Context
from pipelines.stages.cutoffs import is_held_out
from pipelines.stages.fingerprint import fingerprint
from pipelines.stages.score import reserves_of
from pipelines.stages.train import fit
from pipelines.warehouse.records import PROMOTED, Run

_RESERVES_AT_ONCE = 1_000_000


def evaluate(context: Context, run: Run) -> pl.DataFrame:
    """For a scored run with a holdout. Returns a row per method, part and metric."""
    warehouse, tracker, own = context.warehouse, context.tracker, run.config.method
    with context.stage("evaluate", run.tracking_id) as logged:
        inputs = load_inputs(context.spark, run.config, run.as_of)
        with inputs.kept:
            _require_same(inputs, run)
            scored = Scored(warehouse, run.id)
            products = _measured_products(inputs, scored)
            bundles = _ladder(context, scored, products)
            sums = _measure(inputs, run, products, bundles)
        tables, kept = [], {}
        for number, (name, slots) in enumerate(bundles.items()):
            drivers = metrics.per_driver(sums, products, number, slots.products).with_row_index()
            drivers = drivers.filter(pl.col("category").is_in(run.categories))
            tables.append(_figures(name, drivers, slots))
            if name in (own, PROMOTED):
                kept[name] = drivers.drop("index")
        figures = pl.concat(tables)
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
        warehouse.save_evaluation(run.id, kept)
    tracker.finish(run.tracking_id, succeeded=True)
    return figures


def _measured_products(inputs: Inputs, scored: Scored) -> pl.DataFrame:
    """Without a catalog, held-out carts bring new products, which have no `family`."""
    families = scored.products.select("product_id", "family")
    return (
        inputs.catalog.select("product_id", "category", "graph", "product_type")
        .join(families, "product_id", "left", maintain_order="left")
        .with_columns(scope=pl.when(scored.run.config.bundles.within_category).then("graph"))
    )


def _ladder(context: Context, own: Scored, products: pl.DataFrame) -> dict[str, Slots]:
    """Each method's bundles, selected as a publish selects them, without merchandisers' rules."""
    run, warehouse = own.run, context.warehouse
    config, day = run.config, run.created.date()

    def select(offers: Iterable[pl.DataFrame]) -> Slots:
        return Slots(map(shown, offers), products, config.bundles.size)

    def scored(name: str, model: ModelFiles | None = None) -> Slots:
        method = config.ranker(name)
        method.model = model or (fit(context, run, method) if method.trains_on else {})
        parts = regrouped(reserves_of(context, run, list(run.graphs), method), _RESERVES_AT_ONCE)
        return select(judge(part, own.products, Rules(), config.bundles, day) for part in parts)

    bundles = {}
    for method in METHODS:
        if method == config.method:
            bundles[method] = select(own.judged(run.categories, Rules(), day))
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
    inputs: Inputs, run: Run, products: pl.DataFrame, bundles: dict[str, Slots]
) -> pl.DataFrame:
    config, events, start = run.config, inputs.events, run.holdout or 2
    if not run.holdout:
        time = F.when(is_held_out(0, config), start).otherwise(1).cast("long")
        events = EventBlocks.of(events.rows().withColumn("time", time), events.size)
    untyped = pl.when(pl.col("product_type").is_null()).then(pl.coalesce("family", "product_id"))
    groups = Pool.by(products, "product_type", untyped).of, Pool.by(products, "scope").of
    slots = np.stack([x.products for x in bundles.values()])
    return outcomes(events, Trial(start, config.carts.visit_gap_minutes, *groups, slots))


def _figures(method: str, drivers: pl.DataFrame, slots: Slots) -> pl.DataFrame:
    """`drivers` have their row of `slots` in `index`."""
    parts = metrics.parts_of(drivers)
    described = [
        {"part": part, "metric": metric, "value": value}
        for part, rows in parts.items()
        for metric, value in slots.describe(rows["index"].to_numpy()).items()
    ]
    table = pl.concat([metrics.summarise(parts), pl.DataFrame(described)], how="diagonal")
    return table.select(pl.lit(method).alias("method"), pl.all())
