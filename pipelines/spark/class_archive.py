"""A class-data sharing archive of Spark, which spares each JVM the loading of 20,000 classes.

Java ignores an archive that another version of it made, or whose jars have changed.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.progress import log

_CLASS_PATH, _OPTIONS = "spark.driver.extraClassPath", "spark.driver.extraJavaOptions"
_TRIAL = """
from pipelines.cli import main

main(["sample", "--out=shop", "--set=sample.scale=0.2"])
raise SystemExit(main(["check", "--events=shop/events.parquet", "--catalog=shop/catalog.parquet"]))
"""


def with_class_archive(settings: dict[str, str], spark_home: Path) -> dict[str, str]:
    """Record the classes that reading a small shop loads, and return the settings that use them."""
    # Java refuses an archive whose class path has a folder with files, and Spark puts `conf/`
    # before its jars. So they go ahead of it, in Spark's order, and the trial has no such folder.
    jars = [*spark_home.glob("jars/slf4j-api-*.jar"), spark_home / "jars" / "*"]
    class_path = os.pathsep.join([settings[_CLASS_PATH], *map(str, jars)])
    archive = spark_home / "classes.jsa"
    log.info("Archiving Spark's classes, so that it starts sooner")
    with TemporaryDirectory(dir=spark_home) as scratch:
        Path(scratch, "trial.py").write_text(_TRIAL)
        trial = subprocess.run(
            [
                spark_home / "bin" / "spark-submit",
                "--master=local[2]",
                *(f"--conf={key}={value}" for key, value in settings.items()),
                f"--driver-class-path={class_path}",
                f"--driver-java-options={settings[_OPTIONS]} -XX:ArchiveClassesAtExit=made.jsa",
                "trial.py",
            ],
            cwd=scratch,
            env=os.environ
            | {"SPARK_CONF_DIR": f"{scratch}/none", "PYSPARK_PYTHON": sys.executable},
            capture_output=True,
            text=True,
        )
        if trial.returncode or not (made := Path(scratch, "made.jsa")).exists():
            log.warning(f"warning: Spark will start without an archive.\n{trial.stderr[-800:]}")
            return settings
        made.replace(archive)
    options = f'{settings[_OPTIONS]} -XX:SharedArchiveFile="{archive}" -Xlog:cds*=off'
    return settings | {_CLASS_PATH: class_path, _OPTIONS: options}
