"""SEAL, trained on what customers added in later carts."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from pipelines.ranking.config import ModelConfig
from pipelines.ranking.method import Trained
from pipelines.ranking.methods.padded import Padded

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Candidates
    from pipelines.ranking.evidence import Evidence
    from pipelines.ranking.examples import Graphs
    from pipelines.ranking.model import Scorer


class Seal(Padded):
    """Without a model it ranks as the padded graph does."""

    rung = 60
    section = "model", ModelConfig()
    periods: ClassVar[tuple[str, ...]] = "earlier", "later"

    def train(self, graphs: Graphs, seed: int) -> Trained | None:
        from pipelines.ranking import examples, model

        parts = examples.later_carts(graphs, self.ranking, self.settings, seed)
        return model.train(parts, True, self.settings, seed)

    def rank(self, evidence: Evidence, drivers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        if not self.model:
            return super().rank(evidence, drivers)
        found = evidence.shortlist(drivers, self.ranking)
        return found, self._scorer.score(evidence, found, self.ranking.chance_share)

    @cached_property
    def _scorer(self) -> Scorer:
        from pipelines.ranking.model import Scorer

        return Scorer(self.model, self.settings.device)
