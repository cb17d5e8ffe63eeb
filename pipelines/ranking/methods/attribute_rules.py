"""How often the product follows the driver's brand and type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from pipelines.ranking.method import Method
from pipelines.settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Candidates
    from pipelines.ranking.evidence import Evidence


class AttributeRulesConfig(Settings):
    """The method `attribute_rules`."""

    brand_prior: PositiveFloat = 100
    """With this many carts, a brand's own rates count as much as its type's."""


class AttributeRules(Method):
    rung = 20
    section = "attribute_rules", AttributeRulesConfig()

    def rank(self, evidence: Evidence, drivers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        carts = evidence.carts_of("brand")
        weight = carts / (carts + self.settings.brand_prior)
        blend = evidence.mix(brand=weight, type=1 - weight)
        return evidence.search(drivers, blend, self.ranking.candidates)
