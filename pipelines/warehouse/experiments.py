"""What a warehouse keeps of each experiment. Which one is running is part of each publish."""

import io

import polars as pl

from pipelines.errors import UsageError
from pipelines.experiments.design import Experiment, check_name
from pipelines.experiments.results import Results
from pipelines.tables import TEXT
from pipelines.warehouse.store import Warehouse

_PAIR = ("arm", "driver_id", "product_id")
_SOURCES = pl.Schema(dict.fromkeys((*_PAIR, "source"), TEXT))


class StoredExperiment:
    def __init__(self, warehouse: Warehouse, name: str) -> None:
        self._warehouse, self._name = warehouse, check_name(name, "an experiment")
        self._folder = warehouse.root / f"experiments/{name}"

    def find(self) -> Experiment | None:
        running = self._warehouse.latest_publish().experiment
        if running and running.name == self._name:
            return running
        content = self._folder.read("stopped.json")
        return Experiment.model_validate_json(content) if content else None

    def experiment(self) -> Experiment:
        if experiment := self.find():
            return experiment
        known = ", ".join((self._warehouse.root / "experiments").names()) or "none"
        raise UsageError(
            f"{self._warehouse.uri} has no experiment {self._name}. Its experiments: {known}."
        )

    def save_stopped(self, experiment: Experiment) -> None:
        self._folder.write("stopped.json", experiment.model_dump_json(indent=2))

    def sources(self) -> pl.DataFrame:
        """Every pair that an arm has published, with the `source` that it had at first."""
        content = self._folder.read("sources.parquet")
        return pl.read_parquet(content) if content else _SOURCES.to_frame()

    def add_sources(self, bundles: pl.DataFrame) -> None:
        """A predicted pair stays one, even if showing it makes it observed."""
        known = self.sources()
        if len(new := bundles.select(_SOURCES.names()).join(known, _PAIR, "anti")):
            pl.concat([known, new]).write_parquet(content := io.BytesIO())
            self._folder.write("sources.parquet", content.getvalue())

    def results(self) -> Results | None:
        content = self._folder.read("results.json")
        return Results.model_validate_json(content) if content else None

    def save_results(self, results: Results) -> None:
        self._folder.write("results.json", results.model_dump_json())


def all_results(warehouse: Warehouse) -> list[tuple[Experiment, Results]]:
    """Of every experiment that has been read back, newest first."""
    stored = (StoredExperiment(warehouse, x) for x in (warehouse.root / "experiments").names())
    found = [(each.experiment(), results) for each in stored if (results := each.results())]
    return sorted(found, key=lambda pair: pair[0].started, reverse=True)
