"""MLflow: each run's settings, figures and files, and the registry of promoted models."""

import logging
import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for _name, _value in {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits minutes for a server that is down
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}.items():
    os.environ.setdefault(_name, _value)

from mlflow import MlflowClient  # noqa: E402
from mlflow.entities import Metric, Param  # noqa: E402
from mlflow.exceptions import MlflowException  # noqa: E402

from pipelines.errors import PipelineError, UsageError  # noqa: E402
from pipelines.warehouse.files import Folder  # noqa: E402
from pipelines.warehouse.records import PROMOTED  # noqa: E402
from pipelines.warehouse.store import Warehouse  # noqa: E402

logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # it logs the errors that it then raises
logging.getLogger("urllib3").setLevel(logging.ERROR)

EXPERIMENT = "gotogether"
# Opens MLflow on its pages for model training, not those for language models.
_TAGS = {"mlflow.experimentKind": "custom_model_development"}


class Promoted(NamedTuple):
    version: str
    tracking_id: str
    seen_until: float
    """The model saw no cart from this time on, in epoch milliseconds. See `Run.seen_until`."""


class Tracker:
    """The tracking store that MLFLOW_TRACKING_URI names, or else SQLite in the warehouse."""

    def __init__(self, warehouse: Warehouse) -> None:
        given = os.environ.get("MLFLOW_TRACKING_URI")
        self._warehouse, self._is_own = warehouse, not given
        if not given and not warehouse.root.is_local:
            raise UsageError(
                f"{warehouse.uri} is remote, so set MLFLOW_TRACKING_URI to a tracking server."
            )
        self.uri = given or f"sqlite:///{warehouse.uri}/mlflow.db"
        self._shown_uri = re.sub(r"//[^/@]*@", "//", self.uri)
        on_server = self.uri.startswith(("http", "databricks"))
        beside = warehouse.root.is_local and not on_server
        artifacts = f"{warehouse.uri}/mlartifacts" if beside else None
        with warehouse.root.lock("mlflow"), self._explained():
            self._client = MlflowClient(self.uri, self.uri)
            name = os.environ.get("MLFLOW_EXPERIMENT_NAME", EXPERIMENT)
            self._experiment = self._open_experiment(name, artifacts)

    def start(self, run_id: str, settings: Mapping[str, Any], tags: dict[str, str]) -> str:
        """Returns the tracking id. An attempt that was cut short is marked as failed."""
        folder = self._warehouse.run_folder(run_id)
        params = [Param(_key(name), str(value)[:6000]) for name, value in settings.items()]
        if abandoned := folder.read("tracking_id"):
            with suppress(PipelineError):  # MLflow may have lost it
                self.finish(abandoned.decode(), succeeded=False)
        tracking_id = self.create(run_id, tags)
        folder.write("tracking_id", tracking_id)
        with self._explained():
            self._client.log_batch(tracking_id, params=params)
        return tracking_id

    def create(self, name: str, tags: dict[str, str]) -> str:
        with self._explained():
            return self._client.create_run(self._experiment, run_name=name, tags=tags).info.run_id

    def log(self, tracking_id: str, figures: Mapping[str, float | None], step: int = 0) -> None:
        moment = int(time.time() * 1000)
        metrics = [
            Metric(_key(name), x, moment, step) for name, x in figures.items() if x is not None
        ]
        with self._explained():
            self._client.log_batch(tracking_id, metrics=metrics)

    def tag(self, tracking_id: str, name: str, value: str) -> None:
        with self._explained():
            self._client.set_tag(tracking_id, name, value[:5000])

    def attach(
        self, tracking_id: str, files: Mapping[str, bytes | str], folder: str | None = None
    ) -> None:
        with self._explained(), TemporaryDirectory() as scratch:
            target = Folder(self._artifacts(tracking_id) if self._is_own else scratch)
            for name, content in files.items():
                target.write(f"{folder or '.'}/{name}", content)
            if not self._is_own:
                self._client.log_artifacts(tracking_id, scratch)

    def finish(self, tracking_id: str, succeeded: bool) -> None:
        with self._explained():
            self._client.set_terminated(tracking_id, "FINISHED" if succeeded else "FAILED")

    def find(self, name: str) -> Any:
        """The latest MLflow run with this run id as its name, or with this tracking id."""
        self._warehouse.run_folder(name)  # refuses anything that could not stand in a filter
        with self._explained():
            experiments = [self._experiment]
            if self._is_own:  # those from before a move, too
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

    def promoted(self, model_name: str) -> Promoted | None:
        with self._explained():
            try:
                version = self._client.get_model_version_by_alias(model_name, PROMOTED)
            except MlflowException as error:
                if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                    return None
                raise
        return Promoted(
            str(version.version), str(version.run_id), float(version.tags.get("seen_until", "inf"))
        )

    def is_registered(self, model_name: str) -> bool:
        with self._explained():
            try:
                return bool(self._client.get_registered_model(model_name))
            except MlflowException as error:
                if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                    return False
                raise

    def model_files(self, tracking_id: str) -> dict[str, bytes]:
        with self._explained(), TemporaryDirectory() as scratch:
            folder = Path(self._artifacts(tracking_id), "model")
            if not self._is_own:
                folder = Path(self._client.download_artifacts(tracking_id, "model", scratch))
            return {path.name: path.read_bytes() for path in folder.iterdir()}

    def promote(self, model_name: str, tracking_id: str, tags: dict[str, str]) -> str:
        """Register the run's model as a new version, and point the alias at it."""
        with self._explained():
            try:
                self._client.create_registered_model(model_name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
            source = f"{self._artifacts(tracking_id)}/model"
            version = self._client.create_model_version(
                model_name, source, tracking_id, tags
            ).version
            self._client.set_registered_model_alias(model_name, PROMOTED, version)
        return str(version)

    def how_to_open(self, tracking_id: str) -> str:
        page = f"/#/experiments/{self._experiment}/runs/{tracking_id}"
        if self.uri.startswith("http"):
            return f"{self._shown_uri.rstrip('/')}{page}"
        store = shlex.quote(self._shown_uri)
        command = f"MLFLOW_DISABLE_TELEMETRY=true mlflow ui --backend-store-uri {store}"
        return f"{command}\n  then open http://127.0.0.1:5000{page}"

    def _open_experiment(self, name: str, artifacts: str | None) -> str:
        """An experiment's folder is an absolute path, so a moved warehouse starts a new one."""
        found = self._client.get_experiment_by_name(name)
        if found and self._is_own and found.artifact_location != artifacts:
            moved = f"{name}, before move {found.experiment_id}"
            self._client.rename_experiment(found.experiment_id, moved)
        elif found:
            return found.experiment_id
        return self._client.create_experiment(name, artifacts, _TAGS)

    def _artifacts(self, tracking_id: str) -> str:
        """Where a run's files are now. MLflow knows only where they were when it began."""
        if self._is_own:
            return f"{self._warehouse.uri}/mlartifacts/{tracking_id}/artifacts"
        return self._client.get_run(tracking_id).info.artifact_uri

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow lets its drivers' own errors through
            text = str(error).replace(self.uri, self._shown_uri)
            of_database = re.search(r"^\([\w.]+\) (.+)", text, re.MULTILINE)
            cause = (of_database[1] if of_database else text.partition("\n")[0])[:300]
            raise PipelineError(
                f"Cannot use the MLflow store at {self._shown_uri}: {cause}\n"
                "Check MLFLOW_TRACKING_URI, the server, the disk and permissions, then run again."
            ) from error


def _key(name: str) -> str:
    """MLflow refuses most punctuation in names."""
    return re.sub(r"[^\w .-]", "_", name)[:250]
