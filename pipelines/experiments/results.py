"""What a read-back found. It holds no customer id."""

from collections.abc import Iterator
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel

from pipelines.experiments.metrics import METRICS, Metric
from pipelines.experiments.sums import Sums


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def as_change(self) -> str:
        return f"{self.value:+.1%} ({self.low:+.1%} to {self.high:+.1%})"


class Figure(NamedTuple):
    """An arm's level of a metric, and its change from the control's, as a share of that."""

    level: Interval
    change: Interval | None


class Status(StrEnum):
    REFUSED = "refused"
    """The split is broken, so the arms cannot be compared."""
    OPEN = "open"
    DIFFERENT = "different"
    """At least one arm earns more or less than the control."""
    SAME = "same"
    """Every arm is within the smallest effect of the control."""


class Verdict(NamedTuple):
    status: Status
    sentence: str


class Results(BaseModel):
    first_day: date
    last_day: date
    synthetic: bool
    sums: dict[str, Sums]
    """By arm."""
    figures: dict[str, dict[str, Figure]]
    """By the key of the metric, and then by arm. Empty if the verdict is refused."""
    verdict: Verdict
    notes: list[str]

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1

    def customers(self, arm: str) -> int:
        return self.sums[arm].customers if arm in self.sums else 0

    def measured(self) -> Iterator[tuple[Metric, dict[str, Figure]]]:
        return ((x, self.figures[x.key]) for x in METRICS if self.figures.get(x.key))
