"""`gotogether explain`."""

from argparse import Namespace

import polars as pl

from pipelines.bundles import wording
from pipelines.bundles.filters import Verdict
from pipelines.bundles.selection import judge, shown
from pipelines.bundles.wording import Names, Row, find_one, priced
from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.tables import RESERVES
from pipelines.warehouse.store import Warehouse

_BY_SCORE = (Verdict.LOW_SCORE, Verdict.SHOWN, Verdict.DUPLICATE, Verdict.OUTRANKED)


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse)).in_arm(args.arm)
    driver, name = find_one(live.products, args.driver), Names(live.products)
    if driver["category"] not in live.publish.live:
        raise UsageError(f"{wording.label(driver)} is in {driver['category']}, which is not built.")
    offers = live.offers(driver_id=driver["product_id"])
    asked = find_one(live.products, args.product) if args.product else None
    print(priced(driver))
    chosen = offers.filter(product_id=asked["product_id"]) if asked else shown(offers)
    for offer in chosen.iter_rows(named=True):
        print(f"  {priced(name.row(offer['product_id']))}")
        print(f"    {wording.verdict(offer, name)}, with a score of {offer['score']:.4f}")
        print(f"    {wording.evidence(offer, name, driver, live.dates(offer['run_id']))}")
    if asked and chosen.is_empty():
        print(f"  {priced(asked)}\n    {_why_absent(live, driver, asked, name)}")
    elif chosen.is_empty():
        print(f"  no bundle: {live.reasons([driver['product_id']])['reason'].item()}")


def _why_absent(live: Live, driver: Row, product: Row, name: Names) -> str:
    """Ask the selection what it would make of the pair, had it been offered."""
    run = live.runs[live.publish.live[driver["category"]]]
    ids = {"driver_id": driver["product_id"], "product_id": product["product_id"]}
    pair = pl.DataFrame([ids | {"origin": "none"}])
    offers = judge(RESERVES.conform(pair), live.products, live.rules, run.config.bundles, live.day)
    offer = offers.filter(**ids).row(0, named=True)
    if offer["verdict"] not in _BY_SCORE:
        return wording.verdict(offer, name)
    return "not among the reserves: other candidates scored higher, or nothing links the two"
