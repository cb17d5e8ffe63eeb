"""`gotogether experiment stop`."""

from argparse import Namespace

from pipelines.publishing.experiments import stop
from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    warehouse = Live(Warehouse(args.warehouse)).warehouse
    if arm := stop(warehouse, args.name, args.keep):
        print(f"Stopped {args.name}. Every customer gets {arm}, and later builds use its settings.")
    else:
        print(f"Stopped {args.name}. Every customer gets the control.")
