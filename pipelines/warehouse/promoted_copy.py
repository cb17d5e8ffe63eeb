"""The warehouse's own copy of the promoted model, which outlives MLflow's database."""

import hashlib
import json

from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Promoted


class PromotedCopy:
    def __init__(self, warehouse: Warehouse, name: str) -> None:
        self._folder = warehouse.root / f"promoted/{hashlib.sha256(name.encode()).hexdigest()[:16]}"

    def model(self) -> Promoted | None:
        content = self._folder.read("model.json")
        return Promoted(**json.loads(content)) if content else None

    def save(self, model: Promoted, files: dict[str, bytes]) -> None:
        """The record is written after the files, so that it never names half a model."""
        for name, content in files.items():
            self._folder.write(f"{model.tracking_id}/{name}", content)
        self._folder.write("model.json", json.dumps(model._asdict()))
        for name in set(self._folder.names()) - {"model.json", model.tracking_id}:
            (self._folder / name).remove()

    def remove(self) -> None:
        self._folder.remove()


def copied_files(warehouse: Warehouse, model: Promoted) -> dict[str, bytes]:
    """The model's files, under whichever name it is promoted. None of them until all are saved."""
    copies = warehouse.root / "promoted"
    for copy in (copies / name for name in copies.names()):
        if json.loads(copy.read("model.json") or "{}").get("tracking_id") == model.tracking_id:
            folder = copy / model.tracking_id
            return {name: folder.read(name) or b"" for name in folder.names()}
    return {}
