"""EASE (Steck, 2019): a ridge regression of each bundle on the rest of a guest's history."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array, hstack

from bunca.config import EaseConfig
from bunca.dataset import Dataset, Guests


@dataclass(frozen=True, eq=False)
class Ease:
    """Reads the most-taken `bundles` and `items`, and scores those bundles.

    `weights` has a row for each of the bundles and then of the items, and a column for each bundle.
    """

    bundles: np.ndarray
    items: np.ndarray
    weights: np.ndarray
    num_bundles: int
    num_items: int

    @classmethod
    def fit(cls, data: Dataset, config: EaseConfig = EaseConfig()) -> Self:  # noqa: B008 (frozen)
        """With P = (X'X + penalty)^-1, the weight of i for j is -P[i, j] / P[j, j]."""
        guests = data.guests
        bundles = _most_taken(guests.bundles, config.max_bundles)
        items = _most_taken(guests.items, config.max_items)
        history = _columns(guests, bundles, items)
        gram = (history.T @ history).toarray().astype(np.float64)
        # To scale a column by w is to divide its penalty by w squared.
        penalties = config.l2, config.l2 / config.item_weight**2
        gram[np.diag_indices_from(gram)] += np.repeat(penalties, (len(bundles), len(items)))
        inverse = linalg.inv(gram, overwrite_a=True, assume_a="pos")[:, : len(bundles)]
        weights = (inverse / -inverse.diagonal()).astype(np.float32, order="C")
        np.fill_diagonal(weights, 0)
        return cls(bundles, items, weights, *data.bundle_items.shape)

    def scores(self, guests: Guests) -> np.ndarray:
        guests.check(self.num_bundles, self.num_items)
        scores = np.zeros(guests.bundles.shape, np.float32)
        scores[:, self.bundles] = _columns(guests, self.bundles, self.items) @ self.weights
        return scores


def _most_taken(table: csr_array, limit: int) -> np.ndarray:
    takers = table.sum(axis=0)
    return np.sort(np.argsort(-takers, kind="stable")[: min(limit, np.count_nonzero(takers))])


def _columns(guests: Guests, bundles: np.ndarray, items: np.ndarray) -> csr_array:
    return hstack([guests.bundles[:, bundles], guests.items[:, items]], format="csr")
