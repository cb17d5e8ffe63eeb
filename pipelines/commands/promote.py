"""`gotogether promote`."""

from argparse import Namespace

from pipelines.publishing.promotion import promote
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Tracker


def run(args: Namespace) -> None:
    warehouse = Warehouse(args.warehouse)
    challenger = warehouse.run(args.run_id)
    promote(warehouse, Tracker(warehouse), challenger, args.force)
