"""The window of a run, as predicates over the events."""

from dataclasses import dataclass
from datetime import date

from pyspark.sql import Column
from pyspark.sql import functions as F

from pipelines.inputs.config import InputConfig
from pipelines.inputs.summary import Reason
from pipelines.inputs.window import Window, last_real_day


@dataclass(frozen=True)
class Scope:
    """`window` is None for events without dates, all of which are in scope."""

    window: Window | None
    zone: str
    late_reason: Reason
    """What is said of rows after the window: they are strays unless the user chose its end."""

    @classmethod
    def of(cls, rows_per_day: dict[date, int], config: InputConfig, as_of: date | None) -> Scope:
        """The window ends at `as_of`, or else where the data does."""
        end = as_of or (last_real_day(rows_per_day, date.today()) if rows_per_day else None)
        window = Window.ending(end, config.window_days) if end else None
        late_reason = Reason.OUTSIDE_WINDOW if as_of else Reason.STRAY_DATE
        return cls(window, config.events.time_zone, late_reason)

    @property
    def times(self) -> tuple[int, int] | None:
        return self.window.milliseconds(self.zone) if self.window else None

    @property
    def contains(self) -> Column:
        return F.col("time").between(*self.times) if self.times else F.lit(True)

    @property
    def is_late(self) -> Column:
        return F.col("time") > self.times[1] if self.times else F.lit(False)
