"""The live bundles as a file."""

from collections.abc import Callable
from pathlib import Path, PurePath

import polars as pl

from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.site.attachment import attach
from pipelines.site.output import draft_of
from pipelines.site.snapshot import KINDS, Snapshot
from pipelines.site.workbook import write_workbook
from pipelines.tables import BUNDLES

Writer = Callable[[pl.DataFrame, Path], None]

_FORMULA, _NUMBER = r"^(?:\s*[=+\-@]|[\t\r])", r"^[+-]?\d+(?:\.\d+)?$"


def export(live: Live, location: str, with_reserves: bool) -> pl.DataFrame:
    """Write the columns of `bundles`, titles and prices, and return the rows.

    With reserves comes what it takes to refill a slot and, in Parquet, all that a reader needs.
    """
    if live.arm and live.arm.is_off:
        raise UsageError("The arm off has no bundles to export.")
    write, snapshot = writer_for(location), Snapshot.of_live(live) if with_reserves else None
    if snapshot:
        rows = with_facts(prioritised(snapshot.offers), live.products, ("title", *KINDS))
    else:
        rows = with_facts(live.bundles(), live.products, ("title",))
    rows = with_facts(rows, live.products, ("price",))  # last, so that no older column moves
    if all(run.format_version == 1 for run in live.runs.values()):
        rows = rows.drop("habit_lift", *([] if with_reserves else ["driver_price", "price"]))
    with draft_of(location) as draft:
        write(rows, draft)
        if snapshot and write is pl.DataFrame.write_parquet:
            attach(draft, snapshot.files())
    return rows


def prioritised(offers: pl.DataFrame) -> pl.DataFrame:
    """Allowed offers as rows of `bundles`, numbered by driver in the order to try them."""
    priority = pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("driver_id")
    rows = BUNDLES.conform(offers).with_columns(priority=priority)
    return rows.sort("category", "driver_id", "priority")


def with_facts(rows: pl.DataFrame, products: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
    """Add these columns of the go-together, and of the driver with `driver_` before their names."""
    drivers = products.select(pl.col(names).name.prefix("driver_"), driver_id="product_id")
    return rows.join(drivers, "driver_id", "left", maintain_order="left").join(
        products.select("product_id", *names), "product_id", "left", maintain_order="left"
    )


def writer_for(file: str) -> Writer:
    writers: dict[str, Writer] = {
        ".parquet": pl.DataFrame.write_parquet,
        ".csv": _write_csv,
        ".jsonl": pl.DataFrame.write_ndjson,
        ".xlsx": lambda rows, file: write_workbook(_flat(rows), file),
    }
    if not (writer := writers.get(PurePath(file).suffix.lower())):
        raise UsageError(
            f"Cannot tell the format of {file}. End it in .parquet, .csv, .jsonl or .xlsx."
        )
    return writer


def _write_csv(rows: pl.DataFrame, file: Path) -> None:
    """An apostrophe goes before any text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    guarded = pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    _flat(rows).with_columns(guarded).write_csv(file, quote_style="non_numeric")


def _flat(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col(pl.List(pl.String)).list.join("|"))
