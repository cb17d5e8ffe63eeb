"""`gotogether unblock`."""

from argparse import Namespace

from pipelines.bundles.rules.model import Rules, variants_of
from pipelines.bundles.wording import find_one
from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.publishing.publish import change_rules
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    blocks = live.rules.blocks
    covered = {block.product_id: variants_of(live.products, block.variants) for block in blocks}
    is_id = any(args.product in variants for variants in covered.values())
    product_id = args.product if is_id else find_one(live.products, args.product)["product_id"]
    if not (lifted := [blocked for blocked, variants in covered.items() if product_id in variants]):
        raise UsageError(
            f"{product_id} is not blocked. `gotogether history` lists the blocks in force."
        )

    def lift(rules: Rules) -> Rules:
        return Rules(
            sheet=rules.sheet, blocks=[x for x in rules.blocks if x.product_id not in lifted]
        )

    change_rules(live.warehouse, f"unblock {product_id}", lift)
    print(f"Unblocked {', '.join(lifted)}, with any variants.")
