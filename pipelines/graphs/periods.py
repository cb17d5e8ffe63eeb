"""Which carts belong to which period."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.graphs.carts import Carts, Lines
from pipelines.graphs.nodes import Period

DAY = 86_400_000


class Snapshot(NamedTuple):
    """The carts of a period, and each cart's age in days at the period's end."""

    period: Period
    bought: Lines
    viewed: Lines
    age: np.ndarray


@dataclass(frozen=True)
class Timeline:
    """Times are epoch milliseconds. With a `cutoff`, the training periods exist too."""

    start: int
    end: int
    cutoff: int | None = None
    hidden: np.ndarray | None = None
    """Per product: the earlier period treats it as never sold, to teach the model new products."""

    def time_of(self, carts: Carts) -> np.ndarray:
        """Undated carts fall at random across the timeline, and so on either side of the cutoff."""
        return np.where(carts.time, carts.time, self.start + carts.key % (self.end - self.start))

    def snapshots(self, carts: Carts) -> Iterator[Snapshot]:
        """The periods that features are made from."""
        time = self.time_of(carts)
        yield Snapshot(Period.CURRENT, carts.bought, carts.viewed, (self.end - time) / DAY)
        if self.cutoff is not None and self.hidden is not None:
            early, shown = time < self.cutoff, ~self.hidden
            bought, viewed = (x.where(early.take(x.cart) & shown.take(x.item)) for x in carts[:2])
            age = np.maximum(self.cutoff - time, 0) / DAY
            yield Snapshot(Period.EARLIER, bought, viewed, age)
