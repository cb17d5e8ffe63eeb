"""The built wheel, in an environment of its own outside the checkout: alone, and on a cluster."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

from pipelines.publishing.live import Live
from pipelines.spark.launch import jars
from pipelines.warehouse.store import Warehouse

ROOT, UV = Path(__file__).parents[2], Path(sys.executable).parent / "uv"


def bundles(warehouse):
    return Live(Warehouse(str(warehouse))).bundles().drop("run_id")


@pytest.fixture(scope="module")
def installed(sh, java_21, tmp_path_factory):
    """A folder with the environment, and the kitchen's bundles built by it in local mode:
    on Java 21, with a user's own heap and garbage collector."""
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
    (home / "spark-defaults.conf").write_text("spark.driver.memory 1g\n")
    own = {"JAVA_HOME": java_21, "SPARK_CONF_DIR": home, "JDK_JAVA_OPTIONS": "-XX:+UseG1GC"}
    build = home / "venv/bin/gotogether", "build", "--category", "kitchen"
    said = sh(*build, cwd=home, env=os.environ | own)
    assert not [noise for noise in ("WARNING", "Warning", "leaked") if noise in said], said
    return home


def test_the_gates_load_in_a_one_line_program(installed, sh):
    program = "import pipelines.stages.publish; print('loaded')"
    assert sh(installed / "venv/bin/python", "-c", program, cwd=installed).strip() == "loaded"


def test_the_wheel_builds_with_no_further_step_and_has_its_files(sh, installed):
    command = installed / "venv/bin/gotogether"
    assert "Dough Hook" in sh(command, "show", "stand", "mixer", cwd=installed)
    sh(command, "report", "--out", "report.html", cwd=installed)
    assert 'pip install "gotogether[complete-journey]"' in sh(
        command, "check", "--config", "complete_journey", cwd=installed, code=3
    )


def test_a_cluster_that_loses_a_worker_gives_the_same_bundles(
    installed, start_cluster, background, wait_for, tmp_path
):
    cluster = start_cluster(installed / "venv", workers=2)
    pyspark, warehouse = Path(cluster.environment["SPARK_HOME"]), tmp_path / "warehouse"
    build = background(
        pyspark / "bin/spark-submit",
        f"--master={cluster.url}",
        f"--properties-file={pyspark.parent}/pipelines/conf/spark-defaults.conf",
        f"--jars={','.join(map(str, jars()))}",
        *(f"--conf={key}={value}" for key, value in cluster.settings.items()),
        ROOT / "jobs/build_bundles.py",
        "--category=kitchen",
        f"--warehouse={warehouse}",
        env=os.environ | cluster.environment,
        cwd=tmp_path,
    )
    # From the input gate on, the executors hold the events.
    wait_for(lambda: list(warehouse.glob("runs/*/input_gate.txt")) or build.poll() is not None)
    cluster.kill_a_worker()
    assert build.wait(1500) == 0, max(tmp_path.glob("background-*.log")).read_text()[-6000:]
    assert len({x["Task Info"]["Executor ID"] for x in cluster.events("TaskEnd")}) >= 2
    assert cluster.events("ExecutorRemoved")
    assert_frame_equal(bundles(warehouse), bundles(installed / "warehouse"), check_exact=True)
