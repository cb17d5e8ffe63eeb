"""`gotogether export`."""

from argparse import Namespace

from pipelines.errors import UsageError
from pipelines.inputs.summary import counted
from pipelines.publishing.live import Live
from pipelines.site.export import export
from pipelines.site.guest_exports import export_guests, unlist
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    if args.guests and (args.reserves or args.arm):
        raise UsageError("--guests makes a file of its own, and takes no --reserves or --arm.")
    live = Live(Warehouse(args.warehouse)).in_arm(args.arm)
    if args.guests:
        customers = export_guests(live.warehouse, args.out)["customer_id"].drop_nulls()
        written = f"the bundles of {counted(customers.n_unique(), 'customer')}"
    else:
        rows = export(live, args.out, args.reserves)
        unlist(live.warehouse, args.out)
        slots = rows["rank"].count()
        reserves = f" and {len(rows) - slots:,} reserves" if args.reserves else ""
        written = f"{slots:,} go-togethers{reserves}"
    origin = " of the synthetic sample store" if live.synthetic else ""
    print(f"Wrote {written}{origin} to {args.out}")
