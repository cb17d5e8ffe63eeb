"""What the commands that start Spark have in common."""

from argparse import Namespace

from pipelines.commands.options import new_run_id, settings_from
from pipelines.config import validate
from pipelines.publishing.live import Live
from pipelines.stages.context import Context, Request
from pipelines.warehouse.store import Warehouse

_FEW_PRODUCTS = 250_000


def begin(args: Namespace, hold_out: bool = False) -> tuple[Context, Request]:
    """Check the flags, and only then start Spark."""
    warehouse, run_id = Warehouse(args.warehouse), args.run_id or new_run_id()
    existing, identity = warehouse.find_run(run_id), warehouse.identity()
    remembered = existing.given if existing else identity.settings if identity else {}
    as_of = args.as_of or (existing.as_of if existing else None)
    request = Request(
        run_id, settings_from(args, remembered), args.category, as_of, args.force, hold_out
    )
    print(f"Run {run_id} in {warehouse.uri}", flush=True)
    context, config = Context(warehouse), validate(request.given)
    context.start_spark(
        config.events.is_small() and config.catalog.is_small(), with_workers=not existing
    )
    return context, request


def republishing(live: Live) -> Context:
    """Start Spark for a command that only rewrites `bundles`."""
    context = Context(live.warehouse)
    context.start_spark(brief=len(live.products) < _FEW_PRODUCTS, with_workers=False)
    return context
