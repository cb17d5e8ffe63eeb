"""The `train` stage: give the run its model, unless it uses the promoted one."""

from itertools import chain

from pipelines.graphs.nodes import Kind
from pipelines.graphs.numbering import by_graph
from pipelines.progress import say
from pipelines.ranking.examples import Graphs
from pipelines.ranking.method import Method, ModelFiles
from pipelines.stages.context import Context
from pipelines.tables import GRAPHS, PRODUCTS
from pipelines.warehouse.records import Run
from pipelines.warehouse.store import Warehouse


def train(context: Context, run: Run) -> None:
    warehouse, method = context.warehouse, run.config.ranker()
    if not method.periods:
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
    enough, name = run.carts >= run.config.model.min_carts, method.name
    trained = enough and method.train(_graphs(context.warehouse, run, method), run.config.seed)
    if not trained:
        say("too few later carts to learn from: ranking by the padded graph")
        return {}
    for epoch, train_loss, validation_loss in trained.curve:
        losses = {f"{name}.train_loss": train_loss, f"{name}.validation_loss": validation_loss}
        context.tracker.log(run.tracking_id, losses, step=epoch)
    context.tracker.log(run.tracking_id, {f"{name}.links": trained.links})
    (_, _, first), (epoch, _, best) = trained.curve[0], min(trained.curve, key=lambda x: x[2] or 0)
    say(
        f"{name}: {trained.links:,} links; "
        f"validation loss {first:.4f} to {best:.4f} at epoch {epoch}"
    )
    return trained.files


def _graphs(warehouse: Warehouse, run: Run, method: Method) -> Graphs:
    products = warehouse.read(PRODUCTS, run_id=[run.id], graph=list(run.graphs))
    counted = [kind.value for kind in Kind if kind != Kind.SIMILAR]
    periods = list(method.periods)
    batches = chain(
        warehouse.stream(GRAPHS, run_id=[run.id], period=periods, kind=counted),
        warehouse.stream(GRAPHS, run_id=[run.id], kind=[Kind.SIMILAR.value]),
    )
    graphs = by_graph(batches, products.sort("graph", "product_id"))
    return [(*graph, run.config.bundles.max_price_ratio) for graph in graphs]
