"""The MLflow store of a warehouse: where its runs, their files and its registry are."""

import logging
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for _name, _value in {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits minutes for a server that is down
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}.items():
    os.environ.setdefault(_name, _value)

from mlflow import MlflowClient  # noqa: E402
from mlflow.entities import Experiment  # noqa: E402

from pipelines.errors import GotogetherError, PipelineError, UsageError  # noqa: E402
from pipelines.warehouse.files import Folder  # noqa: E402

logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # it logs the errors that it then raises
logging.getLogger("urllib3").setLevel(logging.ERROR)

_EXPERIMENT = "gotogether"
_FILES = "/mlartifacts"
# Opens MLflow on its pages for model training, not those for language models.
_TAGS = {"mlflow.experimentKind": "custom_model_development"}


class MlflowStore:
    """The one that MLFLOW_TRACKING_URI names, or else SQLite in the warehouse.

    A server keeps the runs' files itself. With a bare database, they are in the warehouse.
    """

    def __init__(self, root: Folder) -> None:
        given, registry = map(os.environ.get, ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"))
        if not given and not root.is_local:
            raise UsageError(
                f"{root.uri} is remote, so set MLFLOW_TRACKING_URI to a tracking server."
            )
        self.uri, self.is_own = given or f"sqlite:///{root.uri}/mlflow.db", not given
        on_databricks = self.uri.startswith("databricks")
        self.registry_uri = registry or re.sub("^databricks", "databricks-uc", self.uri)
        if re.match("databricks(:|$)", self.registry_uri):
            raise UsageError(
                "Databricks' workspace registry has no aliases, which mark the promoted model. "
                "Set MLFLOW_REGISTRY_URI=databricks-uc, and model_name to CATALOG.SCHEMA.MODEL."
            )
        self._is_server = on_databricks or self.uri.startswith("http")
        self._files = re.sub("^s3a:", "s3:", root.uri) + _FILES
        name = f"/Shared/{_EXPERIMENT}" if on_databricks else _EXPERIMENT
        with root.lock("mlflow"), self.explained():
            self.client = MlflowClient(self.uri, self.registry_uri)
            self.experiment = self._open(os.environ.get("MLFLOW_EXPERIMENT_NAME") or name, root)

    def artifacts(self, tracking_id: str) -> str:
        """Where a run's files are now. MLflow knows only where they were when it began."""
        if self.is_own:
            return f"{self._files}/{tracking_id}/artifacts"
        return self.client.get_run(tracking_id).info.artifact_uri

    def folder(self, tracking_id: str) -> Folder | None:
        """Those files, if they lie in a warehouse, which MLflow may have no library to reach."""
        uri = "" if self._is_server else self.artifacts(tracking_id)
        return Folder(uri) if uri.endswith(f"{_FILES}/{tracking_id}/artifacts") else None

    def how_to_open(self, tracking_id: str) -> str:
        page, uri = f"/experiments/{self.experiment}/runs/{tracking_id}", _shown(self.uri)
        if uri.startswith("databricks"):
            return f"/ml{page} in the Databricks workspace"
        if self._is_server:
            return f"{uri.rstrip('/')}/#{page}"
        command = f"MLFLOW_DISABLE_TELEMETRY=true mlflow ui --backend-store-uri {shlex.quote(uri)}"
        return f"{command}\n  then open http://127.0.0.1:5000/#{page}"

    @contextmanager
    def explained(self, of_registry: bool = False) -> Iterator[None]:
        try:
            yield
        except GotogetherError:
            raise
        except Exception as error:  # MLflow lets its drivers' own errors through
            uri, text = self.registry_uri if of_registry else self.uri, _shown(str(error))
            variable = "MLFLOW_TRACKING_URI" if uri == self.uri else "MLFLOW_REGISTRY_URI"
            of_database = re.search(r"^\([\w.]+\) (.+)", text, re.MULTILINE)
            cause = (of_database[1] if of_database else text.partition("\n")[0])[:300]
            raise PipelineError(
                f"Cannot use the MLflow store at {_shown(uri)}: {cause}\n"
                f"Check {variable}, the server, the disk and permissions, then run again."
            ) from error

    def _open(self, name: str, root: Folder) -> str:
        """An experiment has one folder for files, so warehouses cannot share one in a database."""
        found = self.client.get_experiment_by_name(name)
        if found and self._keeps_files_elsewhere(found, root):
            if self.is_own and found.lifecycle_stage == "active":
                moved = f"{name}, before move {found.experiment_id}"
                self.client.rename_experiment(found.experiment_id, moved)
            else:
                name = f"{name} in {self._files.removesuffix(_FILES)}"
            found = self.client.get_experiment_by_name(name)
        if not found:
            files = None if self._is_server else self._files
            return self.client.create_experiment(name, files, _TAGS)
        if found.lifecycle_stage != "active":
            raise UsageError(
                f"The MLflow experiment {name} was deleted. Restore it with `mlflow experiments "
                f"restore -x {found.experiment_id}`, or name another in MLFLOW_EXPERIMENT_NAME."
            )
        return found.experiment_id

    def _keeps_files_elsewhere(self, experiment: Experiment, root: Folder) -> bool:
        """In another warehouse, or in MLflow's default folder though the warehouse is remote."""
        place = experiment.artifact_location
        is_stray = not root.is_local and place.endswith(f"/mlruns/{experiment.experiment_id}")
        return not self._is_server and place != self._files and (place.endswith(_FILES) or is_stray)


def is_missing(error: Exception) -> bool:
    return getattr(error, "error_code", None) in ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND")


def _shown(text: str) -> str:
    """Without the credentials of any URI in it."""
    return re.sub(r"//[^/@\s]*@", "//", text)
