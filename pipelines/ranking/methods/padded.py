"""The driver's own edges, backed off to its similar items, brand and type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.ranking.method import Method

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Candidates
    from pipelines.ranking.evidence import Evidence


class Padded(Method):
    rung = 40

    def rank(self, evidence: Evidence, drivers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        blend = evidence.smoothed(self.ranking.chance_share)
        return evidence.search(drivers, blend, self.ranking.candidates, forwards=True)
