"""The `score` stage: from `graphs` and the run's model to `reserves`."""

from collections.abc import Iterator

import polars as pl

from pipelines.categories import pick_categories
from pipelines.errors import UsageError
from pipelines.graphs.kinds import Period
from pipelines.progress import say
from pipelines.ranking.method import Method
from pipelines.ranking.scoring import score_graphs
from pipelines.stages.context import Context
from pipelines.stages.stored_graphs import StoredGraphs
from pipelines.tables import RESERVES
from pipelines.warehouse.records import Run


def score(context: Context, run: Run, categories: list[str]) -> None:
    """Score the graphs of `categories`, or all of the run's. Scored ones are left alone."""
    warehouse, method = context.warehouse, run.config.ranker()
    asked = run.graphs_of(pick_categories(categories, run.categories))
    if not (graphs := sorted(set(asked) - warehouse.scored_graphs(run))):
        return
    if (model := warehouse.model(run.id) if method.trains_on else {}) is None:
        raise UsageError(
            f"Run {run.id} has no model yet. Run `gotogether train --run-id {run.id}` first."
        )
    with context.stage("score", run.tracking_id):
        method.model = model
        rows = reserves_of(context, run, graphs, method)
        warehouse.replace(RESERVES, rows, run_id=[run.id], graph=graphs)
        warehouse.mark_scored(run, graphs)
        say(f"ranked by {method.name if model or not method.trains_on else 'padded'}")


def reserves_of(
    context: Context, run: Run, graphs: list[str], method: Method
) -> Iterator[pl.DataFrame]:
    stored = StoredGraphs(context.warehouse, run)
    estimates = stored.estimates(Period.CURRENT, method)
    for rows in score_graphs(context.spark, estimates, stored.products, graphs, method):
        yield RESERVES.conform(rows.with_columns(run_id=pl.lit(run.id)))
