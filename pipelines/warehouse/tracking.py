"""MLflow: each run's settings, figures and files, and the registry of promoted models."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pipelines.warehouse.mlflow_store import MlflowStore, is_missing

# isort: split
# MLflow reads the variables that the module above sets as it is imported.
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from pipelines.config import flatten
from pipelines.errors import UsageError
from pipelines.progress import say
from pipelines.warehouse.files import Folder
from pipelines.warehouse.mlflow_model import DESCRIPTOR, descriptor
from pipelines.warehouse.records import PROMOTED
from pipelines.warehouse.store import Warehouse

_MODEL = "model"


class Promoted(NamedTuple):
    version: str
    tracking_id: str
    seen_until: float
    """The model saw no cart from this time on, in epoch milliseconds. See `Run.seen_until`."""


class Tracker:
    """A warehouse's runs and models in MLflow."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, self._store = warehouse, MlflowStore(warehouse.root)
        self.uri, self._client = self._store.uri, self._store.client
        self._explained = self._store.explained
        self._active: dict[str, str] = {}

    def start(self, run_id: str, settings: Mapping[str, Any], tags: dict[str, str]) -> str:
        """Returns the tracking id. An attempt that was cut short is marked as failed."""
        folder = self._warehouse.run_folder(run_id)
        params = [Param(_key(name), str(value)[:6000]) for name, value in settings.items()]
        if abandoned := folder.read("tracking_id"):
            with suppress(MlflowException):  # MLflow may have lost it
                self._client.set_terminated(abandoned.decode(), "FAILED")
        tracking_id = self.create(run_id, tags)
        folder.write("tracking_id", tracking_id)
        with self._explained():
            self._client.log_batch(tracking_id, params=params)
        return tracking_id

    def create(self, name: str, tags: dict[str, str]) -> str:
        with self._explained():
            run = self._client.create_run(self._store.experiment, run_name=name, tags=tags)
        return self._active.setdefault(run.info.run_id, run.info.run_id)

    def active(self, tracking_id: str) -> str:
        """The MLflow run to write to. A deleted one is restored, and a lost one is replaced."""
        if tracking_id not in self._active:
            with self._explained():
                found = self._get(tracking_id) or self._successor(tracking_id)
                if found.info.lifecycle_stage != "active":
                    self._client.restore_run(found.info.run_id)
                    say(f"restored the MLflow run {found.info.run_name}, which had been deleted")
            self._active[tracking_id] = found.info.run_id
        return self._active[tracking_id]

    def log(self, tracking_id: str, figures: Mapping[str, float | None], step: int = 0) -> None:
        moment = int(time.time() * 1000)
        metrics = [
            Metric(_key(name), x, moment, step) for name, x in figures.items() if x is not None
        ]
        with self._explained():
            self._client.log_batch(self.active(tracking_id), metrics=metrics)

    def tag(self, tracking_id: str, name: str, value: str) -> None:
        with self._explained():
            self._client.set_tag(self.active(tracking_id), name, value[:5000])

    def attach(
        self, tracking_id: str, files: Mapping[str, bytes | str], folder: str | None = None
    ) -> None:
        """Files in the folder `model` are logged as a model, which a registry can take."""
        if folder == _MODEL and files:
            files = {**files, DESCRIPTOR: descriptor()}
        with self._explained(), TemporaryDirectory() as scratch:
            in_warehouse = self._store.folder(tracking_id := self.active(tracking_id))
            for name, content in files.items():
                (in_warehouse or Folder(scratch)).write(
                    f"{folder}/{name}" if folder else name, content
                )
            if not in_warehouse:
                self._client.log_artifacts(tracking_id, scratch)

    def finish(self, tracking_id: str, succeeded: bool) -> None:
        with self._explained():
            status = "FINISHED" if succeeded else "FAILED"
            self._client.set_terminated(self.active(tracking_id), status)

    def find(self, name: str) -> Any:
        """The MLflow run of this run id, or with this tracking id."""
        own = self._warehouse.run_folder(name).read("tracking_id")  # also vets it for the filter
        with self._explained():
            if own and (found := self._get(own.decode())):
                return found
            experiments = [self._store.experiment]
            if self._store.is_own:  # those from before a move, too
                experiments = [x.experiment_id for x in self._client.search_experiments()]
            for attribute in ("run_name", "run_id"):
                if runs := self._client.search_runs(
                    experiments, f"attributes.{attribute} = '{name}'"
                ):
                    return runs[0]
            latest = self._client.search_runs(experiments, max_results=10)
        raise UsageError(
            f"There is no run {name}. The latest: {', '.join(x.info.run_name for x in latest)}."
        )

    def how_to_open(self, tracking_id: str) -> str:
        return self._store.how_to_open(self._active.get(tracking_id, tracking_id))

    def model_files(self, tracking_id: str) -> dict[str, bytes]:
        with self._explained(), TemporaryDirectory() as scratch:
            if in_warehouse := self._store.folder(tracking_id):
                folder = in_warehouse / _MODEL
            else:
                folder = Folder(self._client.download_artifacts(tracking_id, _MODEL, scratch))
            if not (names := set(folder.names()) - {DESCRIPTOR}):
                raise FileNotFoundError(f"{folder.uri} holds no model")
            return {name: folder.read(name) or b"" for name in sorted(names)}

    def promoted(self, model_name: str) -> Promoted | None:
        if not self._takes(model_name):
            return None
        with self._explained(of_registry=True):
            try:
                version = self._client.get_model_version_by_alias(model_name, PROMOTED)
            except MlflowException as error:
                if is_missing(error) or error.error_code == "INVALID_PARAMETER_VALUE":
                    return None
                raise
        return Promoted(
            str(version.version), str(version.run_id), float(version.tags.get("seen_until", "inf"))
        )

    def is_registered(self, model_name: str) -> bool:
        with self._explained(of_registry=True):
            try:
                return self._takes(model_name) and bool(
                    self._client.get_registered_model(model_name)
                )
            except MlflowException as error:
                if is_missing(error):
                    return False
                raise

    def promote(self, model_name: str, tracking_id: str, tags: dict[str, str]) -> str:
        """Register the run's model as a new version, and point the alias at it."""
        if not self._takes(model_name):
            raise UsageError(
                f"Unity Catalog cannot name a model {model_name}. "
                "Build with --set model_name=CATALOG.SCHEMA.MODEL."
            )
        with self._explained():
            source = f"{self._store.artifacts(tracking_id := self.active(tracking_id))}/{_MODEL}"
        with self._explained(of_registry=True):
            try:
                self._client.create_registered_model(model_name)
            except MlflowException as error:
                if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "ALREADY_EXISTS"):
                    raise
            version = self._client.create_model_version(
                model_name, source, tracking_id, tags
            ).version
            self._client.set_registered_model_alias(model_name, PROMOTED, version)
        return str(version)

    def _takes(self, model_name: str) -> bool:
        in_unity_catalog = self._store.registry_uri.startswith("databricks-uc")
        return not in_unity_catalog or model_name.count(".") == 2

    def _get(self, tracking_id: str) -> Any:
        try:
            return self._client.get_run(tracking_id)
        except MlflowException as error:
            if is_missing(error):
                return None
            raise

    def _successor(self, lost: str) -> Any:
        """The MLflow run that stands in for one that MLflow no longer has."""
        runs = filter(None, map(self._warehouse.find_run, self._warehouse.run_ids()))
        if not (run := next((x for x in runs if x.tracking_id == lost), None)):
            raise UsageError(f"MLflow no longer has the run {lost}. Run the command again.")
        latest = self._warehouse.run_folder(run.id).read("tracking_id")
        if latest and (found := self._get(latest.decode())):
            return found
        say(f"MLflow no longer has the run {run.id}, so it goes on in a new one")
        kind = "build" if run.holdout is None else "evaluation"
        tags = {"kind": kind, "fingerprint": run.fingerprint}
        return self._get(self.start(run.id, flatten(run.settings), tags))


def _key(name: str) -> str:
    """MLflow refuses most punctuation in names."""
    return re.sub(r"[^\w .-]", "_", name)[:250]
