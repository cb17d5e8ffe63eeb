import contextlib
import io
import os
import shutil
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from pipelines.cli import main

os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("GOTOGETHER_TRACEBACK", None)
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


pytest_plugins = ["tests.small_shops"]


def pytest_collection_modifyitems(items):
    for item in items:
        if {"spark", "gotogether"} & set(item.fixturenames):
            item.add_marker("spark")


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def spark():
    from pipelines.spark.session import spark_session

    return spark_session()


@pytest.fixture(scope="session")
def gotogether():
    """Run the command in this process, and so in the shared Spark session."""

    def run(*args):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main([str(arg) for arg in args])
        return Result(code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def built(gotogether, tmp_path_factory):
    """The whole sample store, published once as run `first`. Tests only read it."""
    path = tmp_path_factory.mktemp("built") / "warehouse"
    result = gotogether("build", "--warehouse", path, "--run-id", "first")
    assert result.code == 0, result.err
    return path


@pytest.fixture
def warehouse(built, tmp_path):
    """A copy of `built` that a test may change."""
    return shutil.copytree(built, tmp_path / "warehouse")
