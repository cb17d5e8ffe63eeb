"""`gotogether experiment simulate`."""

from argparse import Namespace
from pathlib import Path

from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.publishing.summary import paused
from pipelines.sample.exposures import simulate
from pipelines.sample.files import write_sample
from pipelines.sample.store import generate
from pipelines.site.reader import Reader
from pipelines.site.snapshot import Snapshot
from pipelines.warehouse.experiments import StoredExperiment
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    if not live.synthetic:
        raise UsageError(f"{args.warehouse} is a real shop's. Only the sample store is simulated.")
    if StoredExperiment(live.warehouse, args.name).experiment().stopped:
        raise UsageError(f"Experiment {args.name} has stopped. Start another.")
    if notice := paused(live):
        raise UsageError(notice)
    if not 1 <= args.days <= 365:
        raise UsageError(f"--days is from 1 to 365, not {args.days}.")
    reader, built = Reader(Snapshot.of_live(live)), [*live.runs.values()][-1]

    def site(driver: str, customer_id: str) -> tuple[str | None, list[str]]:
        bundle = reader.bundle(driver, customer_id=customer_id)
        return bundle.arm, [offer.product_id for offer in bundle]

    store = generate(built.config.sample, built.as_of)
    exposures, events = simulate(store, site, args.days, built.config.sample.seed)
    write_sample(args.out, {"exposures": exposures, "events": events})
    print(f"Wrote {len(exposures):,} synthetic exposures to {Path(args.out, 'exposures.parquet')},")
    print(f"and the events, with what the bundles sold, to {Path(args.out, 'events.parquet')}.")
