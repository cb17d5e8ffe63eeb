"""The `score` stage: from `graphs` and the run's model to `reserves`."""

from contextlib import nullcontext

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.categories import pick_categories
from pipelines.errors import UsageError
from pipelines.graphs.nodes import Period
from pipelines.progress import say
from pipelines.ranking.method import Method, ModelFiles
from pipelines.ranking.scoring import score_graphs
from pipelines.stages.context import Context
from pipelines.tables import GRAPHS, PRODUCTS, RESERVES
from pipelines.warehouse import spark_io
from pipelines.warehouse.records import Run


def score(context: Context, run: Run, categories: list[str]) -> None:
    """Score the graphs of `categories`, or all of the run's. Scored ones are left alone."""
    warehouse, method = context.warehouse, run.config.ranker()
    asked = run.graphs_of(pick_categories(categories, run.categories))
    if not (graphs := sorted(set(asked) - warehouse.scored_graphs(run))):
        return
    model = warehouse.model(run.id) if method.periods else {}
    if model is None:
        raise UsageError(
            f"Run {run.id} has no model yet. Run `gotogether train --run-id {run.id}` first."
        )
    with context.stage("score", run.tracking_id):
        rows = reserves_of(context, run, graphs, method, model).withColumn("run_id", F.lit(run.id))
        shares_the_run = len(graphs) < len(run.graphs)  # so other processes may be scoring the rest
        with spark_io.computed(rows) if shares_the_run else nullcontext():
            spark_io.replace(
                context.spark, warehouse, RESERVES, rows, run_id=[run.id], graph=graphs
            )
        warehouse.mark_scored(run, graphs)
        say(f"ranked by {method.name if model or not method.periods else 'padded'}")


def reserves_of(
    context: Context, run: Run, graphs: list[str], method: Method, model: ModelFiles
) -> DataFrame:
    where = {"run_id": [run.id], "graph": graphs}
    products = context.warehouse.read(PRODUCTS, None, **where).sort("graph", "product_id")
    rows = spark_io.read(
        context.spark, context.warehouse, GRAPHS, period=[Period.CURRENT.value], **where
    )
    method.model, ratio = model, run.config.bundles.max_price_ratio
    return score_graphs(rows.drop("run_id", "period"), products, method, ratio)
