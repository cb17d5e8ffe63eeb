import shutil

from mlflow import MlflowClient

from pipelines.publishing.promotion import find_promoted, promoted_files
from pipelines.ranking.provenance import stamped
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Tracker

FILES = stamped({"weights": b"1"}, {})


def test_a_lost_database_gets_the_promoted_model_back_and_a_removed_alias_does_not(store, caplog):
    tracker = Tracker(store.warehouse)
    tracker.attach(tracking_id := tracker.start("trained", {}, {}), FILES, "model")
    store.score("trained", 11, tracking_id=tracking_id, seen_until=7)
    store.warehouse.save_model("trained", FILES)
    assert "Promoted as version 1" in store.say("promote", "--run-id=trained")

    without_mlflow = shutil.ignore_patterns("mlflow.db", "mlartifacts")
    copy = shutil.copytree(store.warehouse.uri, store.folder / "copy", ignore=without_mlflow)
    tracker = Tracker(warehouse := Warehouse(str(copy)))
    restored = find_promoted(warehouse, tracker, None)
    assert (restored.seen_until, promoted_files(warehouse, tracker, restored)) == (7, FILES)
    assert "MLflow has lost the promoted model" in caplog.text

    client = MlflowClient(tracker.uri, tracker.uri)
    client.delete_registered_model_alias(warehouse.model_name(None), "promoted")
    assert find_promoted(warehouse, tracker, None) is None
