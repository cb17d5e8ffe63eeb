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
        guests = data.guests
        bundles = _most_taken(guests.bundles, config.max_bundles)
        items = _most_taken(guests.items, config.max_items)
        history = _columns(guests, bundles, items)
        gram = (history.T @ history).astype(np.float64).toarray(order="C")
        # To scale a column by w is to divide its penalty by w squared.
        penalties = config.l2, config.l2 / config.item_weight**2
        gram[np.diag_indices_from(gram)] += np.repeat(penalties, (len(bundles), len(items)))
        weights = regression_weights(gram, len(bundles))
        return cls(bundles, items, weights, *data.bundle_items.shape)

    def scores(self, guests: Guests) -> np.ndarray:
        guests.check(self.num_bundles, self.num_items)
        scores = np.zeros(guests.bundles.shape, np.float32)
        scores[:, self.bundles] = _columns(guests, self.bundles, self.items) @ self.weights
        return scores


def regression_weights(gram: np.ndarray, targets: int) -> np.ndarray:
    """Float32 [columns, targets]: the regression of each of the first columns on all the others.

    `gram` is X'X with the penalty on its diagonal. Only its upper triangle is read, and it may be
    overwritten. With P its inverse, the weight of i for j is -P[i, j] / P[j, j].
    """
    factor = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    identity = np.eye(len(gram), targets, dtype=gram.dtype, order="F")
    inverse = linalg.cho_solve(factor, identity, overwrite_b=True, check_finite=False)
    inverse /= -inverse.diagonal()
    np.fill_diagonal(inverse, 0)
    return np.ascontiguousarray(inverse, np.float32)


def _most_taken(table: csr_array, limit: int) -> np.ndarray:
    takers = table.sum(axis=0)
    return np.sort(np.argsort(-takers, kind="stable")[: min(limit, np.count_nonzero(takers))])


def _columns(guests: Guests, bundles: np.ndarray, items: np.ndarray) -> csr_array:
    return hstack([guests.bundles[:, bundles], guests.items[:, items]], format="csr")
