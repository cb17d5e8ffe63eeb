import shutil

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
