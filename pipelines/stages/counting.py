"""From a run's inputs to its rows of `products` and `graphs`."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import polars as pl
from pyspark.sql import SparkSession

from pipelines.config import Config
from pipelines.graphs.co_cart import ShopCarts
from pipelines.graphs.counting import Plan
from pipelines.graphs.edges import Counted
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.padded import Catalog, PaddedGraph
from pipelines.graphs.periods import DAY, Timeline
from pipelines.graphs.similar import likeness_graphs
from pipelines.graphs.stored import Codec
from pipelines.inputs.load import Inputs
from pipelines.ranking.examples import to_label
from pipelines.spark.objects import small_batches
from pipelines.stages.completion import CartLearner
from pipelines.stages.products import cleaning_notes, described, estimates_of, with_sales


class Counting:
    """The driver's own work goes on in a thread, while the executors count."""

    def __init__(
        self,
        spark: SparkSession,
        inputs: Inputs,
        graphs: list[str],
        kinds: list[Kind],
        timeline: Timeline,
        config: Config,
        learner: CartLearner | None,
    ) -> None:
        self._config, periods = config, timeline.periods
        with (
            small_batches(spark),
            inputs.kept,
            ThreadPoolExecutor(1) as background,
            _promise() as current,
        ):
            describing = background.submit(_described, spark, inputs, config)
            size = len(inputs.catalog)
            carts = ShopCarts(inputs.events, size, timeline, config.carts, inputs.kept)
            products, self._catalog = describing.result()
            self.products = with_sales(products, carts, config, timeline.is_dated)
            self.counts: Counter = carts.counts
            self.notes = [*cleaning_notes(carts, products, config, inputs.summary.window_end)]

            pools, wanted = self._catalog.pools, products["graph"].is_in(graphs).to_numpy()
            plan = carts.plan(pools, kinds, wanted, config.bundles.within_category, config.graphs)
            tastes = {
                x: background.submit(carts.tastes, plan, x, self._catalog.words) for x in periods
            }
            learning = learner and background.submit(learner.learn, carts, plan, current, products)
            chosen = carts.choose_edges(plan)
            self._viewed = {period: chosen[period].pop(Kind.CO_VIEW) for period in periods}
            self._counted = carts.count(plan, chosen)
            for period, taste in tastes.items():
                self._counted[period] = self._counted[period]._replace(taste=taste.result())
            current.set_result(self._counted[Period.CURRENT])
            listed, count = inputs.similar_items, config.graphs.similar_items
            self._likeness = likeness_graphs(spark, products, pools, wanted, listed, count)
            if timeline.cutoff is not None:
                self._counted |= self._labels(carts, plan, products, timeline.end - timeline.cutoff)
            if learning:
                learning.result()

    def rows(self) -> Iterator[pl.DataFrame]:
        """Rows of `graphs`, one period and kind at a time."""
        codec = Codec(self.products, self._catalog.pools)
        for period, counted in self._counted.items():
            yield from codec.counted_rows(period, counted)
        for period, rows in self._viewed.items():
            yield codec.likeness_rows(period, Kind.CO_VIEW, rows)
        for kind, rows in self._likeness.items():
            yield codec.likeness_rows(Period.CURRENT, kind, rows)

    def _labels(
        self, carts: ShopCarts, plan: Plan, products: pl.DataFrame, later_span: int
    ) -> dict[Period, Counted]:
        config, likeness = (
            self._config,
            self._likeness | {Kind.CO_VIEW: self._viewed[Period.EARLIER]},
        )
        graph = PaddedGraph.of(self._catalog, self._counted[Period.EARLIER], likeness)
        sales = carts.sales.in_latest(weeks=later_span / (7 * DAY)) * plan.wanted
        earlier = estimates_of(graph, Period.EARLIER, products, config)
        pairs = to_label(earlier, sales, config.ranking, config.model, config.seed)
        return carts.count(plan, {Period.LATER: {Kind.CO_CART: pairs}})


@contextmanager
def _promise() -> Iterator[Future[Counted]]:
    """Whoever waits for it is released if the count fails."""
    promise: Future[Counted] = Future()
    try:
        yield promise
    finally:
        promise.cancel()


def _described(spark: SparkSession, inputs: Inputs, config: Config) -> tuple[pl.DataFrame, Catalog]:
    products = described(spark, inputs, config)
    return products, Catalog.of(products)
