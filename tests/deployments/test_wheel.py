"""The built wheel, in an environment of its own outside the checkout: alone, and on a cluster."""

import json
import os
import shutil
import sys
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest
from polars.testing import assert_frame_equal

from pipelines.publishing.live import Live
from pipelines.spark.launch import jars
from pipelines.warehouse.store import Warehouse

ROOT, UV = Path(__file__).parents[2], Path(sys.executable).parent / "uv"


def bundles(warehouse):
    return Live(Warehouse(str(warehouse))).bundles().drop("run_id")


@pytest.fixture(scope="module")
def installed(sh, tmp_path_factory):
    """A folder with the environment, and the kitchen's bundles built by it in local mode."""
    home = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(
        ROOT,
        home / "source",
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info"),
    )
    sh(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", home, source)
    shutil.rmtree(source)
    sh(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    sh(
        UV,
        "pip",
        "install",
        "--compile-bytecode",
        "--python",
        home / "venv",
        "-c",
        ROOT / "requirements.lock",
        *home.glob("*.whl"),
    )
    sh(home / "venv/bin/gotogether", "build", "--category", "kitchen", cwd=home)
    return home


def test_the_wheel_builds_with_no_further_step_and_has_its_files(sh, installed):
    command = installed / "venv/bin/gotogether"
    assert "Dough Hook" in sh(command, "show", "stand", "mixer", cwd=installed)
    sh(command, "report", "--out", "report.html", cwd=installed)
    assert 'pip install "gotogether[complete-journey]"' in sh(
        command, "check", "--config", "complete_journey", cwd=installed, code=3
    )


def test_a_cluster_that_loses_a_worker_gives_the_same_bundles(
    installed, background, free_port, wait_for, tmp_path
):
    [pyspark] = installed.glob("venv/lib/*/site-packages/pyspark")
    python, port, ui = installed / "venv/bin/python", free_port(), free_port()
    url, events = f"spark://127.0.0.1:{port}", tmp_path / "events"
    environment = os.environ | {
        "SPARK_HOME": str(pyspark),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": str(python),
    }
    environment["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"

    def daemon(name, *arguments):
        return background(
            pyspark / "bin/spark-class",
            f"org.apache.spark.deploy.{name}",
            "--host",
            "127.0.0.1",
            *arguments,
            env=environment,
        )

    daemon("master.Master", "--port", port, "--webui-port", ui)
    workers = [
        daemon(
            "worker.Worker",
            "-c",
            1,
            "-m",
            "2g",
            "-d",
            tmp_path / f"worker{i}",
            "--webui-port",
            0,
            url,
        )
        for i in range(2)
    ]
    wait_for(lambda: json.load(urlopen(f"http://127.0.0.1:{ui}/json/"))["aliveworkers"] == 2)

    events.mkdir()
    settings = {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": events,
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.locality.wait": 0,
    }
    submit = [
        pyspark / "bin/spark-submit",
        "--master",
        url,
        "--properties-file",
        pyspark.parent / "pipelines/conf/spark-defaults.conf",
    ]
    submit += [
        "--jars",
        ",".join(map(str, jars())),
        *(f"--conf={key}={value}" for key, value in settings.items()),
    ]

    def build(name):
        job = ROOT / "jobs/build_bundles.py"
        return background(
            *submit,
            job,
            "--category=kitchen",
            f"--warehouse={tmp_path / name}",
            env=environment,
            cwd=tmp_path,
        )

    assert build("calm").wait(900) == 0
    assert_frame_equal(
        bundles(tmp_path / "calm"), bundles(installed / "warehouse"), check_exact=True
    )
    assert len(scoring_executors(*events.iterdir())) == 2

    stormy = build("stormy")
    wait_for(
        lambda: list(tmp_path.glob("stormy/runs/*/input_gate.txt")), 600
    )  # it holds events now
    victim = psutil.Process(workers[0].pid)
    for process in [victim, *victim.children(recursive=True)]:
        process.kill()
    assert stormy.wait(900) == 0
    assert_frame_equal(
        bundles(tmp_path / "stormy"), bundles(installed / "warehouse"), check_exact=True
    )


def scoring_executors(log):
    """The executors of a build's last Spark stage, which scores."""
    events = [json.loads(line) for line in log.read_text().splitlines()]
    tasks = [x for x in events if x["Event"] == "SparkListenerTaskEnd"]
    return {x["Task Info"]["Executor ID"] for x in tasks if x["Stage ID"] == tasks[-1]["Stage ID"]}
