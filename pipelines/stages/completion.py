"""The cart model of a run, learned while the executors still hold its carts."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from pipelines.completion.counting import Tally, carts_since
from pipelines.completion.learning import choose_asked, cut, fit_blend, hold_out
from pipelines.completion.model import Blend, files_of
from pipelines.graphs.co_cart import ShopCarts
from pipelines.graphs.counting import Plan
from pipelines.graphs.edges import Counted
from pipelines.graphs.periods import DAY
from pipelines.spark import objects
from pipelines.warehouse.store import Warehouse

_MOST_LINES = 20_000_000
"""Of a larger shop's lines, about this many of the latest come to the driver."""
_BLEND_DAYS = 28


@dataclass(frozen=True)
class CartLearner:
    """Pairs are counted afresh in every run. Fitting the blend takes longer, so a run that
    `reuses` its ranking model keeps the live blend too, until that is four weeks old."""

    warehouse: Warehouse
    run_id: str
    seed: int
    reuses: bool

    def learn(self, carts: ShopCarts, plan: Plan, counted: Counted, products: pl.DataFrame) -> None:
        sample, types = plan.screened(carts.sample), plan.pools.substitutes.of
        time, left_out = plan.timeline.time_of(sample), 1 - _MOST_LINES / (plan.sales.sum() + 1)
        since = np.quantile(time, left_out) if left_out > 0 else -np.inf
        tally, latest = Tally(plan.sales, types, counted), partial(carts_since, since, plan)
        for part in objects.collect(objects.flat_map(carts.by_task, latest)):
            tally.add(part)
        statistics = tally.statistics()
        if not (blend := self.live_blend(plan.timeline.end)):
            random = np.random.default_rng(self.seed)
            asked = choose_asked(sample, time, random)
            hold_out(tally, sample, time, since, asked)
            cases = cut(sample, time, asked, random)
            blend = fit_blend(tally.statistics(), types, cases, plan.timeline.end, random)
        files = files_of(statistics, blend, products["product_id"])
        self.warehouse.save_cart_model(self.run_id, files)

    def live_blend(self, end: int) -> Blend | None:
        live = sorted(set(self.warehouse.latest_publish().live.values())) if self.reuses else []
        blends = filter(None, (Blend.load(self.warehouse.cart_model(id)) for id in live))
        return next((x for x in blends if 0 <= end - x.fitted_at < _BLEND_DAYS * DAY), None)
