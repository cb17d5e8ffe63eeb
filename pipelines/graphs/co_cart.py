"""The co-cart graphs, in Spark: one shuffle by customer, then one of compact tallies by driver.

A self-join would shuffle every pair of every cart. Here a task turns its customers' events into
carts and counts their pairs in compiled code, and only the sums travel.
"""

import pickle
from collections import Counter, defaultdict
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import Accumulator, AccumulatorParam, Broadcast
from pyspark.sql import DataFrame

from pipelines.graphs.carts import Carts, to_carts
from pipelines.graphs.config import CartConfig, GraphConfig
from pipelines.graphs.followers import followers
from pipelines.graphs.frames import GRAPH_ROWS, graph_rows
from pipelines.graphs.item_factors import fit_basis
from pipelines.graphs.nodes import Nodes
from pipelines.graphs.periods import Timeline
from pipelines.graphs.tallies import Plan, merge, tally
from pipelines.inputs.event_arrays import Events, checksum
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.spark.arrow import Batches, mapped, task_number

_SAMPLE_EVENTS = 2_000_000
_TALLIES = pa.schema({"part": pa.int32(), "tally": pa.binary()})


class CartCounts(AccumulatorParam):
    """What each task saw, by task number, so that a task that runs twice counts once."""

    def zero(self, value: dict) -> dict:
        return {}

    def addInPlace(self, first: dict, second: dict) -> dict:
        return first | second

    @staticmethod
    def total(seen: Accumulator) -> Counter:
        total: Counter = Counter()
        for counts in seen.value.values():
            total.update(counts)
        return total


def co_cart_graphs(
    blocks: EventBlocks,
    products: pl.DataFrame,
    graphs: list[str],
    timeline: Timeline,
    cart_config: CartConfig,
    config: GraphConfig,
    seen: Accumulator,
) -> DataFrame:
    """Rows of `graphs`. `seen` is an accumulator of CartCounts."""
    context = blocks.frame.sparkSession.sparkContext
    wanted = products["graph"].is_in(graphs).to_numpy(writable=True)
    nodes, (events, sampled_share) = Nodes.of(products), blocks.sample(_SAMPLE_EVENTS)
    bases, pairs = {}, 0.0
    if len(events.entries):
        sample = _ordinary_carts(events, cart_config)[0]
        follow = followers(sample.bought, nodes.graph)
        pairs = (follow.high - follow.low - 1).sum(dtype=np.int64) / sampled_share
        for snapshot in timeline.snapshots(sample) if config.taste_dimensions else ():
            bases[snapshot.period] = fit_basis(
                snapshot.bought, len(products), config.taste_dimensions
            )
    plan = context.broadcast(Plan(nodes, wanted, timeline, bases, config))
    names = context.broadcast(products.select("graph", "product_id"))
    parts = blocks.tasks(pairs)
    tallies = blocks.by_bucket(partial(_count, plan, cart_config, parts, seen), _TALLIES, parts)
    by_driver = tallies.repartitionById(parts, "part")
    return mapped(by_driver, partial(_merge, plan, names), GRAPH_ROWS)


def _ordinary_carts(events: Events, config: CartConfig) -> tuple[Carts, dict[str, int]]:
    """The carts that are not too large, and how many there were of each."""
    carts = to_carts(events, config.visit_gap_minutes)
    bought, viewed = (np.bincount(lines.cart) for lines in carts[:2])
    limit = config.max_products
    counts = {"carts": int((bought > 0).sum()), "oversized_carts": int((bought > limit).sum())}
    return carts._replace(
        bought=carts.bought.where((bought <= limit).take(carts.bought.cart)),
        viewed=carts.viewed.where((viewed <= limit).take(carts.viewed.cart)),
    ), counts


def _count(
    plan: Broadcast, config: CartConfig, parts: int, seen: Accumulator, events: Events
) -> Batches:
    carts, counts = _ordinary_carts(events, config)
    seen.add({task_number(): counts | {"checksum": checksum(events)}})
    for period, kind, whole in tally(carts, plan.value):
        pieces = [pickle.dumps((period, kind, piece), 5) for piece in whole.split(parts)]
        yield pa.record_batch({"part": np.arange(parts, dtype=np.int32), "tally": pieces})


def _merge(plan: Broadcast, names: Broadcast, batches: Batches) -> Batches:
    tallies = defaultdict(list)
    for row in (row for batch in batches for row in batch["tally"]):
        period, kind, piece = pickle.loads(row.as_buffer())
        tallies[period, kind].append(piece)
    while tallies:
        (period, kind), parts = tallies.popitem()
        yield from graph_rows(names.value, period, kind, *merge(parts, period, kind, plan.value))
