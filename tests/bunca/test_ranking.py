import math
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import bunca


def fixed(scores):
    """A scorer that looks its scores up, and the guests to ask it about."""
    scores = np.asarray(scores, np.float32)
    guests = bunca.Guests(csr_array(scores.shape), csr_array(np.eye(len(scores))))
    return SimpleNamespace(scores=lambda block: scores[block.items.indices]), guests


@given(st.integers(0, 7), st.integers(1, 9), st.integers(1, 12), st.integers(1, 40), st.integers(0))
def test_recommend_matches_a_plain_sort_whatever_the_blocks(rows, columns, k, block, seed):
    random = np.random.default_rng(seed)
    scores = random.permutation(rows * columns).reshape(rows, columns) - 5
    excluded, allowed = random.random(scores.shape) < 0.3, random.random(columns) < 0.8
    with patch("bunca.ranking._BLOCK_SCORES", block):
        ranking = bunca.recommend(*fixed(scores), k, exclude=csr_array(excluded), allowed=allowed)
    assert ranking.bundles.shape == (rows, k)
    for row in range(rows):
        best = [b for b in np.argsort(-scores[row]) if allowed[b] and not excluded[row, b]][:k]
        empty = k - len(best)
        assert ranking.bundles[row].tolist() == best + [-1] * empty
        assert ranking.scores[row].tolist() == [*scores[row, best], *[-math.inf] * empty]


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([[1, 2]], {"k": 0}, "k must be a whole number"),
        ([[1, 2]], {"exclude": csr_array((2, 2))}, r"exclude must have shape \[1, 2\]"),
        ([[1, 2]], {"allowed": [True]}, r"allowed must have shape \[2\]"),
        ([[1, 2]], {"allowed": [1, 0]}, "allowed must be a boolean mask"),
        ([[1, math.nan]], {}, "must be finite"),
    ],
)
def test_bad_requests_are_refused(scores, options, message):
    with pytest.raises(bunca.BuncaError, match=message):
        bunca.recommend(*fixed(scores), **options)


@given(st.integers(1, 6), st.integers(1, 8), st.integers(0))
def test_recall_and_ndcg_match_their_definitions(rows, k, seed):
    random = np.random.default_rng(seed)
    truth = random.random((rows, 8)) < 0.3
    truth[0, 0] = True
    ranked = np.array([random.permutation(8)[:k] for _ in range(rows)])
    ranked[random.random(ranked.shape) < 0.2] = -1
    recalls, ndcgs = [], []
    for bundles, wanted in zip(ranked, truth, strict=True):
        if count := wanted.sum():
            ranks = [rank for rank, b in enumerate(bundles, start=1) if b >= 0 and wanted[b]]
            ideal = sum(1 / math.log2(1 + rank) for rank in range(1, min(count, k) + 1))
            recalls.append(len(ranks) / count)
            ndcgs.append(sum(1 / math.log2(1 + rank) for rank in ranks) / ideal)
    expected = np.mean(recalls), np.mean(ndcgs), len(recalls)
    assert bunca.evaluate(ranked, csr_array(truth)) == pytest.approx(expected)


def test_nothing_to_judge_by_is_an_error():
    with pytest.raises(bunca.BuncaError, match="No guest has a true bundle"):
        bunca.evaluate([[0]], csr_array((1, 2)))
