"""The `train` stage: give the run and its arms their models, unless they use the promoted one."""

from pipelines.config import flatten
from pipelines.graphs.kinds import Period
from pipelines.progress import say
from pipelines.ranking.method import Method, ModelFiles
from pipelines.ranking.provenance import stamped
from pipelines.stages.arms import variants
from pipelines.stages.context import Context
from pipelines.stages.stored_graphs import StoredGraphs
from pipelines.warehouse.records import Run


def train(context: Context, run: Run) -> None:
    config, experiment = run.config, context.warehouse.latest_publish().experiment
    names = dict.fromkeys(x.config.method for x in (run, *variants(run, experiment)))
    if methods := [method for method in map(config.ranker, names) if method.trains_on]:
        with context.stage("train", run.tracking_id):
            for method in methods:
                if run.promoted_version and method.name == "seal":
                    context.tracker.tag(run.tracking_id, "promoted_version", run.promoted_version)
                    say(f"using version {run.promoted_version} of the promoted model")
                add_model(context, run, method)


def add_model(context: Context, run: Run, method: Method) -> None:
    """Train one, if the method needs one and the run has none for it."""
    warehouse, other = context.warehouse, run.other(method.name)
    with warehouse.root.lock(f"run-{run.id}"):
        if method.trains_on and warehouse.model(run.id, other) is None:
            files = fit(context, run, method)
            context.tracker.attach(run.tracking_id, files, other or "model")
            warehouse.save_model(run.id, files, other)


def fit(context: Context, run: Run, method: Method) -> ModelFiles:
    """Train on the driver, which holds the graphs and a bounded sample of links."""
    graphs, name, trained = StoredGraphs(context.warehouse, run), method.name, None
    if method.trains_on and run.carts >= run.config.model.min_carts:
        later = graphs.labels() if method.trains_on == Period.EARLIER else None
        trained = method.train(graphs.estimates(method.trains_on, method), later, run.config.seed)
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
    return stamped(trained.files, flatten(run.settings))
