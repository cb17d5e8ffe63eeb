"""The `score` stage: from `graphs` and the run's model to `reserves`."""

from collections.abc import Iterator

import polars as pl

from pipelines.categories import pick_categories
from pipelines.errors import UsageError
from pipelines.graphs.kinds import Period
from pipelines.progress import say
from pipelines.ranking.method import Method
from pipelines.ranking.scoring import score_graphs
from pipelines.stages.arms import variants
from pipelines.stages.context import Context
from pipelines.stages.stored_graphs import StoredGraphs
from pipelines.tables import RESERVES
from pipelines.warehouse.records import Run


def score(context: Context, run: Run, categories: list[str]) -> None:
    """Score the graphs of `categories`, or all of the run's. Scored ones are left alone."""
    warehouse = context.warehouse
    asked = run.graphs_of(pick_categories(categories, run.categories))
    # The run itself goes last, so that what can be published has its arms too.
    runs = [*variants(run, warehouse.latest_publish().experiment), run]
    if all(warehouse.scored_graphs(each) >= set(asked) for each in runs):
        return
    methods = [with_model(context, run, each) for each in runs]
    with context.stage("score", run.tracking_id):
        for each, method in zip(runs, methods, strict=True):
            add_reserves(context, each, asked, method)


def with_model(context: Context, run: Run, variant: Run) -> Method:
    """The method of `variant`, which is the run itself or the run under an arm."""
    method = variant.config.ranker()
    model = context.warehouse.model(run.id, run.other(method.name)) if method.trains_on else {}
    if model is None:
        raise UsageError(
            f"Run {run.id} has no model yet. Run `gotogether train --run-id {run.id}` first."
        )
    method.model = model
    return method


def add_reserves(context: Context, run: Run, graphs: list[str], method: Method) -> None:
    warehouse = context.warehouse
    if not (graphs := sorted(set(graphs) - warehouse.scored_graphs(run))):
        return
    rows = reserves_of(context, run, graphs, method)
    warehouse.replace(RESERVES, rows, run_id=[run.reserves_id], graph=graphs)
    warehouse.mark_scored(run, graphs)
    ranker = method.name if method.model or not method.trains_on else "padded"
    say(f"ranked by {ranker}{', for the experiment' if run.variant else ''}")


def reserves_of(
    context: Context, run: Run, graphs: list[str], method: Method
) -> Iterator[pl.DataFrame]:
    stored = StoredGraphs(context.warehouse, run)
    estimates = stored.estimates(Period.CURRENT, method)
    for rows in score_graphs(context.spark, estimates, stored.products, graphs, method):
        yield RESERVES.conform(rows.with_columns(run_id=pl.lit(run.reserves_id)))
