"""The `graphs` stage: from the inputs to the tables `products` and `graphs`."""

import hashlib
import math
from concurrent.futures import ThreadPoolExecutor

import polars as pl
from pyspark.sql import functions as F

from pipelines.config import Config, flatten, validate
from pipelines.errors import UsageError
from pipelines.graphs.co_cart import CartCounts, co_cart_graphs
from pipelines.graphs.families import with_substitutes
from pipelines.graphs.nodes import Period
from pipelines.graphs.periods import Timeline
from pipelines.graphs.similar import similar_graphs
from pipelines.inputs.load import Inputs
from pipelines.progress import log, say
from pipelines.publishing.promotion import find_promoted, promoted_files
from pipelines.stages import cutoffs
from pipelines.stages.context import Context, Request
from pipelines.stages.inputs import Accepted, read_inputs
from pipelines.tables import GRAPHS, PRODUCTS
from pipelines.warehouse import spark_io
from pipelines.warehouse.records import Run
from pipelines.warehouse.retention import mark_started
from pipelines.warehouse.tracking import Promoted


def build_graphs(context: Context, request: Request) -> Run:
    """A run's graphs are immutable: if they exist, they are left as they are."""
    warehouse, config, tracker = context.warehouse, validate(request.given), context.tracker
    with warehouse.root.lock(f"run-{request.run_id}"):
        if run := warehouse.find_run(request.run_id):
            return _same_run(run, request)
        mark_started(warehouse, request.run_id)
        kind = "evaluation" if request.hold_out else "build"
        tracking_id = tracker.start(request.run_id, flatten(config), {"kind": kind})
        promoted = find_promoted(warehouse, tracker, config.model_name)
        accepted = read_inputs(
            context, request, tracking_id, promoted.seen_until if promoted else 0
        )

        reuses = config.method == "seal" and config.model.use_promoted and not request.hold_out
        with context.stage("graphs", tracking_id) as figures:
            run, counts = _count(
                context, request, tracking_id, accepted, promoted if reuses else None
            )
            tracker.tag(tracking_id, "fingerprint", run.fingerprint)
            warehouse.save_run(run)
            figures |= counts
            say(f"{counts['carts']:,} carts; building {_names(run.categories)}")
            if oversized := counts["oversized_carts"]:
                limit = config.carts.max_products
                say(f"left out {oversized:,} with over {limit} products (carts.max_products)")
    return run


def _count(
    context: Context, request: Request, tracking_id: str, accepted: Accepted, model: Promoted | None
) -> tuple[Run, dict[str, int]]:
    """Write all that the later stages need. With a `model`, the training periods are left out."""
    config, (inputs, graphs, holdout, forced) = validate(request.given), accepted
    with_labels = request.hold_out or (Period.LATER in config.ranker().periods and not model)
    timeline = cutoffs.timeline(inputs.summary, config, with_labels)
    counts = _write_tables(context, request.run_id, inputs, list(graphs), timeline, config)
    if model:  # copied, so that every category is scored by the same one whatever is promoted later
        context.warehouse.save_model(
            request.run_id, promoted_files(context.warehouse, context.tracker, model)
        )
    end = timeline.end if inputs.summary.rows_per_day else math.inf
    run = Run(
        id=request.run_id,
        given=request.given,
        settings=config.model_dump(mode="json"),
        as_of=request.as_of,
        inputs=inputs.summary,
        carts=counts["carts"],
        fingerprint=_fingerprint(inputs, counts.pop("checksum", 0)),
        graphs=graphs,
        is_full=not request.categories,
        tracking_id=tracking_id,
        promoted_version=model.version if model else None,
        holdout=holdout,
        seen_until=end if holdout is None else holdout,
        forced=forced,
    )
    return run, counts


def _write_tables(
    context: Context,
    run_id: str,
    inputs: Inputs,
    graphs: list[str],
    timeline: Timeline,
    config: Config,
) -> dict[str, int]:
    spark, warehouse = context.spark, context.warehouse
    products = with_substitutes(spark, inputs.catalog, inputs.similar_items)
    snapshot = products.with_columns(run_id=pl.lit(run_id))
    seen = spark.sparkContext.accumulator({}, CartCounts())
    # The first Delta write spends seconds loading classes, so the counting starts meanwhile.
    with ThreadPoolExecutor(1) as background, inputs.kept:
        saving = background.submit(
            spark_io.replace, spark, warehouse, PRODUCTS, snapshot, run_id=[run_id]
        )
        rows = co_cart_graphs(
            inputs.events, products, graphs, timeline, config.carts, config.graphs, seen
        )
        if count := config.graphs.similar_items:
            built = products.filter(pl.col("graph").is_in(graphs))
            rows = rows.unionByName(similar_graphs(spark, built, inputs.similar_items, count))
        spark_io.replace(
            spark, warehouse, GRAPHS, rows.withColumn("run_id", F.lit(run_id)), run_id=[run_id]
        )
        saving.result()
    return CartCounts.total(seen)


def _same_run(run: Run, request: Request) -> Run:
    """Refuse a run id that was used for something else."""
    known = {name.casefold() for name in (*run.graphs, *run.categories)}
    covered = {name.casefold() for name in request.categories} <= known
    differs = (run.given, run.as_of, run.holdout is not None) != (
        request.given,
        request.as_of,
        request.hold_out,
    )
    if differs or not covered:
        raise UsageError(
            f"Run {run.id} exists, with other settings or categories. Use another --run-id."
        )
    log.info(f"Run {run.id} has its graphs already.")
    return run


def _fingerprint(inputs: Inputs, checksum_of_events: int) -> str:
    digest = hashlib.sha256(str(checksum_of_events % 2**64).encode())
    for table in (inputs.catalog, inputs.similar_items):
        digest.update(b"" if table is None else table.write_csv().encode())
    return digest.hexdigest()[:16]


def _names(categories: list[str]) -> str:
    return ", ".join(categories) if len(categories) <= 5 else f"{len(categories)} categories"
