"""Where a window is cut: before the carts that give labels, and before those that are held out."""

from datetime import date, timedelta

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as F

from pipelines.config import Config
from pipelines.errors import DataError
from pipelines.graphs.periods import DAY, Timeline
from pipelines.inputs.summary import InputSummary
from pipelines.inputs.window import Window


def timeline(summary: InputSummary, config: Config, with_labels: bool) -> Timeline:
    if days := summary.rows_per_day:
        starts = [_start_of(day, config) for day in days]
        start, end = starts[0], starts[-1] + DAY
        rows = np.cumsum([0, *days.values()])
        cutoff = np.interp((1 - config.model.later_share) * rows[-1], rows, [*starts, end])
    else:
        start, end = 0, config.window_days * DAY
        cutoff = (1 - config.model.later_share) * end
    if not with_labels:
        return Timeline(start, end, is_dated=bool(days))
    draws = np.random.default_rng(config.seed).random(summary.products)
    return Timeline(start, end, int(cutoff), draws < config.model.hidden_share, bool(days))


def choose_holdout(summary: InputSummary, config: Config, seen_until: float) -> int:
    """When the held-out carts begin: if possible, after `seen_until`. 0 if there are no dates."""
    if not (days := summary.rows_per_day):
        return 0
    rows = np.cumsum(list(days.values()))
    kept_days = int(np.searchsorted(rows, (1 - config.evaluation.holdout_share) * rows[-1])) + 1
    first_day = config.evaluation.first_day or list(days)[min(kept_days, len(days) - 1)]
    if not min(days) < first_day <= max(days):
        raise DataError(
            f"The events run from {min(days)} to {max(days)}, "
            f"so holding out those from {first_day} on leaves nothing on one side."
        )
    holdout = _start_of(first_day, config)
    movable = not config.evaluation.first_day and holdout < seen_until <= _start_of(
        max(days), config
    )
    return int(seen_until) if movable else holdout


def is_held_out(holdout: int, config: Config) -> Column:
    """A predicate on events."""
    if holdout:
        return F.col("time") >= holdout
    return F.pmod(F.shiftright("cart", 20), F.lit(1024)) < 1024 * config.evaluation.holdout_share


def _start_of(day: date, config: Config) -> int:
    return Window(day, day + timedelta(1)).milliseconds(config.events.time_zone)[0]
