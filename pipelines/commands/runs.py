"""What the commands that start Spark have in common."""

from argparse import Namespace

from pipelines.commands.options import overrides_from
from pipelines.stages import runs
from pipelines.stages.context import Context, Request
from pipelines.warehouse.store import Warehouse


def begin(args: Namespace, hold_out: bool = False) -> tuple[Context, Request]:
    return runs.begin(
        Warehouse(args.warehouse),
        args.run_id,
        args.config,
        overrides_from(args),
        args.category,
        args.as_of,
        args.force,
        hold_out,
    )
