"""`gotogether export`."""

from argparse import Namespace

from pipelines.publishing.live import Live
from pipelines.site.export import export
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    rows = export(live, args.out, args.reserves)
    slots = rows["rank"].count()
    reserves = f" and {len(rows) - slots:,} reserves" if args.reserves else ""
    origin = " of the synthetic sample store" if live.synthetic else ""
    print(f"Wrote {slots:,} go-togethers{reserves}{origin} to {args.out}")
