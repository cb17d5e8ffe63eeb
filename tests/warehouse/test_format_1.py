"""What release 0.1.0 stored still opens and runs. Never make the archive again with newer code.

It holds that release's export and its warehouse of the sample store's kitchen, after: build as run
`first`, promote, the example rules, a block, build as `second`, and graphs as `unfinished`.
"""

import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipelines.publishing.live import Live
from pipelines.tables import BUNDLES, RESERVES
from pipelines.warehouse.store import Warehouse

BLOCKED = "KITCHEN-0017"


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Warehouse(str(tmp_path / "warehouse"))


@pytest.fixture
def run(gotogether, stored):
    def run(*args):
        result = gotogether(*args, "--warehouse", stored.uri)
        assert result.code == 0, result.err
        return result.out

    return run


def test_its_bundles_rules_and_history_are_whole(run, stored, tmp_path):
    run("export", "--out", tmp_path / "now.parquet")
    assert_frame_equal(*(pl.read_parquet(tmp_path / f"{x}.parquet") for x in ("now", "export")))
    assert len(stored.rules().sheet) == 7
    history = run("history").splitlines()
    assert len(history) == 5
    assert f"the block of {BLOCKED}" in history[-1]


def test_it_obeys_a_block_and_rolls_back_under_the_settings_that_it_had(run, stored):
    before = Live(stored).bundles()
    product = before["product_id"][0]
    run("block", product)
    assert stored.identity().format_version == 2
    assert stored.read(BUNDLES, product_id=[product]).is_empty()
    run("unblock", product)
    assert_frame_equal(Live(stored).bundles(), before)
    assert stored.run("second").config.bundles.within_category
    run("rollback")
    assert set(Live(stored).bundles()["run_id"]) == {"first"}


def test_its_graphs_and_model_give_the_scores_that_they_gave(run, stored):
    run("score", "--run-id=unfinished")
    then, now = (stored.read(RESERVES, run_id=[id]) for id in ("second", "unfinished"))
    both = then.join(now, ["driver_id", "product_id"])
    assert len(both) > 0.999 * len(then) > 1000  # rounding may swap a driver's last reserve
    assert both["score_right"].to_list() == pytest.approx(both["score"].to_list(), abs=1e-5)


def test_it_rolls_back_and_builds_with_its_promoted_model_and_its_block(run, stored):
    run("rollback")
    assert Live(stored).publish.live == {"kitchen": "first"}
    assert "using version 1" in run("build", "--category=kitchen", "--run-id=upgraded")
    assert Live(stored).publish.live == {"kitchen": "upgraded"}
    assert Live(stored).bundles(product_id=[BLOCKED]).is_empty()
    run("unblock", BLOCKED)
    assert not Live(stored).bundles(product_id=[BLOCKED]).is_empty()
