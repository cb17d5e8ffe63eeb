"""A weighted sum of scorers, with the weights that rank the tune pairs best."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bunca.dataset import Guests
from bunca.errors import BuncaError
from bunca.metrics import TUNE_K, choose_judges, judge_hits
from bunca.ranking import Scorer, blocks, top_k
from seal.checks import check_shape

_CANDIDATES = 200
_STEPS = (0.5, 0.25, 0.1, 0.05, 0.02)


@dataclass(frozen=True, eq=False)
class Blend:
    """Each scorer's scores are divided by their deviation for the guest, weighted and added."""

    scorers: dict[str, Scorer]
    weights: dict[str, float]

    @classmethod
    def fit(cls, scorers: Mapping[str, Scorer], guests: Guests, tune: csr_array) -> Self:
        """Weights that add up to 1. They start at the best scorer, and move while that helps."""
        check_shape("tune", tune, guests.bundles.shape)
        judges = choose_judges(tune)
        if not scorers or not len(judges):
            raise BuncaError("A blend needs a scorer, and tune pairs that are not in train.")
        parts = [
            _candidates(list(scorers.values()), guests[judges[block]], tune[judges[block]])
            for block in blocks(len(judges), tune.shape[1])
        ]
        weights = _climb(_Candidates(*map(np.concatenate, zip(*parts, strict=True))))
        return cls(dict(scorers), dict(zip(scorers, weights.tolist(), strict=True)))

    def scores(self, guests: Guests) -> np.ndarray:
        total = np.zeros(guests.bundles.shape, np.float32)
        for name, weight in self.weights.items():
            if weight:
                total += _standardised(self.scorers[name].scores(guests), weight)
        return total


class _Candidates(NamedTuple):
    """The bundles that some scorer ranks high: only they can be at the top of a blend."""

    scores: np.ndarray  # [guests, candidates, scorers]
    present: np.ndarray  # [guests, candidates]: false for the places left over in a small shop
    true: np.ndarray  # [guests, candidates]
    wanted: np.ndarray  # [guests]: the number of true bundles, candidates or not

    def quality(self, weights: np.ndarray) -> float:
        blended = np.where(self.present, self.scores @ weights.astype(np.float32), -np.inf)
        places, _ = top_k(blended, TUNE_K)
        hits = np.take_along_axis(self.true, places, axis=1) & (places >= 0)
        recall, ndcg, _ = judge_hits(hits, self.wanted)
        return recall + ndcg


def _candidates(scorers: list[Scorer], guests: Guests, tune: csr_array) -> _Candidates:
    scores = [_standardised(scorer.scores(guests)) for scorer in scorers]
    highest = np.maximum.reduce(scores)
    highest[guests.bundles.nonzero()] = -np.inf
    bundles, _ = top_k(highest, _CANDIDATES)
    return _Candidates(
        np.stack([np.take_along_axis(part, bundles, axis=1) for part in scores], axis=2),
        bundles >= 0,
        np.take_along_axis(tune.toarray() != 0, bundles, axis=1),
        tune.count_nonzero(axis=1),
    )


def _climb(candidates: _Candidates) -> np.ndarray:
    """Move toward whichever scorer helps most, by ever smaller steps."""
    corners = np.eye(candidates.scores.shape[2])
    weights = max(corners, key=candidates.quality)
    for step, _ in product(_STEPS, corners):
        moves = (1 - step) * weights + step * corners
        weights = max([weights, *moves], key=candidates.quality)
    return weights


def _standardised(scores: np.ndarray, weight: float = 1.0) -> np.ndarray:
    scores -= scores.mean(axis=1, keepdims=True)
    deviations = np.sqrt(np.vecdot(scores, scores) / scores.shape[1])
    scores *= weight / np.where(deviations > 0, deviations, 1)[:, None]
    return scores
