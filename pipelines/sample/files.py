"""Writing synthetic tables, and never over real ones."""

from pathlib import Path

import polars as pl

from pipelines.errors import UsageError
from pipelines.sample.config import MARKER


def write_sample(folder: str, tables: dict[str, pl.DataFrame]) -> None:
    """Each goes to NAME.parquet."""
    files = {Path(folder, f"{name}.parquet"): rows for name, rows in tables.items()}
    for path in files:
        if path.exists() and not _is_sample(path):
            raise UsageError(f"{path} exists and is not sample data. Give --out another folder.")
    try:
        for path, rows in files.items():
            rows.write_parquet(path, mkdir=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error}") from None


def _is_sample(path: Path) -> bool:
    try:
        return MARKER in pl.read_parquet_schema(path)
    except OSError, pl.exceptions.PolarsError:
        return False
