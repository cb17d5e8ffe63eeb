"""How often the product followed the driver itself: plain counting."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipelines.ranking.method import Method

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Candidates
    from pipelines.ranking.evidence import Evidence


class CoCart(Method):
    rung = 30

    def rank(self, evidence: Evidence, drivers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        return evidence.search(drivers, evidence.mix(co_cart=1), self.ranking.candidates)
