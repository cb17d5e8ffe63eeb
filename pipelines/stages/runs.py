"""Whole runs, as the command and the Python API start them."""

from datetime import date
from typing import TYPE_CHECKING
from uuid import uuid4

from pipelines.config import Layer, flatten, merge, validate
from pipelines.overrides import given_settings
from pipelines.progress import log
from pipelines.stages.context import Context, Request
from pipelines.warehouse.records import Run, now
from pipelines.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl


def begin(
    warehouse: Warehouse,
    run_id: str | None,
    file: str | None,
    overrides: Layer,
    categories: list[str],
    as_of: date | None,
    force: bool,
    hold_out: bool,
) -> tuple[Context, Request]:
    """Check the settings, and only then start Spark. Import the stages after this, as it boots."""
    run_id = run_id or f"{now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}"
    existing, identity = warehouse.find_run(run_id), warehouse.identity()
    remembered = existing.given if existing else identity.settings if identity else {}
    given = given_settings(remembered, file, overrides)
    if identity and (not existing or file):
        given = merge(identity.kept, given)
    as_of = as_of or (existing.as_of if existing else None)
    log.info(f"Run {run_id} in {warehouse.uri}")
    for key, kept in flatten(identity.kept if identity else {}).items():
        if flatten(given).get(key, kept) != kept:
            log.warning(f"warning: these settings undo {key}={kept}, which an experiment kept")
    context, config = Context(warehouse), validate(given)
    is_small = config.events.is_small() and config.catalog.is_small()
    context.start_spark(is_small, with_workers=not existing)
    return context, Request(run_id, given, categories, as_of, force, hold_out)


def build(context: Context, request: Request) -> Run:
    from pipelines.stages.publish import publish_run

    run = _scored(context, request)
    publish_run(context, run, [], request.force)
    return run


def evaluate(context: Context, request: Request) -> tuple[Run, pl.DataFrame]:
    from pipelines.stages.evaluate import evaluate

    run = _scored(context, request)
    return run, evaluate(context, run)


def _scored(context: Context, request: Request) -> Run:
    from pipelines.stages.graphs import build_graphs
    from pipelines.stages.score import score
    from pipelines.stages.train import train

    run = build_graphs(context, request)
    train(context, run)
    score(context, run, [])
    return run
