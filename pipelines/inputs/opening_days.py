"""The days on which a shop is open."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

_WEEKS = 12


@dataclass(frozen=True)
class Calendar:
    closed_weekdays: frozenset[int]
    """Monday is 1."""
    closures: Sequence[str | date]
    """Days or ranges, as in `gates.closures`."""

    @classmethod
    def learn(
        cls, open_days: Collection[date], weekdays: Collection[int], closures: Sequence[str | date]
    ) -> Calendar:
        """Closed are `weekdays`, and those lately open under half as often as the most open one."""
        since = max(open_days) - timedelta(weeks=_WEEKS)
        opened = Counter(day.isoweekday() for day in open_days if day > since)
        rare = (day for day in range(1, 8) if 2 * opened[day] < max(opened.values()))
        return cls(frozenset((*weekdays, *rare)), closures)

    def open_days(self, after: date, before: date) -> list[date]:
        between = (after + timedelta(n) for n in range(1, (before - after).days))
        return [day for day in between if not self._is_closed(day)]

    def _is_closed(self, day: date) -> bool:
        listed = any(_covers(str(closure), day) for closure in self.closures)
        return listed or day.isoweekday() in self.closed_weekdays


def _covers(closure: str, day: date) -> bool:
    first, last = closure.split("..")[0], closure.split("..")[-1]
    begun, unended = day.isoformat()[-len(first) :] >= first, day.isoformat()[-len(last) :] <= last
    over_new_year = len(first) == len(last) == len("12-24") and first > last
    return (begun or unended) if over_new_year else (begun and unended)
