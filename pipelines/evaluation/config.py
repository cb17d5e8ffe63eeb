"""Settings of `gotogether evaluate`."""

from datetime import date

from pydantic import Field

from pipelines.ranking.methods import METHODS, MethodName
from pipelines.settings import Settings


class EvaluationConfig(Settings):
    """Which carts are held out, and which methods are measured on them."""

    holdout_share: float = Field(default=0.15, gt=0, lt=1)
    """The latest share of the window's lines, in whole days. Undated carts are drawn at random."""
    methods: list[MethodName] = list(METHODS)
    """The rungs of the ladder. The run's own `method` is always among them."""
    first_day: date | None = None
    """The first day that is held out, in place of `holdout_share`."""
