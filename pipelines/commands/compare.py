"""`gotogether compare`: how two runs differ in settings, figures and bundles."""

import re
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import polars as pl

from pipelines.bundles.changes import changes, describe
from pipelines.bundles.rules.model import Rules
from pipelines.bundles.wording import Names
from pipelines.errors import UsageError
from pipelines.evaluation.metrics import RATIOS, difference
from pipelines.publishing.scored import Scored
from pipelines.warehouse.records import Run
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Tracker

_DETAILS = re.compile(r"\.(low|high)$|^ladder\.|\.category\.|_loss$|^origin\.\w+\.")
_SHOWN_BUNDLES = 8


def run(args: Namespace) -> None:
    warehouse = Warehouse(args.warehouse)
    if not warehouse.identity():
        raise UsageError(f"{warehouse.uri} has no runs yet.")
    tracker = Tracker(warehouse)
    first, second = (tracker.find(name) for name in args.runs)
    runs = [
        run for tracked in (first, second) if (run := warehouse.find_run(tracked.info.run_name))
    ]
    same_data = _seen(first) == _seen(second)
    print(f"{first.info.run_name} -> {second.info.run_name}")
    if not same_data:
        print("The runs saw different data, so their figures may differ for that reason alone.")
    paired = _paired_differences(warehouse, runs) if same_data else {}
    _section("Settings", _settings(first.data.params, second.data.params))
    _section("Figures", _figures(first.data.metrics, second.data.metrics, paired))
    _section(
        "Bundles",
        _bundles(warehouse, *runs) if len(runs) == 2 else iter(["no longer in the warehouse"]),
    )


def _seen(tracked: Any) -> tuple[str | None, float | None]:
    """An evaluation has the fingerprint of all its inputs, and builds from fewer of their rows."""
    return tracked.data.tags.get("fingerprint"), tracked.data.metrics.get("rows.kept")


def _section(title: str, lines: Iterator[str]) -> None:
    print(f"\n{title}", *(f"  {line}" for line in list(lines) or ["the same"]), sep="\n")


def _settings(first: dict[str, str], second: dict[str, str]) -> Iterator[str]:
    for key in sorted(first | second):
        if first.get(key) != second.get(key):
            yield f"{key}: {first.get(key)} -> {second.get(key)}"


def _figures(
    first: dict[str, float], second: dict[str, float], paired: dict[str, Any]
) -> Iterator[str]:
    for key in sorted(
        first.keys() & second.keys(), key=lambda key: (key.split(".")[0] not in RATIOS, key)
    ):
        if abs(first[key] - second[key]) > 1e-9 and not _DETAILS.search(key):
            noise = _noise(key, first, second, paired)
            yield f"{key:28}{first[key]:12,.2f} ->{second[key]:12,.2f}  {noise}".rstrip()


def _noise(
    key: str, first: dict[str, float], second: dict[str, float], paired: dict[str, Any]
) -> str:
    if paired.get(key):
        _, low, high = paired[key]
        return f"{'within' if low <= 0 <= high else 'beyond'} noise ({low:+.2f} to {high:+.2f})"
    if f"{key}.low" in first and f"{key}.low" in second:
        apart = (
            first[f"{key}.high"] < second[f"{key}.low"]
            or second[f"{key}.high"] < first[f"{key}.low"]
        )
        return (
            "beyond noise (the intervals are apart)"
            if apart
            else "within noise (the intervals overlap)"
        )
    return ""


def _paired_differences(warehouse: Warehouse, runs: list[Run]) -> dict[str, Any]:
    """Pairing by driver shows far smaller differences than two separate intervals can."""
    tables = [
        table
        for run in runs
        if (table := warehouse.evaluation(run.id, run.config.method)) is not None
    ]
    if len(tables) < 2 or not all("beyond_habit" in table for table in tables):
        return {}
    first, second = tables
    parts = {"": first} | {f".{name}": first.filter(slice=name) for name in ("head", "tail", "new")}
    same_adds = first.select("driver_id", "adds").equals(second.select("driver_id", "adds"))
    metrics = [metric for metric, (_, bottom) in RATIOS.items() if bottom != "slots" and same_adds]
    return {
        metric + part: difference(rows, second, metric)
        for metric in metrics
        for part, rows in parts.items()
    }


def _bundles(warehouse: Warehouse, first: Run, second: Run) -> Iterator[str]:
    """Without rules, so that only the runs differ. Among equal changes, best sellers lead."""
    scored = [
        {name for graph in warehouse.scored_graphs(run) for name in run.graphs[graph]}
        for run in (first, second)
    ]
    if not (categories := sorted(scored[0] & scored[1])):
        yield "the runs scored no category in common"
        return
    old, new = Scored(warehouse, first.id), Scored(warehouse, second.id)
    before, after = (x.bundles(categories, Rules(), x.run.created.date()) for x in (old, new))
    changed = changes(before, after).join(
        new.products.select("carts", driver_id="product_id"), "driver_id", "left"
    )
    size = pl.col("removed").list.len() + pl.col("added").list.len()
    changed = changed.sort(size, "carts", "driver_id", descending=True, nulls_last=True)
    if len(changed):
        drivers = pl.concat([before, after])["driver_id"].n_unique()
        yield f"{len(changed):,} of {drivers:,} changed. The most:"
        yield from describe(changed, Names(pl.concat([new.products, old.products])), _SHOWN_BUNDLES)
