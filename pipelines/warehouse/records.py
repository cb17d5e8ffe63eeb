"""What a warehouse records of runs and publishes."""

from datetime import UTC, date, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from pipelines.config import Config, validate
from pipelines.inputs.summary import InputSummary
from pipelines.warehouse.migrations import FORMAT_VERSION

PROMOTED = "promoted"
"""The registry's alias for the model that builds use, and its name in an evaluation."""


def now() -> datetime:
    return datetime.now(UTC)


class Run(BaseModel):
    """A run whose graphs are complete. Later stages take everything they need from here."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    id: str
    format_version: int = FORMAT_VERSION
    """The version that made the run, whose graphs and model a later one may not understand."""
    created: datetime = Field(default_factory=now)
    given: dict[str, Any]
    """The settings that the user gave, which the warehouse remembers once the run is published."""
    settings: dict[str, Any]
    """Every setting, so that a later change of a default does not change this run."""
    as_of: date | None = None
    inputs: InputSummary
    carts: int
    fingerprint: str
    graphs: dict[str, list[str]]
    """The categories of each graph that was built."""
    is_full: bool
    """Whether every category of the catalog was asked for."""
    tracking_id: str
    promoted_version: str | None = None
    """The registry's version of the model, unless the run trains its own."""
    holdout: int | None = None
    """Carts from this time on (epoch milliseconds) were kept from the run. 0 if undated."""
    seen_until: float
    """`holdout`, or else the end of the data, which is infinity if there are no dates."""
    forced: list[str] = []
    """The input checks that failed and were overridden."""

    @property
    def config(self) -> Config:
        return validate(self.settings)

    @property
    def categories(self) -> list[str]:
        return sorted(category for group in self.graphs.values() for category in group)

    @property
    def recency(self) -> tuple[date, datetime]:
        """By the last day with events, so that a backfill or a feed cut short counts as old."""
        inputs = self.inputs
        return max(inputs.rows_per_day, default=inputs.window_end or date.min), self.created

    def graphs_of(self, categories: list[str]) -> list[str]:
        return [graph for graph, group in self.graphs.items() if set(group) & set(categories)]


class Release(BaseModel):
    """A category's bundles come from `run_id` since publish number `since`. None: it has none."""

    run_id: str | None
    since: int


class Publish(BaseModel):
    """One commit to `bundles`. It is stored in that commit, so the two cannot disagree."""

    number: int = 0
    time: datetime = Field(default_factory=now)
    action: str = ""
    categories: list[str] = []
    forced: list[str] = []
    releases: dict[str, list[Release]] = {}
    """For every category, its live release last, and before it those that a rollback restores."""
    catalogs: dict[str, str] = {}
    """The run whose catalog says what a category may offer, where that is not its own."""
    day: date | None = None
    rules_digest: str | None = None
    """With `day`, the rules that the bundles were selected under. Format 1 recorded neither."""

    @property
    def rules_day(self) -> date:
        return self.day or self.time.astimezone().date()

    @property
    def live(self) -> dict[str, str]:
        """The run that each category's bundles come from."""
        latest = {category: stack[-1].run_id for category, stack in self.releases.items()}
        return {category: run_id for category, run_id in latest.items() if run_id}


def by_run(live: dict[str, str]) -> dict[str, list[str]]:
    """From each category's run to each run's categories."""
    runs: dict[str, list[str]] = {}
    for category, run_id in sorted(live.items()):
        runs.setdefault(run_id, []).append(category)
    return runs
