"""`gotogether experiment start`."""

from argparse import Namespace

from pipelines.experiments.design import Experiment
from pipelines.publishing.experiments import require_free
from pipelines.publishing.live import Live
from pipelines.stages.context import Context
from pipelines.warehouse.records import now
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    experiment = Experiment.parse(args.name, args.arm, args.smallest_effect / 100, now())
    live = Live(Warehouse(args.warehouse))
    require_free(live.warehouse, experiment.name)
    context = Context(live.warehouse)
    context.start_spark(live.synthetic, with_workers=True)
    from pipelines.stages.experiments import outlook, start  # imported while the JVM boots

    expected = outlook(context, live, experiment)
    start(context, live, experiment)
    print(f"Started {experiment.name}, with equal arms: {', '.join(experiment.arm_names)}.")
    print(expected)
    if live.synthetic:
        print("That traffic is the synthetic sample store's.")
