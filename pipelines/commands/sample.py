"""`gotogether sample`: write the sample store to files."""

from argparse import Namespace

from pipelines.commands.options import config_from
from pipelines.sample.files import write_sample
from pipelines.sample.store import generate


def run(args: Namespace) -> None:
    store = generate(config_from(args).sample)
    write_sample(args.out, {"events": store.events, "catalog": store.catalog})
    print(f"Wrote the sample store (synthetic data) to {args.out}:")
    print(f"{len(store.events):,} events and {len(store.catalog):,} products.")
