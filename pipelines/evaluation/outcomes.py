"""What customers added after each driver in held-out carts, and how much of it each method showed.

Only a driver that the customer had not bought before counts as an add, so that remembering what
they buy earns nothing. No cart is capped or left out.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from pyspark import Broadcast

from pipelines.evaluation.metrics import OF_METHOD
from pipelines.graphs.carts import Lines, first_time, run_end, to_carts
from pipelines.graphs.config import GraphConfig
from pipelines.graphs.edges import HABIT, OF_SOURCES
from pipelines.graphs.history import History, by_source
from pipelines.graphs.pair_counts import count_edges
from pipelines.graphs.pools import Pool
from pipelines.graphs.sparse_rows import Rows
from pipelines.inputs.event_arrays import Events
from pipelines.inputs.event_blocks import EventBlocks
from pipelines.spark import objects
from pipelines.spark.arrow import Batches, task_number
from pipelines.spark.sums import add_slices, sliced
from seal.jit import kernel

_OF_PRODUCT = ("history", "adds", "after", "unknown", "before", "open_adds")
_NO_PRIOR = 1e-4
_SUMS_A_PART = 2_000_000


class Trial(NamedTuple):
    """The arrays have a row per product."""

    start: int
    """Carts from this time on are held out."""
    visit_gap_minutes: float
    type: np.ndarray
    scope: np.ndarray
    """A bundle can hold only products of its driver's scope."""
    bundles: np.ndarray
    """For each method, the go-togethers of each driver, with -1 for an empty slot."""


def outcomes(events: EventBlocks, trial: Trial) -> pl.DataFrame:
    """A row of sums per product.

    `history` counts earlier carts. `after` counts the lines that follow its adds, and `unknown`
    those of customers with no other cart. `before` counts the lines that precede the product.
    `open_adds` are followed by a product that a bundle could hold. Each of OF_METHOD is a column
    per method, such as `0 hits` for the first.
    """
    of_methods = (f"{i} {name}" for i in range(len(trial.bundles)) for name in OF_METHOD)
    names, tasks = [*_OF_PRODUCT, *of_methods], events.tasks()
    parts = max(tasks, len(names) * len(trial.type) // _SUMS_A_PART)
    shared = events.frame.sparkSession.sparkContext.broadcast(trial)
    slices = events.by_bucket(partial(_sum, shared, parts), objects.OBJECTS, tasks)
    total = add_slices(slices, parts).reshape(len(names), -1)
    shared.destroy()
    return pl.DataFrame(dict(zip(names, total, strict=True)))


def _sum(shared: Broadcast, parts: int, events: Events) -> Batches:
    sums = sum_outcomes(events, shared.value).ravel()
    return objects.as_rows(sliced(sums, parts), task_number())


def sum_outcomes(events: Events, trial: Trial) -> np.ndarray:
    """The columns of `outcomes` as rows, for all the events of some customers."""
    carts, size = to_carts(events, trial.visit_gap_minutes), len(trial.type)
    lines, itself = carts.bought, np.arange(size, dtype=np.int32)
    later = (carts.time >= trial.start)[lines.cart]
    history, is_add = (
        History(lines, carts.time * 0, np.inf, GraphConfig()),
        first_time(lines, later),
    )
    adds = by_source(history.adds(is_add, capped=False), lines.item, np.ones(size, np.float32))
    habits, items = history.habits(Pool(itself, itself)), lines.item.view(np.uint32)
    open_adds, of_methods = _score_adds(lines.where(later), is_add[later], trial)
    for sums, slots in zip(of_methods, trial.bundles, strict=True):
        driver, product = np.nonzero(slots >= 0)[0], slots[slots >= 0]
        shown = Rows.of(driver, product, product, size)
        of_slots, of_drivers = count_edges(
            adds, items, history.following, habits, shown, size, _NO_PRIOR
        )
        sums[OF_METHOD.index("habit")] = np.bincount(driver, of_slots[:, HABIT], size)
    return np.vstack(
        [
            np.bincount(lines.item, ~later, size),
            *(of_drivers[:, OF_SOURCES.index(name)] for name in ("adds", "after", "unknown")),
            np.bincount(lines.item, history.following * later, size),
            open_adds,
            *of_methods,
        ]
    )


@kernel
def _score_adds(lines: Lines, is_add: np.ndarray, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    methods, size, slots = trial.bundles.shape
    open_adds, sums = np.zeros(size), np.zeros((methods, len(OF_METHOD), size))
    gain, follows = 1 / np.log2(np.arange(slots) + 2), np.full(size + 1, -1)
    start = 0
    while start < len(is_add):
        end = run_end(lines.cart, start, len(is_add))
        for add in start + np.flatnonzero(is_add[start:end]):
            driver, relevant = lines.item[add], 0
            for line in range(start, end):
                item = lines.item[line]
                if lines.step[line] >= lines.step[add] and line != add:
                    follows[item] = add
                    relevant += (
                        trial.scope[item] == trial.scope[driver]
                        and trial.type[item] != trial.type[driver]
                    )
            open_adds[driver] += relevant > 0
            for method in range(methods):
                hits, gained = 0, 0.0
                for slot in range(slots):
                    if follows[trial.bundles[method, driver, slot]] == add:
                        hits, gained = hits + 1, gained + gain[slot]
                if hits:
                    sums[method, 0, driver] += hits
                    sums[method, 1, driver] += 1
                    sums[method, 2, driver] += hits / max(relevant, hits)
                    sums[method, 3, driver] += gained / gain[: max(relevant, hits)].sum()
        start = end
    return open_adds, sums
