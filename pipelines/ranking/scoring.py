"""Scoring on the Spark executors. Each gets the padded graph and some blocks of drivers."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np
import polars as pl
from pyspark import Broadcast
from pyspark.sql import SparkSession

from pipelines.graphs.pools import Pool
from pipelines.ranking.estimates import Estimates
from pipelines.ranking.method import Method
from pipelines.ranking.reserves import reserves
from pipelines.spark.arrow import in_whole_rounds
from pipelines.spark.objects import Keyed, collect, map_tasks

_DRIVERS_PER_TASK = 125_000
_GRAPH_COST = 200
"""Preparing a graph for SEAL takes about as long as scoring this many drivers."""


def score_graphs(
    spark: SparkSession,
    estimates: Estimates,
    products: pl.DataFrame,
    graphs: list[str],
    method: Method,
) -> Iterator[pl.DataFrame]:
    """Rows of `reserves` for those graphs' products, in parts of one graph each."""
    work = blocks(estimates.graph.catalog.pools.graph, products["graph"].is_in(graphs).to_numpy())
    tasks = share_out(work, in_whole_rounds(spark, sum(map(len, work)) / _DRIVERS_PER_TASK))
    shared = spark.sparkContext.broadcast((estimates, method, tasks))
    ids, graph_of, at_once = products["product_id"], products["graph"], in_whole_rounds(spark, 1)
    for first in range(0, len(tasks), at_once):  # so that the driver holds one round's reserves
        count = min(at_once, len(tasks) - first)
        found = collect(map_tasks(spark, count, partial(_score, shared, first)))
        for graph, parts in groupby(filter(len, found), lambda part: graph_of[part["driver"][0]]):
            rows = pl.concat(parts)
            named = {f"{end}_id": ids.gather(rows[end]) for end in ("driver", "product", "via")}
            yield rows.with_columns(graph=pl.lit(graph), **named)
        found.clear()
    shared.destroy()


def blocks(graphs: Pool, wanted: np.ndarray) -> list[range]:
    """The drivers, cut by their graph's size alone, so that scores are the same on any cluster."""
    found = []
    for first, size in zip(graphs.first.tolist(), np.bincount(graphs.of).tolist(), strict=True):
        step, end = int(np.clip(math.ceil(size / 8), 128, 4096)), first + size
        found += [
            range(low, min(low + step, end)) for low in range(first, end, step) if wanted[low]
        ]
    return found


def share_out(work: list[range], tasks: int) -> list[list[range]]:
    """Neighbouring blocks go together, since a task prepares each graph that it meets."""
    costs = np.array([len(block) + _GRAPH_COST for block in work])
    task_of = ((costs.cumsum() - costs / 2) * tasks / costs.sum()).astype(int)
    return [
        [block for _, block in own]
        for _, own in groupby(zip(task_of, work, strict=True), lambda x: x[0])
    ]


def _score(shared: Broadcast, first: int, task: int) -> Keyed:
    estimates, method, tasks = shared.value
    for block in tasks[first + task]:
        yield block.start, reserves(estimates, np.array(block), method)
