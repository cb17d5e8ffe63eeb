"""The `graphs` stage: from the inputs to the tables `products` and `graphs`."""

import math
from typing import NamedTuple

import polars as pl

from pipelines.config import Config, flatten, validate
from pipelines.errors import UsageError
from pipelines.graphs.kinds import Period
from pipelines.progress import log, say
from pipelines.publishing.promotion import find_promoted, promoted_files
from pipelines.ranking.method import ModelFiles
from pipelines.ranking.provenance import misfit
from pipelines.stages import cutoffs
from pipelines.stages.arms import methods_of
from pipelines.stages.completion import CartLearner
from pipelines.stages.context import Context, Request
from pipelines.stages.counting import Counting
from pipelines.stages.fingerprint import fingerprint
from pipelines.stages.inputs import Accepted, read_inputs
from pipelines.stages.stored_graphs import counted_kinds
from pipelines.tables import GRAPHS, PRODUCTS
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

        of_arms = [] if request.hold_out else methods_of(warehouse.latest_publish().experiment)
        uses_seal = not request.hold_out and "seal" in (config.method, *of_arms)
        model = _usable(context, promoted, config) if uses_seal else None
        with context.stage("graphs", tracking_id) as figures:
            run = _count(context, request, tracking_id, accepted, of_arms, model, figures)
            tracker.tag(tracking_id, "fingerprint", run.fingerprint)
            warehouse.save_run(run)
    return run


class _Reused(NamedTuple):
    version: str
    files: ModelFiles


def _usable(context: Context, promoted: Promoted | None, config: Config) -> _Reused | None:
    if not (promoted and config.model.use_promoted):
        return None
    files = promoted_files(context.warehouse, context.tracker, promoted)
    if reason := misfit(files, flatten(config)):
        say(f"training a model in place of promoted version {promoted.version}: {reason}")
        return None
    return _Reused(promoted.version, files)


def _count(
    context: Context,
    request: Request,
    tracking_id: str,
    accepted: Accepted,
    arm_methods: list[str],
    model: _Reused | None,
    figures: dict[str, float],
) -> Run:
    """Write all that the later stages need. With a `model`, the training periods are left out."""
    warehouse, config, inputs = context.warehouse, validate(request.given), accepted.inputs
    others = [*config.evaluation.methods, "seal"] if request.hold_out else arm_methods
    methods = [config.ranker(name) for name in (config.method, *others)]
    with_labels = any(
        x.trains_on == Period.EARLIER and not (model and x.name == "seal") for x in methods
    )
    timeline = cutoffs.timeline(inputs.summary, config, with_labels)
    kinds = counted_kinds(*methods)
    learner = CartLearner(warehouse, request.run_id, config.seed, reuses=bool(model))
    is_spared = request.hold_out or (request.categories and learner.inherit(inputs.summary))
    graphs, served = list(accepted.graphs), None if is_spared else learner
    counting = Counting(context.spark, inputs, graphs, kinds, timeline, config, served)
    run_id, where = pl.lit(request.run_id).alias("run_id"), {"run_id": [request.run_id]}
    warehouse.replace(PRODUCTS, counting.products.with_columns(run_id), "", **where)
    warehouse.replace(GRAPHS, (rows.with_columns(run_id) for rows in counting.rows()), "", **where)
    end = timeline.end if timeline.is_dated else math.inf
    run = Run(
        id=request.run_id,
        given=request.given,
        settings=config.model_dump(mode="json"),
        as_of=request.as_of,
        inputs=inputs.summary,
        carts=counting.counts["carts"],
        fingerprint=accepted.fingerprint or fingerprint(inputs, counting.counts["checksum"]),
        graphs=accepted.graphs,
        is_full=not request.categories,
        tracking_id=tracking_id,
        promoted_version=model.version if model else None,
        holdout=accepted.holdout,
        seen_until=end if accepted.holdout is None else accepted.holdout,
        forced=accepted.forced,
        arm_methods=arm_methods,
    )
    if model:  # copied, so that every category is scored by the same one whatever is promoted later
        warehouse.save_model(run.id, model.files, run.other("seal"))
    figures |= {name: count for name, count in counting.counts.items() if name != "checksum"}
    say(f"{run.carts:,} carts; building {_names(run.categories)}", *counting.notes)
    return run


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


def _names(categories: list[str]) -> str:
    return ", ".join(categories) if len(categories) <= 5 else f"{len(categories)} categories"
