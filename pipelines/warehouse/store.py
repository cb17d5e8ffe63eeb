"""A warehouse: its identity, its runs, its rules and the reading of its tables."""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import uuid4

import polars as pl
import pyarrow.compute as pc
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError
from pyarrow.dataset import Scanner
from pydantic import BaseModel, Field

from pipelines.bundles.rules.model import Rules
from pipelines.config import flatten, merge, nested
from pipelines.errors import UsageError
from pipelines.progress import say
from pipelines.tables import BUNDLES, Table
from pipelines.warehouse.commits import replace_partitions, write_files
from pipelines.warehouse.files import Folder
from pipelines.warehouse.migrations import (
    FORMAT_VERSION,
    migrate_rules,
    migrate_run,
    migrate_settings,
)
from pipelines.warehouse.records import Publish, Run

PUBLISH_KEY = "gotogether_publish"
_RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+:-]{0,199}")


class Identity(BaseModel):
    """warehouse.json."""

    format_version: int
    id: str
    synthetic: bool
    settings: dict[str, Any]
    """What a bare build uses."""
    kept: dict[str, Any] = {}
    """The settings of arms that were kept. They hold under a config file too, as defaults do."""
    dropped: list[str] = Field(default=[], exclude=True)
    """The stored settings that no longer apply."""


