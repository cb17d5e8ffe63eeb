"""The cart model of a run, learned while the executors still hold its carts."""

from concurrent.futures import Future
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
from pipelines.inputs.summary import InputSummary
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

    def inherit(self, inputs: InputSummary) -> bool:
        """Copy the model of a live run that read the same events, if there is one."""
        runs = (run for run in map(self.warehouse.run, self._live_runs()) if run.inputs == inputs)
        files = next(filter(Blend.load, (self.warehouse.cart_model(run.id) for run in runs)), {})
        self.warehouse.save_cart_model(self.run_id, files)
        return bool(files)

    def learn(
        self, carts: ShopCarts, plan: Plan, counted: Future[Counted], products: pl.DataFrame
    ) -> None:
        """Tallies the carts while it waits for `counted`."""
        sample, types = plan.screened(carts.sample), plan.pools.substitutes.of
        time, left_out = plan.timeline.time_of(sample), 1 - _MOST_LINES / (plan.sales.sum() + 1)
        since = np.quantile(time, left_out) if left_out > 0 else -np.inf
        tally, latest = Tally(plan.sales, types), partial(carts_since, since, plan)
        for part in objects.collect(objects.flat_map(carts.by_task, latest)):
            tally.add(part)
        statistics = tally.statistics(counted.result())
        if not (blend := self.live_blend(plan.timeline.end)):
            random = np.random.default_rng(self.seed)
            asked = choose_asked(sample, time, random)
            hold_out(tally, sample, time, since, asked)
            cases, unseen = cut(sample, time, asked, random), tally.statistics(counted.result())
            blend = fit_blend(unseen, types, cases, plan.timeline.end, random)
        files = files_of(statistics, blend, products["product_id"])
        self.warehouse.save_cart_model(self.run_id, files)

    def live_blend(self, end: int) -> Blend | None:
        live = self._live_runs() if self.reuses else []
        blends = filter(None, (Blend.load(self.warehouse.cart_model(id)) for id in live))
        return next((x for x in blends if 0 <= end - x.fitted_at < _BLEND_DAYS * DAY), None)

    def _live_runs(self) -> list[str]:
        return sorted(set(self.warehouse.latest_publish().live.values()))
