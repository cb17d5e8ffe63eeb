"""Intervals that hold however often they are looked at, for all arms at once.

tea-tasting gives the estimates and their errors, with the delta method for ratios and CUPED for
earlier spend. It is asked for a wider interval than 95%: as wide as Robbins's normal mixture
boundary, with days as the clock, and with the 5% shared among the arms (Bonferroni).
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import combinations

import numpy as np
from scipy.stats import norm
from tea_tasting import RatioOfMeans
from tea_tasting.aggr import Aggregates

from pipelines.experiments.design import CONTROL
from pipelines.experiments.metrics import REVENUE, Metric
from pipelines.experiments.results import Figure, Interval
from pipelines.experiments.sums import Sums

ALPHA, POWER = 0.05, 0.8

_MIXTURE_DAYS = 3.5
"""Makes the boundary lowest at about four weeks."""


def boundary(days: int, comparisons: int) -> float:
    """The standard errors that a change must exceed on this day.

    With r = days / 3.5, it is sqrt((1 + 1 / r) (ln(1 + r) + 2 ln(comparisons / alpha))).
    """
    r = days / _MIXTURE_DAYS
    return math.sqrt((1 + 1 / r) * (math.log1p(r) + 2 * math.log(comparisons / ALPHA)))


def change(metric: Metric, control: Sums, arm: Sums, errors: float) -> Interval | None:
    """The arm over the control, less 1, give or take so many standard `errors`."""
    if not (control.total(metric.numerator) > 0 and arm.total(metric.numerator) > 0):
        return None
    with _unless_degenerate():
        found = _test(metric, errors).analyze_aggregates(*_aggregates(metric, control, arm))
        ends = found.rel_effect_size_ci_lower, found.rel_effect_size_ci_upper
        if all(map(math.isfinite, ends)) and min(found.control, found.treatment) > 0:
            return Interval(found.rel_effect_size, *ends)
    return None


def figures(metric: Metric, sums: dict[str, Sums], errors: float) -> dict[str, Figure]:
    """Of each arm that has the metric: one without orders has no order value."""
    found = {}
    for name, own in sums.items():
        if metric.denominator and not own.total(metric.denominator):
            continue
        [arm], ratio = _aggregates(metric, own), (metric.numerator, metric.denominator)
        value = arm.mean(ratio[0]) / arm.mean(ratio[1])
        if metric.covariate and (others := [x for x in sums.values() if x is not own]):
            with _unless_degenerate():  # as if it had all arms' earlier spend
                [rest] = _aggregates(metric, sum(others[1:], others[0]))
                value = _test(metric, errors).analyze_aggregates(rest, arm).treatment
        margin = errors * math.sqrt(max(arm.ratio_var(*ratio), 0) / own.customers)
        high = min(value + margin, 1 if metric.is_share else math.inf)
        against = None if name == CONTROL else change(metric, sums[CONTROL], own, errors)
        found[name] = Figure(Interval(value, max(value - margin, 0), high), against)
    return found


def detectable(everyone: Sums, arms: int, days: int) -> float | None:
    """The rise in revenue per customer that so many arms would show four times in five."""
    if not (halves := change(REVENUE, everyone, everyone, errors=1)):
        return None
    error = math.log1p(halves.high) * math.sqrt(arms)  # each arm has only its share of everyone
    return math.expm1((boundary(days, arms - 1) + norm.ppf(POWER)) * error)


@contextmanager
def _unless_degenerate() -> Iterator[None]:
    """A handful of customers can give a variance of 0, or a mean very near it."""
    with suppress(ValueError, OverflowError), np.errstate(all="ignore"):
        yield


def _test(metric: Metric, errors: float) -> RatioOfMeans:
    level = float(1 - 2 * norm.sf(errors))
    columns = metric.numerator, metric.denominator, metric.covariate
    return RatioOfMeans(*columns, confidence_level=level, use_t=False)


def _aggregates(metric: Metric, *arms: Sums) -> list[Aggregates]:
    names = [*filter(None, (metric.numerator, metric.denominator, metric.covariate))]
    return [
        Aggregates(
            sums.customers,
            {name: sums.total(name) / sums.customers for name in names},
            {name: sums.covariance(name, name) for name in names},
            {pair: sums.covariance(*pair) for pair in combinations(names, 2)},
        )
        for sums in arms
    ]
