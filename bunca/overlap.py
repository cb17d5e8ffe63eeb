"""Bundles that hold the guest's own items."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bunca.dataset import Dataset, Guests


@dataclass(frozen=True, eq=False)
class Overlap:
    """Scores the items that a guest and a bundle share. It needs no one to have taken the bundle.

    `weights[item, bundle]` is sqrt((1 + bundle's takers) / its size) / (1 + item's takers)^0.25.
    """

    weights: csr_array

    @classmethod
    def fit(cls, data: Dataset) -> Self:
        guests, contents = data.guests, data.bundle_items
        rarity = (1 + guests.items.sum(axis=0)) ** -0.25
        appeal = np.sqrt((1 + guests.bundles.sum(axis=0)) / np.maximum(contents.sum(axis=1), 1))
        return cls(csr_array((contents * rarity).T * appeal))

    def scores(self, guests: Guests) -> np.ndarray:
        guests.check(*self.weights.shape[::-1])
        return (guests.items @ self.weights).toarray()
