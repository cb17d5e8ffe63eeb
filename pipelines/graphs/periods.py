"""Which carts belong to which period."""

from dataclasses import dataclass

import numpy as np

from pipelines.graphs.carts import Carts, Lines
from pipelines.graphs.kinds import Period

DAY = 86_400_000


@dataclass(frozen=True)
class Timeline:
    """Times are epoch milliseconds. With a `cutoff`, the training periods exist too."""

    start: int
    end: int
    cutoff: int | None = None
    hidden: np.ndarray | None = None
    """Per product: the earlier period treats it as never sold, to teach the model new products."""
    is_dated: bool = True

    @property
    def periods(self) -> list[Period]:
        """Those that features are made from."""
        return [Period.CURRENT] if self.cutoff is None else [Period.CURRENT, Period.EARLIER]

    def time_of(self, carts: Carts) -> np.ndarray:
        """Undated carts fall at random across the timeline, and so on either side of the cutoff."""
        return np.where(carts.time, carts.time, self.start + carts.key % (self.end - self.start))

    def age_of(self, carts: Carts, period: Period) -> np.ndarray:
        """Each cart's age in days at the end of the period. Negative if it came after."""
        end = self.end if period == Period.CURRENT else self.cutoff
        return (end - self.time_of(carts)) / DAY

    def within(self, lines: Lines, carts: Carts, period: Period) -> Lines:
        """The lines that the current or the earlier period knows of."""
        if period == Period.CURRENT or self.hidden is None:
            return lines
        is_early = self.age_of(carts, period) > 0
        return lines.where(is_early.take(lines.cart) & ~self.hidden.take(lines.item))
