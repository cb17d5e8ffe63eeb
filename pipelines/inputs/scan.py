"""The one pass over the events: it counts every row, and packs those that are fit to keep."""

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame

from pipelines.inputs.moments import ROWS
from pipelines.inputs.packs import PACKS, ROWS_AT_ONCE, by_customer
from pipelines.inputs.tally import COUNTS, Tally, add_up, count_some
from pipelines.spark.frames import Batches, Kept, in_chunks, mapped, with_nulls

_FOUND = pa.unify_schemas([PACKS, COUNTS])


def scan(rows: DataFrame, kept: Kept) -> tuple[DataFrame, Tally]:
    """From judged rows with their `day`: rows of PACKS, which are `kept`, and the counts."""
    found = mapped(rows.select(*ROWS.names, "day", "reason"), _scan, _FOUND)
    kept.add(found)
    packs = found.where("bucket IS NOT NULL").select(*PACKS.names)
    return packs, add_up(found.where("bucket IS NULL"))


def _scan(batches: Batches) -> Batches:
    for rows in in_chunks(batches, ROWS_AT_ONCE):
        fit = rows.filter(pl.col("reason").is_null())
        for part in (pa.table(by_customer(fit)), count_some(rows).to_arrow()):
            yield from with_nulls(part, _FOUND).to_batches()
