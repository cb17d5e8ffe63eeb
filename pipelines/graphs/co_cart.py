"""The co-cart graphs, in Spark. Events are shuffled once, by customer, and then read three times.

A self-join would shuffle every pair of every cart. Here each task turns its customers' events into
carts and counts in compiled code, and only sums travel: sales by week, the pairs among which edges
are chosen, and the figures of those edges.
"""

from collections import Counter
from functools import partial

import numpy as np
from pyspark import Broadcast
from pyspark.sql import functions as F

from pipelines.graphs import counting
from pipelines.graphs.carts import Carts
from pipelines.graphs.cleaning import automatic_add_ons, clean, large_cart_size
from pipelines.graphs.config import CartConfig, GraphConfig
from pipelines.graphs.counting import Chosen, Plan, Searched, week_of
from pipelines.graphs.edges import Counted
from pipelines.graphs.history import History
from pipelines.graphs.item_factors import tastes
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.periods import Timeline
from pipelines.graphs.pools import Pools
from pipelines.graphs.sales import Sales, merge_sales, weekly_sales
from pipelines.graphs.sparse_rows import Rows
from pipelines.inputs.event_arrays import Events, checksum
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.spark import objects
from pipelines.spark.arrow import Batches, Kept, task_number
from pipelines.spark.sums import add_up

_SAMPLE_EVENTS = 2_000_000
_LABEL_TASKS = 4
_SUMMARY = -1


class ShopCarts:
    """A shop's cleaned carts, which stay on the executors' disks until `kept` is closed."""

    def __init__(
        self, blocks: EventBlocks, products: int, timeline: Timeline, config: CartConfig, kept: Kept
    ) -> None:
        self._timeline, self._context = timeline, blocks.frame.sparkSession.sparkContext
        events, sampled_share = blocks.sample(_SAMPLE_EVENTS)
        self.sample = clean(events, blocks.size, config).carts
        self._tasks = blocks.tasks(pairs=(self.sample.sizes**2).sum() / sampled_share)
        prepare = partial(_prepare, blocks.size, timeline, config)
        prepared = kept.add(blocks.by_bucket(prepare, objects.OBJECTS, self._tasks))
        self.by_task = prepared.where(F.col("key") != _SUMMARY)
        """Objects: the `Carts` of each task."""
        weekly, counts = zip(
            *objects.collect(prepared.where(F.col("key") == _SUMMARY)), strict=True
        )
        self.sales = Sales(merge_sales([*weekly]), products)
        self.counts: Counter = Counter()
        """`carts`, `oversized_carts`, `shared_id_carts`, and the events' `checksum`."""
        for of_task in counts:
            self.counts.update(of_task)
        self.is_add_on = np.zeros(products, bool)
        self.is_add_on[automatic_add_ons(self.sample, config.add_on_share)] = True
        self.bursts = self.sales.bursts(config.burst_accounts)[: None if timeline.is_dated else 0]

    def plan(
        self,
        pools: Pools,
        kinds: list[Kind],
        wanted: np.ndarray,
        within_category: bool,
        config: GraphConfig,
    ) -> Plan:
        lines, large = self.sample.bought, large_cart_size(self.sample)
        lines = lines.where(~self.is_add_on.take(lines.item))
        sums = History(lines, self.sample.time * 0, large, config).product_sums(len(wanted))
        share = np.column_stack([sums[:, 1], sums[:, 1] + sums[:, 2]])
        return Plan(
            pools=pools,
            kinds=kinds,
            wanted=wanted,
            within_category=within_category,
            timeline=self._timeline,
            config=config,
            sales=self.sales.carts,
            share=share / share.sum(axis=0).clip(min=1),
            is_add_on=self.is_add_on,
            bursts=self.bursts,
            large_cart=large,
        )

    def choose_edges(self, plan: Plan) -> Chosen:
        shared, parts = self._context.broadcast(plan), self._tasks
        searches = objects.flat_map(self.by_task, lambda x: counting.search(shared.value, parts, x))
        choose = partial(_choose, shared)
        found = objects.collect(objects.reduce_by_key(searches, parts, choose))
        shared.destroy()
        return counting.assemble(plan, found)

    def count(self, plan: Plan, chosen: Chosen) -> dict[Period, Counted]:
        """The figures of the chosen edges. Products have no taste yet.

        Labels are rates, so in a very large shop some of the customers are enough for them.
        """
        tasks = min(self._tasks, _LABEL_TASKS) if Period.LATER in chosen else self._tasks
        shared = self._context.broadcast((plan, chosen))
        sums = add_up(self.by_task.where(F.col("key") < tasks), partial(_count, shared), tasks)
        shared.destroy()
        return {
            period: Counted(edges, products, products[:, :0])
            for period, edges, products in counting.unpack(sums, plan, chosen)
        }

    def tastes(self, plan: Plan, period: Period, words: Rows) -> np.ndarray:
        sample = plan.screened(self.sample)
        lines = self._timeline.within(sample.bought, sample, period)
        usual = (sample.sizes <= 2 * plan.large_cart).take(lines.cart)
        return tastes(lines.where(usual), words, plan.config.taste_dimensions)


def _prepare(all_events: int, timeline: Timeline, config: CartConfig, events: Events) -> Batches:
    cleaned, task = clean(events, all_events, config), task_number()
    weekly = weekly_sales(cleaned, week_of(cleaned.carts, timeline))
    counts = dict(cleaned.counts, checksum=checksum(events))
    return objects.as_rows([(task, cleaned.carts), (_SUMMARY, (weekly, counts))], task)


def _choose(plan: Broadcast, searches: list[Searched]) -> tuple[Period, Kind, Rows]:
    return counting.choose(plan.value, searches)


def _count(shared: Broadcast, carts: Carts) -> np.ndarray:
    plan, chosen = shared.value
    return counting.count(plan, chosen, carts)
