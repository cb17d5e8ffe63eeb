"""Measuring the methods: each learns from the earlier carts, and is asked for the later ones.

Half of the returning customers choose the settings, the blend's weights and the method to publish.
The figures come from the other half.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from bunca import evaluate, incidence
from bunca.ranking import top_k
from pipelines.personal.activity import Activity
from pipelines.personal.blend import fit_weights
from pipelines.personal.bundles import Bundles
from pipelines.personal.config import MethodName, PersonalConfig
from pipelines.personal.history import History
from pipelines.personal.methods import Learner, Recipe
from pipelines.personal.selection import Ranker

TOP = 20
FEWEST_CUSTOMERS, _MOST_CUSTOMERS = 20, 10_000
_PENALTIES = (100, 500, 2_500)


class Panel(NamedTuple):
    """Customers as they were at the cutoff, and the bundles that they took after it."""

    history: History
    later: csr_array

    @property
    def new(self) -> csr_array:
        return (self.later > self.history.taken).astype(np.float32)

    def __call__(self, ranker: Ranker) -> dict[str, float]:
        """Bundles that are barred or not shortlisted count as missed."""
        best, best_new = [], []
        for history, scores in ranker.scored(self.history):
            best.append(top_k(scores, TOP)[0])
            scores[history.taken.nonzero()] = -np.inf
            best_new.append(top_k(scores, TOP)[0])
        rows = np.append(ranker.shortlist.bundles, -1)
        return _figures("new", rows[np.concatenate(best_new)], self.new) | _figures(
            "all", rows[np.concatenate(best)], self.later
        )

    def as_offered(self, ranker: Ranker) -> dict[str, float]:
        """The figures of the lists that are published, with their variety and their repeats."""
        offers = ranker.offers(self.history).filter(pl.col("rank") <= TOP)
        lists = np.full((len(self.history), TOP), -1)
        row = self.history.customers.searchsorted(offers["customer"])
        lists[row, offers["rank"].to_numpy() - 1] = offers["bundle"]
        return _figures("offered_new", lists, self.new) | _figures("offered_all", lists, self.later)


class Outcome(NamedTuple):
    recipe: Recipe
    """The one to publish."""
    figures: dict[MethodName, dict[str, float]]
    cutoff: int
    customers: int


def run_trial(
    activity: Activity,
    bundles: Bundles,
    learn: Callable[[History], Learner],
    config: PersonalConfig,
    seed: int,
) -> Outcome | None:
    """None if too few customers came back for a new bundle."""
    cutoff = int(activity.takes["time"].quantile(1 - config.later_share, "higher") or 0)
    earlier = activity.where(pl.col("time") < cutoff)
    if not len(earlier.takes):
        return None
    history = History.of(earlier, bundles, config.half_life_days)
    everyone = Panel(history, _takes_since(cutoff, activity, history))
    returning = np.random.default_rng(seed).permutation(everyone.new.sum(axis=1).nonzero()[0])
    if len(returning) < 2 * FEWEST_CUSTOMERS:
        return None
    halves = (np.sort(returning[half::2][:_MOST_CUSTOMERS]) for half in (0, 1))
    choosing, reporting = (Panel(history[rows], everyone.later[rows]) for rows in halves)

    learner = learn(history)
    shortlist = learner.shortlist
    narrowed = shortlist.narrow(choosing.history), choosing.later[:, shortlist.bundles]
    recipes = [
        Recipe("popular"),
        *(Recipe("ease", l2) for l2 in _PENALTIES),
        Recipe("bunca"),
        Recipe("blend", weights=fit_weights(learner.signals, *narrowed, seed)),
    ]
    best: dict[MethodName, tuple[float, Recipe, Ranker]] = {}
    for recipe in recipes:
        ranker = Ranker(shortlist, learner.method(recipe), config)
        recall = choosing(ranker)["new.recall"]
        if recipe.name not in best or recall > best[recipe.name][0]:
            best[recipe.name] = recall, recipe, ranker
    figures = {name: reporting(x) | reporting.as_offered(x) for name, (*_, x) in best.items()}
    winner = max(best.values(), key=lambda entry: entry[0])[1]
    return Outcome(best[config.method or winner.name][1], figures, cutoff, len(reporting.history))


def _takes_since(cutoff: int, activity: Activity, history: History) -> csr_array:
    rows = pl.DataFrame({"customer": history.customers}).with_row_index()
    takes = activity.takes.filter(pl.col("time") >= cutoff).join(rows, "customer")
    return incidence("later", takes.select("index", "item").to_numpy(), history.taken.shape)


def _figures(name: str, lists: np.ndarray, truth: csr_array) -> dict[str, float]:
    quality = evaluate(lists, truth)
    return {f"{name}.recall": quality.recall, f"{name}.ndcg": quality.ndcg}
