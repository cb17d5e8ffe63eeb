"""Recall and NDCG, as the bundle recommendation papers define them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from bunca.errors import BuncaError
from seal.checks import as_ids

TUNE_K = 20
"""The length of the rankings that early stopping and blending are judged by."""

_MAX_JUDGES = 4000


class Quality(NamedTuple):
    """Means over the `guests` that have a true bundle."""

    recall: float
    ndcg: float
    guests: int


def evaluate(ranked: ArrayLike, truth: csr_array) -> Quality:
    """Judge rankings [guests, k], in which -1 is an empty place, against `truth` [guests, bundles].

    Recall is hits / true bundles. NDCG is the sum of 1 / log2(1 + rank) over the hits, divided by
    that of the best possible ranking.
    """
    ranked = np.asarray(ranked)
    bundles = as_ids("ranked", np.maximum(ranked, 0), truth.shape[1], (truth.shape[0], None))
    wanted = truth.count_nonzero(axis=1)
    rows = np.flatnonzero(wanted)
    if not len(rows):
        raise BuncaError("No guest has a true bundle, so there is nothing to judge by.")
    hits = truth[rows[:, None], bundles[rows]].toarray() != 0
    return judge_hits(hits & (ranked[rows] >= 0), wanted[rows])


def judge_hits(hits: np.ndarray, wanted: np.ndarray) -> Quality:
    """From the places that are right, [guests, k], and each guest's number of true bundles."""
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    ideal = gains.cumsum()[np.minimum(wanted, len(gains)) - 1]
    recall, ndcg = hits.sum(axis=1) / wanted, hits @ gains / ideal
    return Quality(float(recall.mean()), float(ndcg.mean()), len(hits))


def choose_judges(tune: csr_array) -> np.ndarray:
    """The guests with tune pairs, evenly thinned if they are so many that a check would be slow."""
    rows = np.flatnonzero(tune.count_nonzero(axis=1))
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), _MAX_JUDGES)).round().astype(int)]
