"""`gotogether block`."""

from argparse import Namespace
from datetime import date

from pipelines.bundles.rules.model import Block, Rules, variants_of
from pipelines.bundles.wording import find_one, label
from pipelines.publishing.live import Live
from pipelines.publishing.publish import change_rules
from pipelines.tables import BUNDLES
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    variants = live.products.filter(parent_id=args.product)
    product_id = (
        args.product if len(variants) else find_one(live.products, args.product)["product_id"]
    )
    block = Block(
        product_id=product_id,
        variants=variants_of(live.products, [product_id]),
        day=date.today(),
        note=args.note,
    )

    def add(rules: Rules) -> Rules:
        others = [other for other in rules.blocks if other.product_id != product_id]
        return Rules(sheet=rules.sheet, blocks=[*others, block])

    slots = len(live.warehouse.read(BUNDLES, product_id=block.variants))
    change_rules(live.warehouse, f"block {product_id}", add)
    print(f"Blocked, and taken out of {slots:,} bundles:")
    for product in live.products.filter(
        live.products["product_id"].is_in(block.variants)
    ).iter_rows(named=True):
        print(f"  {label(product)}")
