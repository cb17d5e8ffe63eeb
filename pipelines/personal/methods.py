"""The four ways to score bundles, each fitted when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

import bunca
from pipelines.personal.blend import Blend, Signals
from pipelines.personal.bundles import Bundles
from pipelines.personal.config import MethodName, PersonalConfig
from pipelines.personal.history import History
from pipelines.personal.shortlist import Shortlist


class Method(Protocol):
    def scores(self, history: History) -> np.ndarray:
        """[customers, shortlisted bundles], from a narrowed history of a few customers."""


class Recipe(NamedTuple):
    """A method, with what the later carts taught it."""

    name: MethodName
    l2: float = 500
    """EASE's penalty."""
    weights: np.ndarray | None = None
    """The blend's."""


@dataclass(frozen=True)
class Popular:
    popularity: np.ndarray

    def scores(self, history: History) -> np.ndarray:
        return np.tile(self.popularity, (len(history), 1))


@dataclass(frozen=True)
class Learned:
    """One of `bunca`'s scorers. Popularity breaks its ties, as where it knows nothing."""

    scorer: bunca.Scorer
    popularity: np.ndarray

    def scores(self, history: History) -> np.ndarray:
        return self.scorer.scores(history.guests) + 1e-6 * self.popularity


class Learner:
    """No model that it makes holds a row about any customer."""

    def __init__(
        self, bundles: Bundles, history: History, config: PersonalConfig, seed: int, device: str
    ) -> None:
        self.shortlist = Shortlist.of(bundles, history, config.max_bundles)
        self._guests = self.shortlist.narrow(history).guests
        self._config, self._seed, self._device = config, seed, device

    def method(self, recipe: Recipe) -> Method:
        if recipe.weights is not None:
            return Blend(self.signals, recipe.weights)
        if recipe.name == "popular":
            return Popular(self.shortlist.popularity)
        scorer = self._bunca if recipe.name == "bunca" else self._ease(l2=recipe.l2, max_items=0)
        return Learned(scorer, self.shortlist.popularity)

    @cached_property
    def signals(self) -> Signals:
        buyers = self._guests.items.sum(axis=0) / np.float32(len(self._guests))
        return Signals(self.shortlist, self._ease(l2=1000), self._bunca, buyers)

    def _ease(self, **settings: float) -> bunca.Ease:
        config = bunca.EaseConfig.model_validate(
            settings | {"max_bundles": len(self.shortlist.bundles)}
        )
        return bunca.Ease.fit(self._dataset(self._guests), config)

    @cached_property
    def _bunca(self) -> bunca.Bunca:
        takers = np.flatnonzero(self._guests.bundles.sum(axis=1))
        drawn = np.random.default_rng(self._seed).permutation(takers)
        data = self._dataset(self._guests[drawn[: self._config.bunca_customers]])
        training = bunca.TrainConfig(seed=self._seed, max_steps=self._config.bunca_steps)
        model, _ = bunca.fit(data, bunca.BuncaConfig(), training, device=self._device)
        return model

    def _dataset(self, guests: bunca.Guests) -> bunca.Dataset:
        no_tune = csr_array(guests.bundles.shape, dtype=np.float32)
        return bunca.Dataset(guests, self.shortlist.members, no_tune)
