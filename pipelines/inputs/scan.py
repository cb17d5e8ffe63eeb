"""The one pass over the events: it counts every row, and packs those that are fit to keep."""

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame

from pipelines.inputs.event_arrays import ROWS
from pipelines.inputs.event_blocks import BLOCKS, ROWS_AT_ONCE, by_customer
from pipelines.inputs.event_counts import COUNTS, EventCounts, add_up, count_some
from pipelines.inputs.event_kinds import EventKind
from pipelines.inputs.events import code
from pipelines.inputs.summary import Reason
from pipelines.spark.arrow import Batches, Kept, in_chunks, mapped, with_nulls

_FOUND = pa.unify_schemas([BLOCKS, COUNTS])


def scan(rows: DataFrame, kept: Kept) -> tuple[DataFrame, EventCounts]:
    """From judged rows with their `day`: rows of BLOCKS, which are `kept`, and the counts."""
    found = mapped(rows.select(*ROWS.names, "day", "reason"), _scan, _FOUND)
    kept.add(found)
    blocks = found.where("bucket IS NOT NULL").select(*BLOCKS.names)
    return blocks, add_up(found.where("bucket IS NULL"))


def _scan(batches: Batches) -> Batches:
    """A return is counted as dropped, and packed all the same: it undoes a purchase."""
    is_return = pl.col("reason").eq_missing(code(Reason.RETURN)) & (pl.col("item") >= 0)
    kind = pl.when(is_return).then(EventKind.RETURN.value).otherwise("kind").cast(pl.Int8)
    for rows in in_chunks(batches, ROWS_AT_ONCE):
        fit = rows.filter(pl.col("reason").is_null() | is_return).with_columns(kind=kind)
        for part in (pa.table(by_customer(fit)), count_some(rows).to_arrow()):
            yield from with_nulls(part, _FOUND).to_batches()
