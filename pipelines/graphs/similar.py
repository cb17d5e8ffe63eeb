"""The similar-items graph: the shop's own table, or else products of one type with like words."""

from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame, SparkSession

from pipelines.graphs.frames import GRAPH_ROWS, graph_rows
from pipelines.graphs.nodes import Kind, Period
from pipelines.graphs.sparse_rows import Rows
from pipelines.graphs.title_vectors import nearest, word_vectors
from pipelines.spark.arrow import Batches, mapped
from pipelines.tables import row_numbers

_ATTRIBUTES = ("brand", "product_type", "subcategory", "parent_id")


def similar_graphs(
    spark: SparkSession, products: pl.DataFrame, listed: pl.DataFrame | None, count: int
) -> DataFrame:
    """Rows of `graphs` with up to `count` similar items for each product, sold or not."""
    context = spark.sparkContext
    shared = context.broadcast(
        (products.select("graph", "product_id", "title", *_ATTRIBUTES), listed)
    )
    tasks = context.defaultParallelism
    work = spark.range(tasks, numPartitions=tasks)
    return mapped(work, partial(_find, shared, tasks, count), GRAPH_ROWS)


def _find(shared: Broadcast, tasks: int, count: int, batches: Batches) -> Batches:
    catalog, listed = shared.value
    for task in (task for batch in batches for task in batch["id"].to_pylist()):
        low, high = (len(catalog) * i // tasks for i in (task, task + 1))
        whole_graphs = catalog["graph"].is_in(catalog["graph"][low:high].unique().implode())
        if low == high:
            continue
        products = catalog.filter(whole_graphs)
        wanted = np.arange(low, high) - whole_graphs.arg_max()
        found = similar_items(products, listed, wanted, count)
        targets = pa.ListArray.from_arrays(found.offsets, found.columns)
        weights = {"weights": pa.ListArray.from_arrays(found.offsets, found.values)}
        yield from graph_rows(products, Period.CURRENT, Kind.SIMILAR, wanted, targets, weights)


def similar_items(
    products: pl.DataFrame, listed: pl.DataFrame | None, wanted: np.ndarray, count: int
) -> Rows:
    """A row for each of the consecutive `wanted` products, closest first, with weights up to 1."""
    if listed is None:
        vectors = word_vectors(products, *_ATTRIBUTES, within=("product_type",))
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
        both_ways.filter(pl.col("row").is_between(wanted[0], wanted[-1]))
        .sort("weight", "other", descending=[True, False])
        .unique(["row", "other"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("row") < count)
    )
    row, other, weight = (column.to_numpy() for column in best)
    return Rows.of(row - wanted[0], other, weight, len(wanted))
