"""What a warehouse records of runs and publishes."""

import hashlib
import json
from datetime import UTC, date, datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from pipelines.config import Config, flatten, merge, nested, validate
from pipelines.experiments.design import Arm, Experiment
from pipelines.inputs.summary import InputSummary
from pipelines.warehouse.migrations import FORMAT_VERSION, migrate_settings

PROMOTED = "promoted"
"""The registry's alias for the model that builds use, and its name in an evaluation."""

VARIANT_MARK = "@"
"""No run id has it. In `reserves`, it parts a run's id from the variant of an arm."""

_FIRST_READABLE_GRAPHS = 2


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
    arm_methods: list[str] = []
    """The methods of the experiment's arms, for which the graphs were counted too."""
    kept_from: str | None = None
    """If this run is a copy of an arm's reserves, the run that scored them."""
    variant: str = Field(default="", exclude=True)
    """Under an arm that scores differently: a suffix that tells its reserves from the run's."""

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

    @property
    def has_graphs(self) -> bool:
        """Whether it can be trained on and scored."""
        return self.format_version >= _FIRST_READABLE_GRAPHS and not self.kept_from

    @property
    def reserves_id(self) -> str:
        return self.id + self.variant

    def other(self, method: str) -> str | None:
        """`method`, unless it is the run's own."""
        return None if method == self.config.method else method

    def under(self, arm: Arm) -> Self:
        """The same products and graphs, with an arm's settings. Like arms share a variant."""
        own, (changes, _) = (
            flatten(self.config),
            migrate_settings(nested(arm.settings), FORMAT_VERSION),
        )
        scoring = {key: value for key, value in arm.scoring.items() if own.get(key) != value}
        digest = hashlib.sha256(json.dumps(scoring, sort_keys=True).encode()).hexdigest()[:12]
        variant = VARIANT_MARK + digest if scoring else ""
        return self.model_copy(
            update={"settings": merge(self.settings, changes), "variant": variant}
        )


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
    experiment: Experiment | None = None
    """The one that is running. Its arms are served from the same runs as the control."""

    @property
    def arms(self) -> list[Arm]:
        """Those that have bundles of their own."""
        return [arm for arm in self.experiment.arms if not arm.is_off] if self.experiment else []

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
