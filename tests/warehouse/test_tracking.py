import shutil

import mlflow
import numpy as np
import pytest
from mlflow.store._unity_catalog.registry.rest_store import UcModelRegistryStore

import seal
from pipelines.errors import UsageError
from pipelines.publishing.promotion import find_promoted, promote, promoted_files
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Tracker


def test_a_moved_warehouse_keeps_its_runs_and_models_and_leaves_the_old_place_alone(tmp_path):
    tracker = Tracker(Warehouse(str(tmp_path / "old")))
    before = tracker.start("before", {}, {})
    tracker.attach(before, {"weights": b"1"}, "model")
    tracker.promote("model", before, {})
    shutil.move(tmp_path / "old", tmp_path / "new")

    tracker = Tracker(Warehouse(str(tmp_path / "new")))
    assert tracker.model_files(tracker.promoted("model").tracking_id) == {"weights": b"1"}
    assert tracker.find("before").info.run_id == before
    tracker.attach(before, {"late.txt": "x"})
    tracker.start("after", {}, {})
    assert tracker.find("after").info.artifact_uri.startswith(str(tmp_path / "new"))
    assert not (tmp_path / "old").exists()


def test_warehouses_that_share_a_database_keep_their_own_files_and_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/runs.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry := f"sqlite:///{tmp_path}/models.db")
    started = {}
    for name in ("north", "south"):
        tracker = Tracker(Warehouse(str(tmp_path / name)))
        started[name] = tracker.start("night", {}, {})
        tracker.attach(started[name], {"weights": name}, "model")
        tracker.promote(name, started[name], {})
    for name, tracking_id in started.items():
        [weights] = (tmp_path / name).glob("mlartifacts/*/artifacts/model/weights")
        assert weights.read_text() == name
        assert Tracker(Warehouse(str(tmp_path / name))).find("night").info.run_id == tracking_id
    models = mlflow.MlflowClient(tracker.uri, registry).search_registered_models()
    assert {model.name for model in models} == {"north", "south"}

    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks")
    with pytest.raises(UsageError, match="no aliases"):
        Tracker(Warehouse(str(tmp_path / "north")))
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks-uc")
    tracker = Tracker(Warehouse(str(tmp_path / "north")))
    assert tracker.promoted("north") is None
    with pytest.raises(UsageError, match=r"CATALOG\.SCHEMA\.MODEL"):
        tracker.promote("north", started["north"], {})


def test_a_run_goes_on_after_mlflow_deleted_it_or_lost_it(warehouse):
    store = Warehouse(str(warehouse))
    run, uri = store.run("first"), Tracker(store).uri
    client = mlflow.MlflowClient(uri, uri)
    client.delete_run(run.tracking_id)
    Tracker(store).log(run.tracking_id, {"retried": 1})
    assert client.get_run(run.tracking_id).data.metrics["retried"] == 1

    def collect_garbage(tracking_id):
        client._tracking_client.store._hard_delete_run(tracking_id)
        shutil.rmtree(warehouse / "mlartifacts" / tracking_id)

    collect_garbage(run.tracking_id)
    Tracker(store).log(run.tracking_id, {"retried": 2})
    promote(store, tracker := Tracker(store), run, force=False)
    successor, model = tracker.find("first"), find_promoted(store, tracker, None)
    assert (successor.data.metrics, model.tracking_id) == ({"retried": 2}, successor.info.run_id)
    assert successor.data.params["bundles.size"] == "4"

    collect_garbage(model.tracking_id)
    assert promoted_files(store, tracker, model) == store.model("first")
    client.delete_experiment(successor.info.experiment_id)
    with pytest.raises(UsageError, match="mlflow experiments restore"):
        Tracker(store)


def test_the_logged_model_passes_unity_catalogs_check_and_scores_through_pyfunc(built):
    [folder] = built.glob("mlartifacts/*/artifacts/model")
    UcModelRegistryStore._validate_model_signature(None, str(folder))
    model, random = seal.load(folder), np.random.default_rng(0)
    edges, pairs = np.array([[0, 1], [1, 2], [0, 3]]), np.array([[0, 2], [3, 1]])
    arrays = {
        "edges": edges,
        "weights": np.ones(3, np.float32),
        "kinds": np.array([0, 1, 0]),
        "node_features": random.random((4, len(model.node_features)), np.float32),
        "pairs": pairs,
        "pair_features": random.random((2, len(model.pair_features)), np.float32),
    }
    graph = seal.Graph.from_edges(4, *edges.T, kinds=arrays["kinds"], num_kinds=model.num_kinds)
    links = seal.Links(graph, pairs, arrays["node_features"], arrays["pair_features"])
    found = mlflow.pyfunc.load_model(str(folder)).predict(arrays)
    np.testing.assert_array_equal(found, seal.score(model, links))
