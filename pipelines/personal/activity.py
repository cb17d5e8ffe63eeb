"""What customers bought and which bundles they took, found by Spark, which keeps it by task.

Interactions travel among the events, so that one shuffle brings all of a customer's together.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from pipelines.graphs.carts import Lines, run_end, to_carts
from pipelines.graphs.cleaning import clean
from pipelines.graphs.config import CartConfig
from pipelines.graphs.periods import Timeline
from pipelines.inputs.event_arrays import ROWS, Events, taken, to_rows
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.inputs.events import customer_hash
from pipelines.personal.bundles import Bundles
from pipelines.spark import objects
from pipelines.spark.arrow import Batches, task_number, to_spark
from seal.jit import kernel

_INTERACTION = -1
"""In place of a cart's hash. The `item` of such an event is a bundle."""
_SCHEMA = {"customer": pl.Int64, "time": pl.Int64, "item": pl.Int32}


class Activity(NamedTuple):
    """Rows of a `customer`'s hash, a `time`, and an `item`."""

    lines: pl.DataFrame
    takes: pl.DataFrame
    """Here the item is a bundle."""

    @classmethod
    def joined(cls, parts: Iterable[Activity]) -> Activity:
        nothing = (pl.DataFrame(schema=_SCHEMA),) * 2
        return cls(*map(pl.concat, zip(nothing, *parts, strict=True)))

    def where(self, keep: pl.Expr) -> Activity:
        return Activity(*(rows.filter(keep) for rows in self))


class Plan(NamedTuple):
    customers: pl.Series
    """The hashes of those who have an id, and were not forgotten."""
    bundles: Bundles | None
    """Those to find in the carts. None if there are interactions."""
    timeline: Timeline
    all_events: int
    carts: CartConfig


def with_interactions(
    blocks: EventBlocks, interactions: DataFrame, bundles: Bundles, timeline: Timeline
) -> EventBlocks:
    """Undated ones fall at random across the timeline, as undated carts do."""
    numbered = bundles.table.select("bundle_id", item=pl.int_range(pl.len(), dtype=pl.Int32))
    draw = F.pmod(F.xxhash64("customer_id", "bundle_id"), F.lit(timeline.end - timeline.start))
    is_dated = timeline.is_dated and "event_time" in interactions.columns
    columns = {
        "customer": customer_hash(F.col("customer_id")),
        "cart": F.lit(_INTERACTION).cast("long"),
        "time": F.col("event_time") if is_dated else timeline.start + draw,
        "position": F.lit(-1),
        "kind": F.lit(0).cast("byte"),
    }
    known = F.broadcast(to_spark(interactions.sparkSession, numbered))
    rows = interactions.join(known, "bundle_id", "inner").withColumns(columns).select(*ROWS.names)
    if blocks.window:
        rows = rows.where(F.col("time").between(*blocks.window))
    added = EventBlocks.of(rows, rows.count())
    return blocks._replace(frame=blocks.frame.union(added.frame), size=blocks.size + added.size)


def by_task(blocks: EventBlocks, plan: Broadcast) -> DataFrame:
    """Objects: the `Activity` of each task's customers."""
    return blocks.by_bucket(partial(_prepare, plan), objects.OBJECTS, blocks.tasks())


def sample(activities: DataFrame, share: float) -> Activity:
    """That of a share of the customers, on the driver."""
    is_drawn = pl.col("customer") % 2**20 < share * 2**20
    drawn = objects.flat_map(activities, lambda part: [(0, part.where(is_drawn))])
    return Activity.joined(objects.collect(drawn))


def activity_of(events: Events, plan: Plan) -> Activity:
    is_known = pl.Series(events.headers["customer"].copy()).is_in(plan.customers.implode())
    is_interaction = events.headers["cart"] == _INTERACTION
    interactions, events = (
        taken(events, np.flatnonzero(is_known.to_numpy() & chosen))
        for chosen in (is_interaction, ~is_interaction)
    )
    listed = to_rows(interactions).select(*_SCHEMA)
    parts = [Activity(listed.clear(), listed)]
    return Activity.joined([*parts, _of_carts(events, plan)] if len(events.headers) else parts)


def _prepare(plan: Broadcast, events: Events) -> Batches:
    return objects.as_rows([(task_number(), activity_of(events, plan.value))], task_number())


def _of_carts(events: Events, plan: Plan) -> Activity:
    carts = clean(events, plan.all_events, plan.carts).carts
    owners = to_carts(events, plan.carts.visit_gap_minutes).customer  # as `clean` renumbers them
    customer, time = np.unique(events.headers["customer"])[owners], plan.timeline.time_of(carts)
    lines = carts.bought.where(~carts.anonymous[carts.bought.cart])

    def rows(cart: np.ndarray, item: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame([customer[cart], time[cart], item], _SCHEMA, orient="col")

    bought = rows(lines.cart, lines.item)
    if plan.bundles is None:
        return Activity(bought, bought.clear())
    led, members = plan.bundles.leads.T.tocsr(), plan.bundles.members
    takes = _takes(lines, led.indptr, led.indices, members.indptr, members.indices)
    return Activity(bought, rows(*takes))


@kernel
def _takes(
    lines: Lines, led_from: np.ndarray, led: np.ndarray, held_from: np.ndarray, held: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cart and bundle where the cart has a lead of the bundle, and another product if it
    has one. The arrays list the bundles that each product leads, and each bundle's products."""
    last_in, last_tried = np.full(len(led_from), -1), np.full(len(held_from), -1)
    carts, bundles, low = [], [], 0
    while low < len(lines.cart):
        cart, high = lines.cart[low], run_end(lines.cart, low, len(lines.cart))
        last_in[lines.item[low:high]] = cart
        for item in lines.item[low:high]:
            for bundle in led[led_from[item] : led_from[item + 1]]:
                if last_tried[bundle] != cart:
                    last_tried[bundle], found = cart, 0
                    for product in held[held_from[bundle] : held_from[bundle + 1]]:
                        found += last_in[product] == cart
                    if found >= min(2, held_from[bundle + 1] - held_from[bundle]):
                        carts.append(cart)
                        bundles.append(bundle)
        low = high
    return np.array(carts, np.int32), np.array(bundles, np.int32)
