"""Settings of bundle selection."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from pipelines.settings import Settings


class BundleConfig(Settings):
    """What a bundle may hold."""

    size: int = Field(default=4, ge=1, le=20)
    """Go-togethers per driver."""
    within_category: bool = False
    """Offer only products of the driver's own category, or of its group in `category_groups`."""
    max_price_ratio: PositiveFloat = 5
    """A go-together costs at most this many times the driver. An unknown price passes."""
    min_score: float | None = 0
    """A slot stays empty unless a candidate scores above this. null fills every slot that it can.
    Pins are exempt."""
    observed_customers: PositiveInt = 3
    """The fewest customers who must have bought a pair for it to be called `observed`."""
    observed_p_value: Annotated[float, Field(gt=0, lt=1)] | None = 1e-5
    """A pair is `observed` only if chance would give it so many customers at most this often. It
    is small because a shop has millions of pairs. null skips the test."""
