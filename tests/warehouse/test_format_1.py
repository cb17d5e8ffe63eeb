"""What release 0.1.0 stored still opens and runs. Never make the archive again with newer code.

It holds that release's export and its warehouse of the sample store's kitchen, after: build as run
`first`, promote, the example rules, a block, build as `second`, and graphs as `unfinished`.
"""

import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import seal
from pipelines.publishing.live import Live
from pipelines.tables import BUNDLES, GRAPHS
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


def test_its_model_loads_and_its_unfinished_run_says_to_build_again(gotogether, stored):
    assert "taste_dot" in seal.load(f"{stored.uri}/runs/first/model").pair_features
    assert len(stored.read(GRAPHS, run_id=["unfinished"])) > 100
    result = gotogether("score", "--run-id=unfinished", "--warehouse", stored.uri)
    assert (result.code, "Build again" in result.err) == (2, True)


def test_it_rolls_back_and_builds_with_a_new_model_and_its_block(run, stored):
    run("rollback")
    assert Live(stored).publish.live == {"kitchen": "first"}
    built = run("build", "--category=kitchen", "--run-id=upgraded")
    assert "in place of promoted version 1: it needs features" in built
    assert "Promoted as version 2" in run("promote", "--run-id=upgraded")
    assert Live(stored).publish.live == {"kitchen": "upgraded"}
    assert Live(stored).bundles(product_id=[BLOCKED]).is_empty()
    run("unblock", BLOCKED)
    assert not Live(stored).bundles(product_id=[BLOCKED]).is_empty()
