"""Each guest's best bundles, from any scorer, a block of guests at a time."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from bunca.dataset import Guests
from bunca.errors import BuncaError
from seal.checks import as_floats, check_count, check_shape

_BLOCK_SCORES = 2**21


class Scorer(Protocol):
    def scores(self, guests: Guests) -> np.ndarray:
        """A new float32 array [guests, bundles]. It is dense, so ask for few guests at a time."""


class Ranking(NamedTuple):
    """[guests, k], best first. Where too few bundles remain, the rest are -1 and score -inf."""

    bundles: np.ndarray
    scores: np.ndarray


def recommend(
    scorer: Scorer,
    guests: Guests,
    k: int = 20,
    *,
    exclude: csr_array | None = None,
    allowed: ArrayLike | None = None,
) -> Ranking:
    """The `k` best bundles that are `allowed` (a mask) and not in a guest's row of `exclude`.

    Apart from the result, memory does not depend on the number of guests.
    """
    check_count("k", k, 1, 2**31)
    shape = guests.bundles.shape
    if exclude is not None:
        check_shape("exclude", exclude, shape)
    allowed = np.ones(shape[1], bool) if allowed is None else np.asarray(allowed)
    check_shape("allowed", allowed, shape[1:])
    if allowed.dtype != bool:
        raise BuncaError(f"allowed must be a boolean mask over the bundles, not {allowed.dtype}.")

    ranking = Ranking(np.empty((shape[0], k), np.int32), np.empty((shape[0], k), np.float32))
    for block in blocks(*shape):
        scores = as_floats("scores", scorer.scores(guests[block]), (None, shape[1]))
        scores[:, ~allowed] = -np.inf
        if exclude is not None:
            scores[exclude[block].nonzero()] = -np.inf
        ranking.bundles[block], ranking.scores[block] = top_k(scores, k)
    return ranking


def top_k(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `k` highest scores. A score of -inf gets column -1."""
    if (missing := k - scores.shape[1]) > 0:
        scores = np.pad(scores, ((0, 0), (0, missing)), constant_values=-np.inf)
    columns = np.argpartition(scores, -k)[:, -k:]
    values = np.take_along_axis(scores, columns, axis=1)
    order = np.lexsort((columns, -values))
    columns, values = (np.take_along_axis(part, order, axis=1) for part in (columns, values))
    return np.where(values > -np.inf, columns, -1), values


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows that are small enough to be made dense."""
    size = max(1, _BLOCK_SCORES // max(1, columns))
    return (slice(start, start + size) for start in range(0, rows, size))
