"""`gotogether publish`."""

from argparse import Namespace

from pipelines.stages.context import Context
from pipelines.stages.publish import publish_run
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    context = Context(Warehouse(args.warehouse))
    scored = context.warehouse.run(args.run_id)
    publish_run(context, scored, args.category, args.force, args.dry_run)
    print(f"MLflow: {context.tracker.how_to_open(scored.tracking_id)}")
