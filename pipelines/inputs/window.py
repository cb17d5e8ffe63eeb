"""Which days a run reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

# The rows after a silence of so many days are strays if they are at most this share of all rows.
_STRAYS = ((30, 0.001), (365, 0.05))


@dataclass(frozen=True)
class Window:
    """From `start` to `end`, both included."""

    start: date
    end: date

    @classmethod
    def ending(cls, end: date, days: int) -> Window:
        return cls(date.fromordinal(max(1, end.toordinal() - days + 1)), end)

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def milliseconds(self, zone: str) -> tuple[int, int]:
        """The first and the last epoch millisecond."""
        first = datetime.combine(self.start, time.min, ZoneInfo(zone))
        last = datetime.combine(self.end, time(23, 59, 59), ZoneInfo(zone))
        return int(first.timestamp()) * 1000, int(last.timestamp()) * 1000 + 999


def last_real_day(rows_per_day: Mapping[date, int], today: date) -> date:
    """Where the data ends, ignoring a few rows in the future or long after all the others."""
    tomorrow = today + timedelta(days=1)  # it is already tomorrow somewhere
    total = later = sum(rows_per_day.values())
    for day, following in pairwise(sorted(rows_per_day)):
        later -= rows_per_day[day]
        silence, share = (following - day).days, later / total
        if day <= tomorrow < following and share <= 0.5:
            return day
        if any(silence > days and share <= most for days, most in _STRAYS):
            return day
    return max(rows_per_day)
