"""The bounds that a run must stay within."""

from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt

from pipelines.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]
File = Annotated[
    str,
    AfterValidator(lambda path: path if "://" in path else str(Path(path).expanduser().absolute())),
]
_DAY = r"(\d{4}-)?\d\d-\d\d"


class GateConfig(Settings):
    """Bounds on the input and on the bundles. `--force` overrides them for one run."""

    min_volume: float = Field(default=0.7, ge=0)
    """The fewest rows, as a ratio to the last accepted run's, on the days that both cover."""
    max_volume: float = Field(default=1.5, ge=1)
    """The most rows, likewise."""
    max_missing_days: NonNegativeInt = 2
    """Open days in a row without events, inside the feed or between its end and `--as-of`.
    Without `--as-of`, the feed may end so many open days before the last accepted one."""
    closed_weekdays: list[Annotated[int, Field(ge=1, le=7)]] = []
    """Days of the week that may have no events, besides those that history shows. Monday is 1."""
    closures: list[Annotated[str, Field(pattern=rf"^{_DAY}(\.\.{_DAY})?$")] | date] = []
    """Other days that may have none: `2027-04-02`, `12-25` for every year, or `12-24..01-03`."""
    max_null_ids: Share = 0.1
    """The share of rows that may lack a product id, or both a cart and a customer."""
    max_unknown_rise: Share = 0.1
    """How far the share of rows with products unknown to the catalog may rise since the last
    accepted run. A first run may have up to half."""
    min_co_purchases: Share = 0.5
    """The smallest share of lines in carts of several products, as a ratio to the last accepted
    run's."""
    min_catalog: Share = 0.8
    """The fewest products, as a ratio to the last accepted run's."""
    min_coverage: Share = 0.7
    """The fewest filled slots in a category, as a ratio to the live table's."""
    max_change: Share = 0.8
    """The share of a category's live pairs that a run may replace, unless its `method` or
    `ranking` settings differ."""
    catalog_suites: list[File] = []
    """Files or URIs of the shop's own Great Expectations suites, which the catalog must meet."""
    bundle_suites: list[File] = []
    """Likewise for each category's new bundles."""
