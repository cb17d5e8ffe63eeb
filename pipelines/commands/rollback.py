"""`gotogether rollback`."""

from argparse import Namespace

from pipelines.commands.runs import republishing
from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    context = republishing(Live(Warehouse(args.warehouse)))
    from pipelines.publishing.publish import roll_back  # while the JVM boots

    restored = roll_back(context.warehouse, context.spark, args.category)
    live = context.warehouse.latest_publish().live
    for category in restored:
        print(f"{category}: {f'back to run {live[category]}' if category in live else 'removed'}")
