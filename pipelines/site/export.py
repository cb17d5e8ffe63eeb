"""The live bundles as a file."""

from collections.abc import Callable
from pathlib import Path, PurePath

import polars as pl

from pipelines.bundles.filters import Verdict
from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.site.workbook import write_workbook
from pipelines.tables import BUNDLES

Writer = Callable[[pl.DataFrame, Path], None]

KINDS = ("product_type", "family", "substitutes")
"""The columns that say which products stand in for each other."""

_FORMULA, _NUMBER = r"^(?:\s*[=+\-@]|[\t\r])", r"^[+-]?\d+(?:\.\d+)?$"


def allowed(offers: pl.DataFrame) -> pl.DataFrame:
    """The offers that no rule or filter forbids. Their order, best first by driver, is kept."""
    return offers.filter(
        pl.col("verdict").is_in([Verdict.SHOWN, Verdict.DUPLICATE, Verdict.OUTRANKED])
    )


def exported(live: Live, with_reserves: bool) -> pl.DataFrame:
    """The columns of `bundles`, both titles and, with reserves, what it takes to refill a slot."""
    if with_reserves:
        rows = with_facts(prioritised(live.offers()), live.products, ("title", *KINDS))
    else:
        rows = with_facts(live.bundles(), live.products, ("title",))
    is_format_1 = all(run.format_version == 1 for run in live.runs.values())
    return rows.drop("habit_lift") if is_format_1 else rows


def prioritised(offers: pl.DataFrame) -> pl.DataFrame:
    """The allowed offers as rows of `bundles`, numbered by driver in the order to try them."""
    priority = pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("driver_id")
    rows = BUNDLES.conform(allowed(offers)).with_columns(priority=priority)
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
