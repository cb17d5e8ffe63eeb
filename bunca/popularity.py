"""The most-taken bundles, the same for every guest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bunca.dataset import Dataset, Guests


@dataclass(frozen=True, eq=False)
class Popularity:
    """Scores a bundle by the number of guests who took it."""

    takers: np.ndarray

    @classmethod
    def fit(cls, data: Dataset) -> Self:
        return cls(data.guests.bundles.sum(axis=0))

    def scores(self, guests: Guests) -> np.ndarray:
        guests.check(len(self.takers))
        return np.tile(self.takers, (len(guests), 1))
