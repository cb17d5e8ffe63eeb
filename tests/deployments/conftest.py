"""Real servers for the tests, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import psutil
import pytest
import s3fs

TOOLS = Path(__file__).parents[2] / ".venv-tools"


@pytest.fixture(scope="session")
def sh():
    """Run a command to its end, and return what it printed."""

    def run(*command, code=0, **options):
        done = subprocess.run(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1500,
            **options,
        )
        assert done.returncode == code, done.stdout[-6000:]
        return done.stdout

    return run


@pytest.fixture
def background(tmp_path):
    """Start a server that is killed, with its children, after the test."""
    started = []

    def start(*command, **options):
        with (tmp_path / f"background-{len(started)}.log").open("w") as log:
            started.append(
                subprocess.Popen(
                    list(map(str, command)),
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **options,
                )
            )
        return started[-1]

    yield start
    for process in started:
        kill(process)


def kill(process):
    """With its children, of which Spark's Python daemon leaves the process group."""
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(True) if process.poll() is None else ():
            with suppress(psutil.Error):
                child.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture
def free_port():
    given = set()

    def find():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        return find() if port in given else given.add(port) or port

    return find


@pytest.fixture
def wait_for():
    """Call `probe` until it returns something true, and return that."""

    def wait(probe, seconds=600):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                if found := probe():
                    return found
            except OSError:
                pass
            time.sleep(0.1)
        pytest.fail(f"gave up after {seconds} s")

    return wait


@pytest.fixture(scope="session")
def java_21():
    return TOOLS / "lib/jvm"


@pytest.fixture
def s3(background, free_port, wait_for, tmp_path, monkeypatch):
    """SeaweedFS with the bucket `shop`. This process and its children get the AWS variables."""
    services = ("master", "volume", "filer", "s3")
    ports = {f"{name}.port{grpc}": free_port() for name in services for grpc in ("", ".grpc")}
    user = {
        "name": "test",
        "credentials": [{"accessKey": "key", "secretKey": "secret"}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder := tmp_path / "seaweedfs").mkdir()
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    flags = ports | {
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 100,
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
    }
    options = (f"-{name}={value}" for name, value in flags.items())
    background(TOOLS / "bin/weed", "server", "-s3", *options, cwd=folder)
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ALLOW_HTTP": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    store = s3fs.S3FileSystem(endpoint_url=endpoint, use_listings_cache=False)
    wait_for(lambda: socket.create_connection(("127.0.0.1", ports["s3.port"])).close() is None)
    wait_for(lambda: store.exists("shop") or store.mkdir("shop"))
    wait_for(lambda: store.pipe("shop/ready", b"yes") or store.exists("shop/ready"))
    return store


@pytest.fixture
def mlflow_server(background, free_port, wait_for, tmp_path, monkeypatch):
    """A tracking server that keeps the files itself, named in MLFLOW_TRACKING_URI."""
    (folder := tmp_path / "mlflow").mkdir()
    url = f"http://127.0.0.1:{(port := free_port())}"
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    flags = ["--host=127.0.0.1", f"--port={port}", "--workers=1"]
    flags += [f"--backend-store-uri=sqlite:///{folder}/mlflow.db"]
    background(sys.executable, "-m", "mlflow", "server", *flags, env=os.environ | quiet, cwd=folder)
    wait_for(lambda: urlopen(f"{url}/health").status == 200)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
    return url


class Cluster(NamedTuple):
    url: str
    workers: list[subprocess.Popen]
    environment: dict[str, str]
    """For a client. Its spark-defaults.conf is the cluster's own, and knows nothing of ours."""
    logs: Path
    settings: dict[str, str]
    """What that file holds."""

    def kill_a_worker(self):
        kill(self.workers[0])

    def events(self, kind):
        """The events of this kind, of every application."""
        lines = (line for log in self.logs.iterdir() for line in log.read_text().splitlines())
        return [x for x in map(json.loads, lines) if x["Event"] == f"SparkListener{kind}"]


@pytest.fixture
def start_cluster(background, free_port, wait_for, tmp_path):
    """A standalone cluster from the pyspark of a virtual environment, with two cores in all."""

    def start(venv, workers):
        [pyspark] = venv.glob("lib/*/site-packages/pyspark")
        (logs := tmp_path / "cluster/events").mkdir(parents=True)
        settings = {
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": logs,
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.cores.max": 2,
            "spark.locality.wait": 0,
            "spark.ui.enabled": "false",
            "spark.driver.maxResultSize": "8m",
        }
        (logs.parent / "spark-defaults.conf").write_text(
            "".join(f"{key} {value}\n" for key, value in settings.items())
        )
        environment = {
            "SPARK_HOME": str(pyspark),
            "SPARK_CONF_DIR": str(logs.parent),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
            "PYSPARK_PYTHON": str(venv / "bin/python"),
        }

        def daemon(name, *arguments):
            command = pyspark / "bin/spark-class", f"org.apache.spark.deploy.{name}"
            options = {"env": os.environ | environment, "cwd": logs.parent}
            return background(*command, "--host", "127.0.0.1", *arguments, **options)

        port, ui = free_port(), free_port()
        url, status = f"spark://127.0.0.1:{port}", f"http://127.0.0.1:{ui}/json/"
        daemon("master.Master", "--port", port, "--webui-port", ui)
        wait_for(lambda: urlopen(status))
        size = "-c", 2 // workers, "-m", "2g", "--webui-port", 0
        started = [
            daemon("worker.Worker", *size, "-d", logs.parent / f"worker{number}", url)
            for number in range(workers)
        ]
        wait_for(lambda: json.load(urlopen(status))["aliveworkers"] == workers)
        return Cluster(url, started, environment, logs, settings)

    return start
