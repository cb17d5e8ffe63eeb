"""`gotogether show`."""

from argparse import Namespace

import polars as pl

from pipelines.bundles.wording import Names, evidence, priced, search
from pipelines.publishing.live import Live
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse)).in_arm(args.arm)
    found, name = search(live.products, " ".join(args.product)), Names(live.products)
    built = pl.col("category").is_in(list(live.publish.live))
    drivers = found.sort(~built, maintain_order=True).head(max(args.limit, 1))
    bundles = live.bundles(
        category=drivers["category"].to_list(), driver_id=drivers["product_id"].to_list()
    )
    bare = set(drivers["product_id"]) - set(bundles["driver_id"])
    reasons = dict(live.reasons(list(bare)).rows()) if bare else {}
    if live.synthetic:
        print("From the synthetic sample store.\n")
    for driver in drivers.iter_rows(named=True):
        print(f"{priced(driver)} ({driver['category']})")
        bundle = bundles.filter(driver_id=driver["product_id"])
        for slot in bundle.iter_rows(named=True):
            print(f"  {slot['rank']}. {priced(name.row(slot['product_id']))}")
            print(f"     {evidence(slot, name, driver, live.dates(slot['run_id']))}")
        if bundle.is_empty():
            print(f"  no bundle: {reasons[driver['product_id']]}")
        print()
    if len(found) > len(drivers):
        print(f"{len(found) - len(drivers):,} more products match. Add a word, or raise --limit.")
