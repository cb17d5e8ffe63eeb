"""`gotogether export`."""

from argparse import Namespace

from pipelines.publishing.live import Live
from pipelines.site.export import exported, writer_for
from pipelines.site.output import draft_of
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    write, live = writer_for(args.out), Live(Warehouse(args.warehouse))
    rows = exported(live, args.reserves)
    with draft_of(args.out) as draft:
        write(rows, draft)
    slots = rows["rank"].count()
    reserves = f" and {len(rows) - slots:,} reserves" if args.reserves else ""
    origin = " of the synthetic sample store" if live.synthetic else ""
    print(f"Wrote {slots:,} go-togethers{reserves}{origin} to {args.out}")