class Warehouse:
    def __init__(self, location: str) -> None:
        self.root = Folder(location)
        self.uri = self.root.uri
        self.identity()

    def identity(self) -> Identity | None:
        """None until a run has claimed the warehouse."""
        if not (content := self.root.read("warehouse.json")):
            return None
        record = json.loads(content)
        if (version := record["format_version"]) > FORMAT_VERSION:
            raise UsageError(
                f"{self.uri} has format version {version}, and this gotogether reads up to "
                f"{FORMAT_VERSION}. Upgrade gotogether."
            )
        settings, dropped = migrate_settings(record["settings"], version)
        kept, _ = migrate_settings(record.get("kept", {}), version)
        migrated = {"settings": settings, "kept": kept, "dropped": dropped}
        return Identity.model_validate(record | migrated)

    def upgrade(self) -> None:
        """Before a write: from then on, a version that might misread the warehouse refuses it."""
        with self.root.lock("identity"):
            if (found := self.identity()) and (
                found.format_version < FORMAT_VERSION or found.dropped
            ):
                say(
                    *(f"forgot the setting {key}, which no longer applies" for key in found.dropped)
                )
                found.format_version = FORMAT_VERSION
                self._save(found)

    def claim(self, synthetic: bool, settings: dict[str, Any]) -> Identity:
        """Start the warehouse if it is new."""
        with self.root.lock("identity"):
            if not (identity := self.identity()):
                identity = Identity(
                    format_version=FORMAT_VERSION,
                    id=uuid4().hex[:8],
                    synthetic=synthetic,
                    settings=settings,
                )
                self._save(identity)
        self.require_kind(synthetic)
        self.upgrade()
        return identity.model_copy(update={"format_version": FORMAT_VERSION})

    def require_kind(self, synthetic: bool) -> None:
        """Sample and real data never share a warehouse."""
        if (identity := self.identity()) and identity.synthetic != synthetic:
            held, given = ("sample", "real") if identity.synthetic else ("real", "sample")
            raise UsageError(
                f"{self.uri} holds {held} data, and these inputs are {given} data. "
                "Name another warehouse with --warehouse DIR."
            )

    def remember(self, run: Run) -> None:
        """Make the run's inputs and settings those of a bare build."""
        with self.root.lock("identity"):
            identity = self.claim(run.inputs.synthetic, run.given)
            given, kept = flatten(run.given), flatten(identity.kept)
            identity.settings = run.given
            identity.kept = nested({key: x for key, x in kept.items() if given.get(key, x) == x})
            self._save(identity)

    def keep_settings(self, settings: dict[str, Any]) -> None:
        """Make these settings, under dotted keys, the defaults of later builds."""
        with self.root.lock("identity"):
            if identity := self.identity():
                identity.settings = merge(identity.settings, nested(settings))
                identity.kept = merge(identity.kept, nested(settings))
                self._save(identity)

    def _save(self, identity: Identity) -> None:
        self.root.write("warehouse.json", identity.model_dump_json(indent=2, exclude_defaults=True))

    def run_folder(self, run_id: str) -> Folder:
        if not _RUN_ID.fullmatch(run_id):
            raise UsageError(f"{run_id!r} cannot be a run id. Use letters, digits and _ . + : -")
        return self.root / f"runs/{run_id}"

    def run_ids(self) -> list[str]:
        """Every run that was started, finished or not."""
        return (self.root / "runs").names()

    def find_run(self, run_id: str) -> Run | None:
        content = self.run_folder(run_id).read("run.json")
        return Run.model_validate(migrate_run(json.loads(content))) if content else None

    def run(self, run_id: str) -> Run:
        if run := self.find_run(run_id):
            return run
        known = ", ".join(filter(self.find_run, self.run_ids()[-10:])) or "none"
        raise UsageError(f"{self.uri} has no graphs for run {run_id}. Its latest runs: {known}.")

    def save_run(self, run: Run) -> None:
        self.run_folder(run.id).write("run.json", run.model_dump_json(indent=2))

    def model(self, run_id: str, method: str | None = None) -> dict[str, bytes] | None:
        """The run's model files: None before `train`, and empty if it found too few labels.

        `method` names an arm's, where that is not the run's own.
        """
        folder = self._model_folder(run_id, method)
        if not (names := folder.read("model_files.json")):
            return None
        return {name: folder.read(f"model/{name}") or b"" for name in json.loads(names)}

    def save_model(self, run_id: str, files: dict[str, bytes], method: str | None = None) -> None:
        folder = self._model_folder(run_id, method)
        for name, content in files.items():
            folder.write(f"model/{name}", content)
        folder.write("model_files.json", json.dumps(sorted(files)))

    def _model_folder(self, run_id: str, method: str | None) -> Folder:
        return self.run_folder(run_id) / f"methods/{method}" if method else self.run_folder(run_id)

    def cart_model(self, run_id: str) -> dict[str, bytes]:
        """The files of the run's cart model, which are whole before the run is saved."""
        folder = self.run_folder(run_id) / "cart_model"
        return {name: folder.read(name) or b"" for name in folder.names()}

    def save_cart_model(self, run_id: str, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            self.run_folder(run_id).write(f"cart_model/{name}", content)

    def evaluation(self, run_id: str, method: str) -> pl.DataFrame | None:
        """A method's sums per driver, if the run was evaluated with it."""
        content = self.run_folder(run_id).read(f"evaluation/{method}.parquet")
        return pl.read_parquet(content) if content else None

    def save_evaluation(self, run_id: str, methods: dict[str, pl.DataFrame]) -> None:
        for method, drivers in methods.items():
            content = io.BytesIO()
            drivers.write_parquet(content)
            self.run_folder(run_id).write(f"evaluation/{method}.parquet", content.getvalue())

    def model_name(self, configured: str | None) -> str:
        """The name of this warehouse's model in the registry."""
        identity = self.identity()
        return configured or f"gotogether-{identity.id if identity else 'new'}"

    def scored_graphs(self, run: Run) -> set[str]:
        """The graphs whose reserves are complete."""
        folder = self.run_folder(run.id) / f"scored{run.variant}"
        return {graph for name in folder.names() for graph in json.loads(folder.read(name) or "[]")}

    def mark_scored(self, run: Run, graphs: list[str]) -> None:
        content = json.dumps(graphs)
        name = hashlib.sha256(content.encode()).hexdigest()[:16]
        self.run_folder(run.id).write(f"scored{run.variant}/{name}.json", content)

    def rules(self) -> Rules:
        return Rules.model_validate(migrate_rules(json.loads(self.root.read("rules.json") or "{}")))

    def save_rules(self, rules: Rules) -> None:
        self.upgrade()
        record = {"format_version": FORMAT_VERSION} | rules.model_dump(
            mode="json", exclude_none=True
        )
        self.root.write("rules.json", json.dumps(record, indent=2))

    def path(self, table: Table) -> str:
        return f"{self.uri}/{table.name}"

    def delta(self, table: Table, version: int | None = None) -> DeltaTable | None:
        if not (self.root / f"{table.name}/_delta_log").names():
            return None
        try:
            return DeltaTable(self.path(table), version)
        except TableNotFoundError:
            return None

    def read(self, table: Table, version: int | None = None, **where: list[str]) -> pl.DataFrame:
        """The rows of one snapshot where each named column has one of its values."""
        if not all(where.values()) or not (delta := self.delta(table, version)):
            return table.schema.to_frame()
        return table.conform(pl.DataFrame(_scan(delta, where).to_table()))

    def replace(
        self,
        table: Table,
        rows: pl.DataFrame | Iterable[pl.DataFrame],
        note: str = "",
        **where: list[str],
    ) -> None:
        """Replace the partitions named by `where`, in one commit that carries `note`."""
        folder = self.root / table.name
        files = write_files(
            folder, table, [rows] if isinstance(rows, pl.DataFrame) else rows, where
        )
        with self.root.lock(table.name):  # on a local disk, two commits can overwrite each other
            replace_partitions(folder, self.delta(table), table, files, note, where)

    def publishes(self) -> Iterator[tuple[int, Publish]]:
        """Each publish with its version of `bundles`, newest first."""
        delta = self.delta(BUNDLES)
        for commit in delta.history() if delta else ():
            if (note := commit.get("userMetadata") or "").startswith(PUBLISH_KEY):
                yield commit["version"], Publish.model_validate_json(note[len(PUBLISH_KEY) :])

    def stamp(self) -> tuple[str | None, ...]:
        """Changes with every publish and every change of the rules, and reads no table."""
        log = self.root / f"{BUNDLES.name}/_delta_log"
        last = [name for name in log.names() if re.fullmatch(r"\d+\.json", name)][-1:]
        return *map(log.stamp, last), self.root.stamp("rules.json")

    def latest_publish(self) -> Publish:
        return next((publish for _, publish in self.publishes()), Publish())


def _scan(delta: DeltaTable, where: dict[str, list[str]], **options: int) -> Scanner:
    keep = pc.scalar(True)
    for column, values in where.items():
        keep &= pc.field(column).isin(values)
    return delta.to_pyarrow_dataset().scanner(filter=keep, **options)
