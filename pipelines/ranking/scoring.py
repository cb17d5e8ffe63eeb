"""Scoring on the Spark executors. A large graph is split by driver; small ones share a task."""

import heapq
import math
from functools import partial
from typing import NamedTuple

import polars as pl
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.graphs.numbering import by_graph
from pipelines.graphs.padded import PaddedGraph
from pipelines.ranking.method import Method
from pipelines.ranking.reserves import blocks, reserves
from pipelines.spark.arrow import Batches, in_whole_rounds, mapped, task_number, to_spark
from pipelines.tables import RESERVES

_RESERVE_ROWS = RESERVES.arrow_schema(without="run_id")
_DRIVERS_PER_TASK = 250_000
_LEEWAY = 0.1
"""How far a piece may pass a fair load, since each piece prepares its whole graph anew."""


class Piece(NamedTuple):
    """The task that scores every `parts`-th block of a graph's drivers, from block `part` on."""

    task: int
    graph: str
    part: int
    parts: int


def score_graphs(
    rows: DataFrame, products: pl.DataFrame, method: Method, max_price_ratio: float
) -> DataFrame:
    """Rows of `reserves`, from the current rows of `graphs` and those graphs' products."""
    spark = rows.sparkSession
    tasks = in_whole_rounds(spark, len(products) / _DRIVERS_PER_TASK)
    pieces = share_out(dict(products.group_by("graph").len().sort("graph").rows()), tasks)
    plan = (
        pl.DataFrame(pieces, orient="row").select("graph", pl.col("task").cast(pl.Int32)).unique()
    )
    catalog = spark.sparkContext.broadcast(products.drop("attributes", "substitutes"))
    routed = rows.join(F.broadcast(to_spark(spark, plan)), "graph").repartitionById(tasks, "task")
    score = partial(_score, catalog, pieces, method, max_price_ratio)
    return mapped(routed, score, _RESERVE_ROWS)


def share_out(sizes: dict[str, int], tasks: int) -> list[Piece]:
    """Split the largest graph, and any over a task's fair load. Pieces go to the idlest task."""
    fair = min(sum(sizes.values()) / tasks, max(sizes.values()))
    pieces: list[Piece] = []
    loads = [(0.0, task) for task in range(tasks)]
    for graph, size in sorted(sizes.items(), key=lambda item: -item[1]):
        wanted = max(math.ceil(size / fair - _LEEWAY), 1 if pieces else 2)
        parts = min(tasks, len(blocks(size)), wanted)
        for part, (load, task) in enumerate([heapq.heappop(loads) for _ in range(parts)]):
            pieces.append(Piece(task, graph, part, parts))
            heapq.heappush(loads, (load + size / parts, task))
    return pieces


def _score(
    catalog: Broadcast,
    pieces: list[Piece],
    method: Method,
    max_price_ratio: float,
    batches: Batches,
) -> Batches:
    task = task_number()
    own = {piece.graph: piece for piece in pieces if piece.task == task}
    for products, rows in by_graph(batches, catalog.value):
        piece, graph = own[products["graph"][0]], PaddedGraph(products, rows, max_price_ratio)
        drivers = blocks(graph.size)[piece.part :: piece.parts]
        for block in reserves(graph, drivers, method):
            yield from block.to_arrow().cast(_RESERVE_ROWS).to_batches()
