"""SEAL, trained on what customers added in later carts."""

from typing import TYPE_CHECKING

import numpy as np

from pipelines.graphs.kinds import Period
from pipelines.ranking.config import ModelConfig
from pipelines.ranking.method import Trained
from pipelines.ranking.methods.padded import Padded

if TYPE_CHECKING:
    from pipelines.graphs.edges import Counted
    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates, Rates
    from pipelines.ranking.model import Scorer


_MAX_LOG_FACTOR = 10


class Seal(Padded):
    """The model corrects the counts and does not replace them, so without one this is `padded`."""

    rung = 60
    section = "model", ModelConfig()
    trains_on = Period.EARLIER
    _scorer: Scorer | None = None

    def train(self, estimates: Estimates, later: Counted | None, seed: int) -> Trained | None:
        from pipelines.ranking import examples, loss, model

        assert later
        parts = examples.later_carts(estimates, later, self.settings, seed)
        return model.train(parts, self.settings, seed, outputs=3, loss=loss.poisson_loss)

    def rank(self, estimates: Estimates, drivers: np.ndarray) -> tuple[Pairs, np.ndarray]:
        if not self.model:
            return super().rank(estimates, drivers)
        from pipelines.ranking.model import Scorer

        if not self._scorer or self._scorer.estimates is not estimates:
            self._scorer = Scorer(self.model, self.settings.device, estimates)
        pairs = estimates.shortlist(drivers, self.ranking)
        return pairs, self.scores(estimates, pairs, *self._scorer.outputs(pairs))

    def scores(
        self, estimates: Estimates, pairs: Pairs, outputs: np.ndarray, prior: Rates
    ) -> np.ndarray:
        factors = np.exp(outputs.clip(-_MAX_LOG_FACTOR, _MAX_LOG_FACTOR)).T
        return estimates.score(pairs, type(prior)(*factors * prior), self.ranking)
