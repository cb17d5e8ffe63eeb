"""From stored rows of `graphs` back to numbers, which take a quarter of the memory of ids."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa

from pipelines.spark.arrow import in_chunks
from pipelines.tables import row_numbers

_ROWS_AT_ONCE = 100_000


def by_graph(
    batches: Iterable[pa.RecordBatch], products: pl.DataFrame
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """For each graph that has rows, its products and those rows. `products` are sorted by graph.

    `source` and `targets` are row numbers of the graph's products, in place of the ids.
    """
    place = products.select(pl.int_range(pl.len(), dtype=pl.Int32).over("graph")).to_series()
    found = defaultdict(list)
    for rows in in_chunks(batches, _ROWS_AT_ONCE):
        lists = rows["target_ids"]
        ids = pl.concat([rows["source_id"], lists.explode(empty_as_null=False, keep_nulls=False)])
        source, targets = np.split(place.gather(row_numbers(products, ids)).to_numpy(), [len(rows)])
        offsets = np.concatenate([[0], lists.list.len().to_numpy().cumsum(dtype=np.int64)])
        rows = rows.drop("source_id", "target_ids").with_columns(
            source=source, targets=pl.Series(pa.LargeListArray.from_arrays(offsets, targets))
        )
        for (graph,), own in rows.partition_by("graph", as_dict=True).items():
            found[graph].append(own)
    first = 0
    for size, graph in products["graph"].rle().struct.unnest().rows():
        if graph in found:
            yield products.slice(first, size), pl.concat(found.pop(graph))
        first += size
