"""`gotogether report`."""

from argparse import Namespace

from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.report.page import render
from pipelines.site.output import draft_of
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    if not args.out.lower().endswith((".html", ".htm")):
        raise UsageError(f"The report is a web page. End {args.out} in .html.")
    page = render(Live(Warehouse(args.warehouse))).encode()
    with draft_of(args.out) as draft:
        draft.write_bytes(page)
    print(f"Wrote {args.out} ({len(page) / 1e6:.1f} MB). Open it in a browser.")
