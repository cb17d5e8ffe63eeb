"""SEAL as Target trains it: the padded graph's edges against as many random pairs."""

from typing import TYPE_CHECKING

import numpy as np

from pipelines.graphs.kinds import Period
from pipelines.ranking.method import Trained
from pipelines.ranking.methods.seal import Seal

if TYPE_CHECKING:
    from pipelines.graphs.edges import Counted
    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates, Rates


class SealEdges(Seal):
    rung = 50
    trains_on = Period.CURRENT

    def train(self, estimates: Estimates, later: Counted | None, seed: int) -> Trained | None:
        """An edge that is the label must be hidden, and the subgraph is all there is to see."""
        from pipelines.ranking import examples, model
        from seal.training import binary_cross_entropy

        hidden = {"hide_target": True, "layers": self.settings.network.layers or 2}
        network = self.settings.network.model_copy(update=hidden)
        settings = self.settings.model_copy(update={"network": network})
        parts = examples.edges_against_random_pairs(estimates, settings, seed)
        return model.train(parts, settings, seed, outputs=1, loss=binary_cross_entropy)

    def scores(
        self, estimates: Estimates, pairs: Pairs, outputs: np.ndarray, prior: Rates
    ) -> np.ndarray:
        return 1 / (1 + np.exp(-outputs[:, 0].astype(np.float64)))
