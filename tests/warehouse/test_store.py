import json

import pytest

from pipelines.errors import UsageError
from pipelines.warehouse.files import replacing
from pipelines.warehouse.migrations import FORMAT_VERSION
from pipelines.warehouse.store import Warehouse


def test_a_newer_format_is_refused(tmp_path):
    Warehouse(str(tmp_path)).claim(synthetic=False, settings={})
    record = json.loads((tmp_path / "warehouse.json").read_text())
    assert record["format_version"] == FORMAT_VERSION
    (tmp_path / "warehouse.json").write_text(
        json.dumps(record | {"format_version": FORMAT_VERSION + 1})
    )
    with pytest.raises(UsageError, match="Upgrade gotogether"):
        Warehouse(str(tmp_path))


@pytest.mark.parametrize("run_id", ["../up", "a/b", "", ".hidden", "it's"])
def test_a_run_id_cannot_leave_its_folder_or_a_quote(tmp_path, run_id):
    with pytest.raises(UsageError, match="cannot be a run id"):
        Warehouse(str(tmp_path)).run_folder(run_id)


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    (target := tmp_path / "rules.json").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(target) as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("rules.json", "old")]
