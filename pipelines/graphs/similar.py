"""The graphs that need no carts: similar items, and matching titles of other types."""

from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
from pyspark import Broadcast
from pyspark.sql import SparkSession

from pipelines.graphs.kinds import Kind
from pipelines.graphs.pools import Pools
from pipelines.graphs.sparse_rows import Rows
from pipelines.graphs.title_vectors import nearest, word_vectors
from pipelines.spark.objects import Keyed, collect, map_tasks
from pipelines.tables import row_numbers

_ATTRIBUTES = ("brand", "product_type", "subcategory", "parent_id")


def likeness_graphs(
    spark: SparkSession,
    products: pl.DataFrame,
    pools: Pools,
    wanted: np.ndarray,
    listed: pl.DataFrame | None,
    count: int,
) -> dict[Kind, Rows]:
    """Up to `count` edges of both kinds for each `wanted` product, sold or not."""
    names = products.select("graph", "product_id", "title", *_ATTRIBUTES)
    shared = spark.sparkContext.broadcast((names, pools.substitutes.of, wanted, listed))
    parts = max(1, spark.sparkContext.defaultParallelism // 2)
    found = collect(map_tasks(spark, 2 * parts, partial(_search, shared, parts, count)))
    shared.destroy()
    return {Kind.SIMILAR: Rows.stacked(found[:parts]), Kind.TITLES: Rows.stacked(found[parts:])}


def _search(shared: Broadcast, parts: int, count: int, task: int) -> Keyed:
    products, types, wanted, listed = shared.value
    low, high = [*pairwise(np.linspace(0, len(products), parts + 1, dtype=int))][task % parts]
    own = low + np.flatnonzero(wanted[low:high] & (count > 0))
    if task < parts:
        found = similar_items(products, listed, own, count)
    else:
        found = nearest(products, word_vectors(products, "brand"), own, count, types)
    yield task, Rows.of(own[found.row_of_entry()] - low, found.columns, found.values, high - low)


def similar_items(
    products: pl.DataFrame, listed: pl.DataFrame | None, wanted: np.ndarray, count: int
) -> Rows:
    """A row for each `wanted` product, closest first, with weights up to 1."""
    if listed is None:
        vectors = word_vectors(products, *_ATTRIBUTES, within=("graph", "product_type"))
        return nearest(products, vectors, wanted, count)
    score = pl.col("score").fill_null(1)
    pairs = pl.DataFrame(
        {
            "row": row_numbers(products, listed["product_id"]),
            "other": row_numbers(products, listed["similar_id"]),
            "weight": listed.select((score / score.max().clip(1e-9)).clip(0.01, 1)).to_series(),
        }
    ).drop_nulls()
    graph = products["graph"]
    pairs = pairs.filter(graph[pairs["row"]] == graph[pairs["other"]])
    both_ways = pl.concat([pairs, pairs.select(row="other", other="row", weight="weight")])
    best = (
        both_ways.filter(pl.col("row").is_in(wanted))
        .sort("weight", "other", descending=[True, False])
        .unique(["row", "other"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("row") < count)
    )
    row, other, weight = (column.to_numpy() for column in best)
    return Rows.of(wanted.searchsorted(row), other, weight, len(wanted))
