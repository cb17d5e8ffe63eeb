"""`gotogether rules`."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import polars as pl

from pipelines.bundles.changes import changes, describe
from pipelines.bundles.rules.model import Rule, Rules
from pipelines.bundles.rules.sheet import load_sheet
from pipelines.bundles.selection import shown
from pipelines.bundles.wording import Names, printable, verdict
from pipelines.inputs.summary import counted
from pipelines.publishing.live import Live
from pipelines.publishing.publish import change_rules
from pipelines.tables import BUNDLES
from pipelines.warehouse.store import Warehouse

_LISTED_ON_TRIAL, _LISTED = 50, 10


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    current, name, today = live.rules, Names(live.products), date.today()
    sheet = load_sheet(args.file, live.products, _sizes(live), current.sheet, today, args.encoding)
    rules = Rules(sheet=sheet.rules, blocks=current.blocks)
    pins, before = rules.active("pin", today), live.warehouse.read(BUNDLES, live.version)
    offers = live.offers(rules, None if args.dry_run else [str(pin.driver_id) for pin in pins])

    print(f"{counted(len(sheet.rules), 'rule')}, in place of {len(current.sheet):,}.")
    for note in (*sheet.notes, *_idle_pins(pins, offers, name)):
        print(printable(f"note: {note}"))
    if args.dry_run:
        after = shown(offers)
    else:  # the blocks are read again under the lock, since one may have been added meanwhile
        action = f"rules {Path(args.file).name}"
        after = change_rules(
            live.warehouse, action, lambda now: Rules(sheet=sheet.rules, blocks=now.blocks)
        ).bundles
    changed = changes(before, after)
    print(f"{counted(len(changed), 'bundle')} {'would change' if args.dry_run else 'changed'}.")
    for line in describe(changed, name, _LISTED_ON_TRIAL if args.dry_run else _LISTED):
        print(line)


def _sizes(live: Live) -> dict[str, int]:
    sizes = {id: run.config.bundles.size for id, run in live.runs.items()}
    return {category: sizes[id] for category, id in live.publish.live.items()}


def _idle_pins(pins: list[Rule], offers: pl.DataFrame, name: Names) -> Iterator[str]:
    pinned = offers.filter(source="pinned").iter_rows(named=True)
    by_pair = {(offer["driver_id"], offer["product_id"]): offer for offer in pinned}
    for pin in pins:
        if not (offer := by_pair.get((pin.driver_id, pin.product_id))):
            yield f"row {pin.row}: the pin is not shown: a product is delisted or not built"
        elif not offer["rank"]:
            yield f"row {pin.row}: the pin is {verdict(offer, name)}"
