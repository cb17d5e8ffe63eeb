"""How often the product follows the driver's brand and type."""

from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from pipelines.graphs.kinds import Kind
from pipelines.ranking.method import Method
from pipelines.settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from pipelines.ranking.candidates import Pairs
    from pipelines.ranking.estimates import Estimates


class AttributeRulesConfig(Settings):
    """The method `attribute_rules`."""

    brand_prior: PositiveFloat = 100
    """With this many carts, a brand's own rates count as much as its type's."""


class AttributeRules(Method):
    rung = 20
    reads = Kind.BRAND, Kind.TYPE
    otherwise = "type"
    section = "attribute_rules", AttributeRulesConfig()

    def rank(self, estimates: Estimates, drivers: np.ndarray) -> tuple[Pairs, np.ndarray]:
        pairs = estimates.candidates.along(self.reads, drivers)
        adds = estimates.level(Kind.BRAND).adds[pairs.driver]
        of_brand, of_type = (estimates.rate(kind, pairs) for kind in self.reads)
        return pairs, of_type + adds / (adds + self.settings.brand_prior) * (of_brand - of_type)
