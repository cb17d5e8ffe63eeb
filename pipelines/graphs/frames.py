"""From the arrays of the graph kernels to Spark's rows of `graphs`."""

import numpy as np
import polars as pl
import pyarrow as pa

from pipelines.graphs.nodes import Kind, Period
from pipelines.spark.arrow import with_nulls
from pipelines.tables import GRAPHS

GRAPH_ROWS = GRAPHS.arrow_schema(without="run_id")


def graph_rows(
    products: pl.DataFrame,
    period: Period,
    kind: Kind,
    sources: np.ndarray,
    targets: pa.ListArray,
    columns: dict[str, pa.Array],
) -> list[pa.RecordBatch]:
    """Rows of `graphs`, from nodes that are row numbers of `products`."""

    def text(column: str, rows: np.ndarray) -> pa.Array:
        return products[column].gather(rows).to_arrow().cast(pa.string())

    target_ids = text("product_id", targets.values.to_numpy())
    known = columns | {
        "graph": text("graph", sources),
        "period": pa.repeat(period.value, len(sources)),
        "kind": pa.repeat(kind.value, len(sources)),
        "source_id": text("product_id", sources),
        "target_ids": pa.ListArray.from_arrays(targets.offsets, target_ids),
    }
    return with_nulls(pa.table(known), GRAPH_ROWS).to_batches(10_000)
