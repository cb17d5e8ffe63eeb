import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from shutil import copytree

import pytest
from polars.testing import assert_frame_equal

from pipelines.tables import RESERVES

COMMAND = Path(sys.executable).parent / "gotogether"


def start(*args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([COMMAND, *args], text=True, start_new_session=True, **pipes)


def kill(process):
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL


def assert_whole(now):
    bundles, keys = now.bundles(), ["run_id", "driver_id", "product_id", "score"]
    assert dict(bundles.select("category", "run_id").unique().rows()) == now.publish.live
    assert bundles.select("category", "run_id").n_unique() == len(now.publish.live)
    assert bundles.join(now.warehouse.read(RESERVES), keys, "anti").is_empty()


def test_a_build_killed_in_each_stage_leaves_the_table_whole_and_runs_again(gotogether, shop, live):
    before = live(shop.warehouse).bundles()
    build = ["build", *shop.flags(), "--run-id=night", "--set=method=seal"]
    for table in ("graphs", None, "reserves", "bundles"):
        files = set(shop.warehouse.glob(f"{table}/*/part-*.parquet"))
        process = start(*build)
        if table:  # with data files on disk, and no commit yet
            while (
                set(shop.warehouse.glob(f"{table}/*/part-*.parquet")) == files
                and process.poll() is None
            ):
                time.sleep(0.005)
        else:
            assert "train\n" in iter(process.stdout.readline, "")
        kill(process)
        now = live(shop.warehouse)
        assert_whole(now)
        if now.publish.number == 1 or table != "bundles":  # the last kill races with the commit
            assert_frame_equal(now.bundles(), before)

    assert gotogether(*build).code == 0
    after = live(shop.warehouse)
    assert set(after.publish.live.values()) == {"night"}
    assert (
        not after.warehouse.read(RESERVES)
        .select("run_id", "driver_id", "product_id")
        .is_duplicated()
        .any()
    )
    assert_whole(after)


@pytest.mark.spark
def test_builds_at_the_same_time_all_land_in_a_new_warehouse(new_shop, live, tmp_path):
    shop = new_shop(tmp_path)
    build = ["build", *shop.flags(), "--set=method=co_cart", "--set=graphs.similar_items=0"]
    processes = [
        start(*build, f"--category={category}") for category in ("kitchen", "home", "kitchen")
    ]
    for process in processes:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    assert set(live(shop.warehouse).publish.live) == {"kitchen", "home"}
    assert_whole(live(shop.warehouse))


def test_an_unreachable_tracking_server_stops_a_build_but_not_a_block(
    gotogether, shop, live, monkeypatch
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}"
        )
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        result = gotogether("build", "--warehouse", shop.warehouse)
        assert result.code == 5
        assert "Cannot use the MLflow store" in result.err
        assert "secret" not in result.err
        assert live(shop.warehouse).publish.number == 1
        product = live(shop.warehouse).bundles()["product_id"][0]
        assert gotogether("block", product, "--warehouse", shop.warehouse).code == 0


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_named_and_loses_nothing(gotogether, shop, live, small_disk):
    warehouse = copytree(shop.warehouse, small_disk / "warehouse")
    before, space = live(warehouse).bundles(), os.statvfs(small_disk)
    build = ["build", "--warehouse", warehouse, "--run-id=night"]
    (filler := small_disk / "filler").write_bytes(bytes(space.f_bavail * space.f_frsize - 200_000))
    result = gotogether(*build)
    assert result.code == 5
    assert "disk is full" in result.err
    assert_frame_equal(live(warehouse).bundles(), before)

    filler.unlink()
    assert gotogether(*build).code == 0
    assert_whole(live(warehouse))
