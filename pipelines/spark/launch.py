"""What the JVM must be told before it starts: jars, heap, extensions and logging.

Run as a module, it installs those settings in pyspark's own `conf/`, for a bare `spark-submit`,
with an archive of classes that speeds up every start.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from pyspark.find_spark_home import _find_spark_home

from pipelines.errors import GotogetherError, PipelineError
from pipelines.progress import log
from pipelines.spark.class_archive import with_class_archive

PACKAGES = (
    "io.delta:delta-spark_4.3_2.13:4.5.0",
    "io.graphframes:graphframes-spark4_2.13:0.12.3",
)
# Delta also depends on Hadoop, Parquet and Jackson, of which Spark has its own copies.
_NEEDED_GROUPS = ("io.delta", "io.graphframes", "io.unitycatalog")
JVM_NOISE = "WARNING: Using incubator modules", "WARNING: package sun.security.action not in"
"""Spark's launcher always passes the options that cause these, and Java has no flag for quiet."""
_CONF = Path(str(files("pipelines.conf")))


def launch_settings() -> dict[str, str]:
    """The settings of a JVM that runs gotogether. Downloads the jars the first time."""
    require_java()
    settings = read_properties(_CONF / "spark-defaults.conf")
    logging = f" -Dlog4j2.configurationFile={(_CONF / 'log4j2.properties').as_uri()}"
    settings["spark.driver.extraJavaOptions"] += logging
    class_path = os.pathsep.join(map(str, jars()))
    return settings | {
        "spark.driver.extraClassPath": class_path,
        "spark.executor.extraClassPath": class_path,
    }


def require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        where = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise PipelineError(
            f"Spark needs Java 25, and there is no java {where}.\n"
            "Install it (such as Temurin 25, or brew install openjdk@25), "
            "or point JAVA_HOME at it."
        )


def jars() -> list[Path]:
    """The Delta and GraphFrames jars, which Spark's resolver fetches once into the user's cache."""
    name = "+".join(package.split(":", 1)[1].replace(":", "-") for package in PACKAGES)
    folder = user_cache_path("gotogether", ensure_exists=True) / name
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            _download(folder)
    return sorted(folder.glob("*.jar"))


def _download(folder: Path) -> None:
    log.info("Downloading the Delta and GraphFrames jars (once)")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        script, needed = Path(scratch, "nothing.py"), Path(scratch, "needed")
        script.touch()
        submit = Path(_find_spark_home(), "bin", "spark-submit")
        options = ["--packages", ",".join(PACKAGES), "--conf", f"spark.jars.ivy={scratch}"]
        done = subprocess.run(
            [submit, *options, script],
            capture_output=True,
            text=True,
            env=os.environ | {"PYSPARK_PYTHON": sys.executable},
        )
        if done.returncode:
            raise PipelineError(
                f"Could not download {' and '.join(PACKAGES)}. Behind a mirror, set "
                f"spark.jars.ivySettings in spark-defaults.conf.\n{done.stderr[-800:]}"
            )
        needed.mkdir()
        for jar in Path(scratch, "jars").iterdir():
            if jar.name.startswith(_NEEDED_GROUPS):
                jar.rename(needed / jar.name)
        needed.rename(folder)


def defaults_file() -> Path:
    """The spark-defaults.conf that `spark-submit` reads."""
    folder = os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf")
    return Path(folder, "spark-defaults.conf")


def read_properties(path: Path) -> dict[str, str]:
    text = re.sub(r"\\\n[ \t]*", "", path.read_text()) if path.exists() else ""
    return dict(re.findall(r"^\s*(spark\.[^\s=]+)[ \t=]+(.*?)\s*$", text, re.MULTILINE))


def install() -> None:
    """Write the launch settings into this environment's pyspark. None of them ties it to
    local mode: the master, the driver's host and PYSPARK_PYTHON stay the caller's to choose."""
    import pyspark

    target = Path(pyspark.__file__).parent / "conf" / "spark-defaults.conf"
    target.parent.mkdir(exist_ok=True)
    settings = with_class_archive(launch_settings(), target.parent.parent)
    target.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    python = f'[ -n "$PYSPARK_PYTHON" ] || export PYSPARK_PYTHON={shlex.quote(sys.executable)}\n'
    keep = shlex.join(["grep", "--line-buffered", "-av", *(f"-e^{x}" for x in JVM_NOISE)])
    quiet = f"[[ $0 != */spark-class ]] || exec 2> >({keep} >&2)\n"
    target.with_name("spark-env.sh").write_text(python + quiet)


if __name__ == "__main__":
    try:
        install()
    except GotogetherError as error:
        sys.exit(str(error))
