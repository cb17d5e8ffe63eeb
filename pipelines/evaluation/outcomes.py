"""What guests added after each driver in held-out carts, and how much of it each method showed.

A view is a driver in a held-out cart of a customer who had not bought it before, so that
remembering a customer's habits earns nothing. No cart is capped or left out.
"""

from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import functions as F

from pipelines.evaluation.metrics import OF_METHOD
from pipelines.graphs.carts import Lines, first_time, neighbours, run_end, to_carts
from pipelines.graphs.nodes import Nodes
from pipelines.inputs.event_arrays import Events
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.spark.arrow import Batches, to_polars
from seal.jit import kernel

_OF_PRODUCT = ("history", "views", "after", "before", "open_views")


def outcomes(
    events: EventBlocks,
    start: int,
    nodes: Nodes,
    bundles: dict[str, np.ndarray],
    visit_gap: float,
) -> pl.DataFrame:
    """Sums for each `item`. Carts from `start` on are held out.

    `bundles` has each method's go-togethers, a row per driver, with -1 for an empty slot.
    `history` counts earlier carts. `after` counts the lines that follow views, and `before` those
    that precede the product. `open_views` are followed by a product that a bundle could hold.
    Each of OF_METHOD is a column per method, such as `0 hits` for the first.
    """
    names = [*_OF_PRODUCT, *(f"{i} {name}" for i in range(len(bundles)) for name in OF_METHOD)]
    context = events.frame.sparkSession.sparkContext
    shared = context.broadcast((nodes, np.stack(list(bundles.values()))))
    schema = pa.schema({"item": pa.int64()} | dict.fromkeys(names, pa.float64()))
    sums = events.by_bucket(partial(_sum, shared, names, start, visit_gap), schema, events.tasks())
    totals = to_polars(sums.groupBy("item").agg(*(F.sum(name).alias(name) for name in names)))
    items = pl.DataFrame({"item": np.arange(len(nodes.graph))})
    return items.join(totals, "item", "left", maintain_order="left").fill_null(0)


def _sum(
    shared: Broadcast,
    names: list[str],
    start: int,
    visit_gap: float,
    events: Events,
) -> Batches:
    (nodes, bundles), carts = shared.value, to_carts(events, visit_gap)
    later = (carts.time >= start)[carts.bought.cart]
    lines, views, size = (
        carts.bought.where(later),
        first_time(carts.bought, later)[later],
        len(nodes.graph),
    )
    before, after = neighbours(lines)
    open_views, of_methods = _score_views(lines, views, nodes, bundles)
    columns = [
        np.bincount(carts.bought.item[~later], minlength=size).astype(float),
        *(
            np.bincount(lines.item, values, size).astype(float)
            for values in (views, views * after, before)
        ),
        open_views,
        *of_methods.reshape(-1, size),
    ]
    present = np.flatnonzero(np.bincount(carts.bought.item, minlength=size))
    yield pa.record_batch([present, *(column[present] for column in columns)], ["item", *names])


@kernel
def _score_views(
    lines: Lines, views: np.ndarray, nodes: Nodes, bundles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    methods, size, slots = bundles.shape
    open_views, sums = np.zeros(size), np.zeros((methods, 4, size))
    gain, follows = 1 / np.log2(np.arange(slots) + 2), np.full(size + 1, -1)
    start = 0
    while start < len(views):
        end = run_end(lines.cart, start, len(views))
        for view in start + np.flatnonzero(views[start:end]):
            driver, relevant = lines.item[view], 0
            for line in range(start, end):
                item = lines.item[line]
                if lines.step[line] >= lines.step[view] and line != view:
                    follows[item] = view
                    relevant += (
                        nodes.graph[item] == nodes.graph[driver]
                        and nodes.type[item] != nodes.type[driver]
                    )
            open_views[driver] += relevant > 0
            for method in range(methods):
                hits, gained = 0, 0.0
                for slot in range(slots):
                    if follows[bundles[method, driver, slot]] == view:
                        hits, gained = hits + 1, gained + gain[slot]
                if hits:
                    sums[method, 0, driver] += hits
                    sums[method, 1, driver] += 1
                    sums[method, 2, driver] += hits / max(relevant, hits)
                    sums[method, 3, driver] += gained / gain[: max(relevant, hits)].sum()
        start = end
    return open_views, sums
