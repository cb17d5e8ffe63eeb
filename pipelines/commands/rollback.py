"""`gotogether rollback`."""

from argparse import Namespace

from pipelines.publishing.live import Live
from pipelines.publishing.publish import roll_back
from pipelines.publishing.summary import paused
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    warehouse = Live(Warehouse(args.warehouse)).warehouse
    restored = roll_back(warehouse, args.category)
    live = warehouse.latest_publish().live
    for category in restored:
        print(f"{category}: {f'back to run {live[category]}' if category in live else 'removed'}")
    if notice := paused(Live(warehouse)):
        print(notice)
