"""A logistic regression of whether a customer will take a bundle, on what the other methods and
their own habits say. New bundles and those taken before each have their own weights."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bunca import Scorer
from bunca.ranking import blocks
from pipelines.personal.history import History
from pipelines.personal.shortlist import Shortlist

_NEGATIVES = 600_000


@dataclass(frozen=True)
class Signals:
    shortlist: Shortlist
    ease: Scorer
    bunca: Scorer
    buyers: np.ndarray
    """The share of the customers who bought each product."""

    def of(self, history: History) -> Iterator[np.ndarray]:
        """One at a time, each of a shape that broadcasts to [customers, bundles]."""
        guests, shortlist = history.guests, self.shortlist
        leads, members = (x / x.sum(axis=1)[:, None] for x in (shortlist.leads, shortlist.members))
        partners = shortlist.members - shortlist.leads
        partners = partners if partners.nnz else members
        yield np.ones((1, 1), np.float32)
        yield np.log(history.carts, dtype=np.float32)[:, None]
        yield np.log1p(guests.items.sum(axis=1))[:, None]
        yield np.log1p(guests.bundles.sum(axis=1))[:, None]
        yield np.log(shortlist.popularity + 1e-4)
        yield np.log(leads @ self.buyers + 1e-4)
        yield np.log(partners @ self.buyers + 1e-4)
        yield np.log(self.ease.scores(guests).clip(min=0) + 0.01)
        bunca = self.bunca.scores(guests)
        yield (bunca - bunca.mean(axis=1, keepdims=True)) / (
            bunca.std(axis=1, keepdims=True) + 1e-6
        )
        for bundles in (leads, partners):
            yield _log1p(100 * history.bought_lately @ bundles.T)
            yield _log1p(history.bought @ bundles.T)
        yield _log1p(100 * history.taken_lately)
        yield _log1p(history.taken)


@dataclass(frozen=True)
class Blend:
    signals: Signals
    weights: np.ndarray
    """A row for new bundles, and one for those taken before."""

    def scores(self, history: History) -> np.ndarray:
        """Log odds."""
        scores, taken = np.zeros(history.taken.shape, np.float32), history.taken.nonzero()
        again = scores[taken]
        for signal, (if_new, if_taken) in zip(
            self.signals.of(history), self.weights.T, strict=True
        ):
            scores += if_new * signal
            again += if_taken * np.broadcast_to(signal, scores.shape)[taken]
        scores[taken] = again
        return scores


def fit_weights(signals: Signals, history: History, later: csr_array, seed: int) -> np.ndarray:
    """From every bundle that was taken, earlier or `later`, and a sample of the others."""
    random, share, parts = np.random.default_rng(seed), _NEGATIVES / np.prod(later.shape), []
    for block in blocks(*later.shape):
        own, is_later = history[block], later[block].toarray() > 0
        is_taken = own.taken.toarray() > 0
        is_sure = is_later | is_taken
        drawn = np.nonzero(is_sure | (random.random(is_sure.shape, np.float32) < share))
        weight = np.where(is_sure[drawn], 1, 1 / min(share, 1))
        columns = [np.broadcast_to(x, is_sure.shape)[drawn] for x in signals.of(own)]
        parts.append((np.column_stack(columns), is_later[drawn], weight, is_taken[drawn]))
    features, labels, weight, was_taken = map(np.concatenate, zip(*parts, strict=True))
    new = _regression(features[~was_taken], labels[~was_taken], weight[~was_taken])
    if len(set(labels[was_taken])) < 2:  # as in a shop where nothing is bought twice
        return np.stack([new, new])
    return np.stack([new, _regression(features[was_taken], labels[was_taken], weight[was_taken])])


def _regression(features: np.ndarray, labels: np.ndarray, weight: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression  # which the executors do without

    if len(set(labels)) < 2:
        return np.zeros(features.shape[1], np.float32)
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return model.fit(features.astype(np.float64), labels, weight).coef_[0].astype(np.float32)


def _log1p(matrix: csr_array) -> np.ndarray:
    return matrix.log1p().toarray()
