"""Which model the builds use."""

from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Promoted, Tracker


def find_promoted(warehouse: Warehouse, tracker: Tracker, name: str | None) -> Promoted | None:
    """`name` is the setting `model_name`."""
    return tracker.promoted(warehouse.model_name(name))


def promoted_files(warehouse: Warehouse, tracker: Tracker, model: Promoted) -> dict[str, bytes]:
    return tracker.model_files(model.tracking_id)
