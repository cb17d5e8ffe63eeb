import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.spark
def test_the_installed_spark_loads_its_classes_from_the_archive(tmp_path):
    logging = {"JDK_JAVA_OPTIONS": f"-Xlog:class+load:file={tmp_path}/%p.log"}
    submit = Path(sys.executable).with_name("spark-submit")
    environment = os.environ | {"PATH": f"{submit.parent}:{os.environ['PATH']}"} | logging
    said = subprocess.run([submit, "--version"], env=environment, capture_output=True, text=True)
    loaded = "".join(log.read_text() for log in tmp_path.iterdir())
    assert "org.apache.spark.deploy.SparkSubmit source: shared objects file" in loaded
    assert "[cds" not in said.stdout + said.stderr
