"""`gotogether history`."""

from argparse import Namespace
from itertools import islice

from pipelines.publishing.live import Live
from pipelines.publishing.summary import paused
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    for _, publish in islice(live.warehouse.publishes(), max(args.limit, 0)):
        names = publish.categories
        categories = ", ".join(names) if len(names) <= 4 else f"{len(names)} categories"
        runs = sorted({publish.live[name] for name in names if name in publish.live})
        restored = f" to {', '.join(runs)}" if publish.action == "rollback" and runs else ""
        print(
            f"{publish.number:4}  {publish.time:%Y-%m-%d %H:%M} UTC  "
            f"{publish.action}{restored}  ({categories})"
        )
        for check in publish.forced:
            print(f"        forced: {check}")
    for block in live.rules.blocks:
        print(f"In force: {block}")
    if experiment := live.publish.experiment:
        arms = ", ".join(map(str, experiment.arms))
        print(paused(live) or f"Running: experiment {experiment.name}, with the control, {arms}")
