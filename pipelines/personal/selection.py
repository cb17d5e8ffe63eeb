"""From scores to the bundles that a customer is offered: mostly new, varied, and with a reason."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from bunca.ranking import blocks, top_k
from pipelines.personal.config import PersonalConfig
from pipelines.personal.history import History
from pipelines.personal.methods import Method, Popular
from pipelines.personal.shortlist import Shortlist
from pipelines.personal.table import Reason

_CANDIDATES_A_SLOT = 8
_REASONS = pl.Series(list(map(str, Reason)), dtype=pl.Enum(Reason))


class Ranker(NamedTuple):
    shortlist: Shortlist
    method: Method
    config: PersonalConfig

    def scored(self, history: History) -> Iterator[tuple[History, np.ndarray]]:
        """Some customers at a time, narrowed to the shortlist, with their scores."""
        history = self.shortlist.narrow(history)
        for block in blocks(*history.taken.shape):
            scores = self.method.scores(own := history[block])
            self.shortlist.bar_restricted(scores, own)
            yield own, scores

    def offers(self, history: History) -> pl.DataFrame:
        """`customer`, `rank`, `bundle`, `score`, `reason`, and the product it names: `because`."""
        likeness = likeness_of(self.shortlist)
        return pl.concat(self._offers(*block, likeness) for block in self.scored(history))

    def _offers(self, history: History, scores: np.ndarray, likeness: np.ndarray) -> pl.DataFrame:
        limit_repeats(scores, history.taken, self.config.max_repeats)
        candidates, _ = top_k(scores, _CANDIDATES_A_SLOT * self.config.size)
        chosen = varied(candidates, likeness, self.config.size, self.config.variety)
        row, slot = np.nonzero(chosen >= 0)
        bundle = chosen[row, slot]
        product = _most_bought(history, self.shortlist, row, bundle)
        has_taste = (history.taken.sum(axis=1) > 0) & (not isinstance(self.method, Popular))
        was_taken = history.taken.toarray()[row, bundle] > 0
        reason = np.select([was_taken, product >= 0, has_taste[row]], [0, 1, 2], 3)
        because = pl.Series(np.where(reason == 1, self.shortlist.products[product], -1))
        return pl.DataFrame(
            {
                "customer": history.customers[row],
                "rank": (slot + 1).astype(np.int8),
                "bundle": self.shortlist.bundles[bundle].astype(np.int32),
                "score": scores[row, bundle],
                "reason": _REASONS.gather(reason),
                "because": because.cast(pl.Int32).replace(-1, None),
            }
        )


def limit_repeats(scores: np.ndarray, taken: csr_array, most: int) -> None:
    """Of the bundles that a customer has taken, leave only the best few."""
    row, bundle = taken.nonzero()
    order = np.lexsort((-scores[row, bundle], row))
    surplus = order[np.arange(len(row)) - row.searchsorted(row) >= most]
    scores[row[surplus], bundle[surplus]] = -np.inf


def likeness_of(shortlist: Shortlist) -> np.ndarray:
    """For each two bundles, from 0 to 1: mostly their shared products, and their leads' types."""
    return (0.8 * _cosines(shortlist.members) + 0.2 * _cosines(shortlist.lead_types)).toarray()


def varied(candidates: np.ndarray, likeness: np.ndarray, size: int, variety: float) -> np.ndarray:
    """Each slot goes to the least log(place) + variety x its summed likeness to the slots above.

    Each row of `candidates` is best first, and it and the result are padded with -1.
    """
    rows, chosen = np.arange(len(candidates)), np.full((len(candidates), size), -1)
    cost = np.where(candidates >= 0, np.log1p(np.arange(candidates.shape[1])), np.inf)
    for slot in range(size):
        best = cost.argmin(axis=1)
        chosen[:, slot] = np.where(cost[rows, best] < np.inf, candidates[rows, best], -1)
        cost += variety * likeness[chosen[:, slot, None], candidates]
        cost[rows, best] = np.inf
    return chosen


def _cosines(ones: csr_array) -> csr_array:
    unit = (ones / np.sqrt(ones.sum(axis=1))[:, None]).tocsr()
    return unit @ unit.T


def _most_bought(
    history: History, shortlist: Shortlist, row: np.ndarray, bundle: np.ndarray
) -> np.ndarray:
    """Of each bundle's products, the one that its customer bought most, a lead if any, or -1."""
    held = (shortlist.members + 1e4 * shortlist.leads)[bundle].tocoo()
    weights = held.data * history.bought.toarray()[row[held.row], held.col]
    order = np.lexsort((-weights, held.row))
    best = order[held.row[order].searchsorted(np.arange(len(bundle)))]
    return np.where(weights[best] > 0, held.col[best], -1)
