"""What the commands that start Spark have in common."""

from argparse import Namespace

from pipelines.commands.options import overrides_from
from pipelines.publishing.live import Live
from pipelines.stages import runs
from pipelines.stages.context import Context, Request
from pipelines.warehouse.store import Warehouse

_FEW_PRODUCTS = 250_000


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


def republishing(live: Live) -> Context:
    """Start Spark for a command that only rewrites `bundles`."""
    context = Context(live.warehouse)
    context.start_spark(brief=len(live.products) < _FEW_PRODUCTS, with_workers=False)
    return context
