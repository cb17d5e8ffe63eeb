"""One sentence on an experiment: what it shows, how long it still needs, or why it cannot tell."""

import math

from scipy.stats import chisquare, norm

from pipelines.experiments.design import CONTROL, Experiment
from pipelines.experiments.metrics import REVENUE, Metric
from pipelines.experiments.results import Interval, Status, Verdict
from pipelines.experiments.statistics import boundary, change
from pipelines.experiments.sums import Sums
from pipelines.inputs.summary import counted

_FEWEST_DAYS, _MOST_DAYS = 7, 365
_FEWEST_BUYERS = 30
_MOST_IN_TWO_ARMS = 0.001
_FAULT_P_VALUE = 0.0005
_EARLIER = Metric("earlier spend", "earlier")


def conclude(experiment: Experiment, sums: dict[str, Sums], days: int, in_two_arms: int) -> Verdict:
    if fault := _fault(experiment.arm_names, sums, in_two_arms):
        return Verdict(Status.REFUSED, f"No verdict: {fault}.")
    buyers = min(sums[x].total("bought") if x in sums else 0 for x in experiment.arm_names)
    if days < _FEWEST_DAYS or buyers < _FEWEST_BUYERS:
        needed = max(_FEWEST_DAYS, math.ceil(days * _FEWEST_BUYERS / max(buyers, 1)))
        return Verdict(
            Status.OPEN,
            f"No verdict yet: it needs {_more(needed - days)} before it has a whole week and "
            f"{_FEWEST_BUYERS} buyers in each arm.",
        )
    errors = boundary(days, len(experiment.arms))
    findings = [
        _finding(experiment, arm.name, change(REVENUE, sums[CONTROL], sums[arm.name], errors), days)
        for arm in experiment.arms
    ]
    order = [Status.DIFFERENT, Status.OPEN, Status.SAME]
    findings.sort(key=lambda finding: order.index(finding.status))
    opening = "No verdict yet" if findings[0].status == Status.OPEN else "Verdict"
    return Verdict(findings[0].status, f"{opening}: {'; '.join(x.sentence for x in findings)}.")


def _fault(arms: list[str], sums: dict[str, Sums], in_two_arms: int) -> str | None:
    counts = [sums[arm].customers if arm in sums else 0 for arm in arms]
    if in_two_arms > _MOST_IN_TWO_ARMS * (total := sum(counts) + in_two_arms):
        return (
            f"{in_two_arms:,} of {counted(total, 'customer')} were in two arms, so check that the "
            "site logs the id that chose the arm, and does not cache bundles across customers"
        )
    if chisquare(counts).pvalue < _FAULT_P_VALUE:
        listed = ", ".join(f"{arm} {count:,}" for arm, count in zip(arms, counts, strict=True))
        return (
            f"the arms are too uneven for chance (customers: {listed}), so check that every arm "
            "logs its exposures, also when it shows no bundle"
        )
    if not all(arm in sums and sums[arm].total("bought") >= _FEWEST_BUYERS for arm in arms):
        return None
    errors = norm.isf(_FAULT_P_VALUE / 2 / (len(arms) - 1))
    for arm in arms[1:]:
        if (gap := change(_EARLIER, sums[CONTROL], sums[arm], errors)) and _excludes_zero(gap):
            return (
                f"the customers of {arm} spent {_more_or_less(gap)} than the control's before they "
                "saw a bundle, so check that the site picks arms by the hash alone"
            )
    return None


def _finding(experiment: Experiment, arm: str, found: Interval | None, days: int) -> Verdict:
    if not found:
        return Verdict(Status.OPEN, f"the revenue of {arm} is too little, or too even, to compare")
    span, smallest = f"{found.low:+.1%} to {found.high:+.1%}", experiment.smallest_effect
    if _excludes_zero(found):
        clause = f"{arm} earns {_more_or_less(found)} per customer than the control ({span})"
        return Verdict(Status.DIFFERENT, clause)
    if -smallest < found.low and found.high < smallest:
        return Verdict(
            Status.SAME, f"{arm} earns within {100 * smallest:g}% of the control ({span})"
        )
    wait = _more(_days_needed(found, smallest, days, len(experiment.arms)) - days)
    return Verdict(Status.OPEN, f"{arm} needs {wait} (so far {span})")


def _days_needed(found: Interval, smallest: float, days: int, comparisons: int) -> int:
    """Until the interval leaves out 0 or fits within the `smallest` effect, if the estimate holds
    and its error falls with the root of the days."""
    effect = abs(math.log1p(found.value))
    error = (math.log1p(found.high) - math.log1p(found.value)) / boundary(days, comparisons)
    room, last = max(effect, smallest - effect), days + _MOST_DAYS + 1
    fits = (
        x
        for x in range(days + 1, last)
        if boundary(x, comparisons) * error * (days / x) ** 0.5 < room
    )
    return next(fits, last)


def _excludes_zero(found: Interval) -> bool:
    return found.low > 0 or found.high < 0


def _more_or_less(found: Interval) -> str:
    return f"{abs(found.value):.1%} {'more' if found.value > 0 else 'less'}"


def _more(days: int) -> str:
    return "over a year more" if days > _MOST_DAYS else f"about {counted(days, 'more day')}"
