"""The `train` stage: give the run its model, unless it uses the promoted one."""

from itertools import chain

from pipelines.graphs.nodes import Kind
from pipelines.graphs.numbering import by_graph
from pipelines.progress import say
from pipelines.ranking.config import Method
from pipelines.ranking.examples import Graphs, examples, training_periods
from pipelines.ranking.reserves import ModelFiles
from pipelines.stages.context import Context
from pipelines.tables import GRAPHS, PRODUCTS
from pipelines.warehouse.records import Run
from pipelines.warehouse.store import Warehouse


def train(context: Context, run: Run) -> None:
    warehouse, method = context.warehouse, run.config.method
    if not method.needs_model:
        return
    with context.stage("train", run.tracking_id), warehouse.root.lock(f"run-{run.id}"):
        if run.promoted_version:
            context.tracker.tag(run.tracking_id, "promoted_version", run.promoted_version)
            say(f"using version {run.promoted_version} of the promoted model")
        elif warehouse.model(run.id) is None:
            files = fit(context, run, method)
            context.tracker.attach(run.tracking_id, files, "model")
            warehouse.save_model(run.id, files)


def fit(context: Context, run: Run, method: Method) -> ModelFiles:
    """Train on the driver, which holds the graphs and a bounded sample of links."""
    from pipelines.ranking import model  # torch is slow to import, and most nights do not train

    enough = run.carts >= run.config.model.min_carts
    parts = examples(_graphs(context.warehouse, run, method), method, run.config) if enough else []
    files, curve = model.train(parts, method, run.config)
    if not curve:
        say("too few later carts to learn from: ranking by the padded graph")
        return files
    for epoch, train_loss, validation_loss in curve:
        losses = {f"{method}.train_loss": train_loss, f"{method}.validation_loss": validation_loss}
        context.tracker.log(run.tracking_id, losses, step=epoch)
    links, best = (
        sum(len(part.pairs) for part in parts),
        min(curve, key=lambda x: x.validation_loss or 0),
    )
    context.tracker.log(run.tracking_id, {f"{method}.links": links})
    say(
        f"{method}: {links:,} links; validation loss {curve[0].validation_loss:.4f} "
        f"to {best.validation_loss:.4f} at epoch {best.epoch}"
    )
    return files


def _graphs(warehouse: Warehouse, run: Run, method: Method) -> Graphs:
    products = warehouse.read(PRODUCTS, run_id=[run.id], graph=list(run.graphs))
    counted = [kind.value for kind in Kind if kind != Kind.SIMILAR]
    periods = [period.value for period in training_periods(method)]
    batches = chain(
        warehouse.stream(GRAPHS, run_id=[run.id], period=periods, kind=counted),
        warehouse.stream(GRAPHS, run_id=[run.id], kind=[Kind.SIMILAR.value]),
    )
    return list(by_graph(batches, products.sort("graph", "product_id")))
