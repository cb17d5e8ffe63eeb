"""The best sellers, whatever the driver."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.ranking.method import Method

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Candidates
    from pipelines.ranking.evidence import Evidence


class BestSellers(Method):
    rung = 10

    def rank(self, evidence: Evidence, drivers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        blend = evidence.mix(best_seller=evidence.lines_after)
        return evidence.search(drivers, blend, self.ranking.candidates)
