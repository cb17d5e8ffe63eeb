"""The Spark session: the one that `spark-submit` began, or a local one."""

import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor

from pyspark import SparkConf
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from pipelines.process import ONLY_READS
from pipelines.spark.gateway import connect
from pipelines.spark.launch import defaults_file, launch_settings, read_properties, require_java

# Spark runs one Python worker per core, so each keeps to one thread.
_ONE_THREAD = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS")
_WORKER_ENVIRONMENT = dict.fromkeys(_ONE_THREAD, "1") | {
    # The kernels scatter over fresh arrays, a third faster on huge pages.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
_JAVA_OPTIONS = "spark.driver.extraJavaOptions"
_QUICK_COMPILER = " -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"


def spark_session(brief: bool = False, only_reads: bool = False) -> SparkSession:
    """Get the running session, or start one. The user's own Spark settings win over ours.

    A `brief` job has too few rows to repay the JVM's optimising compiler, so it goes without.
    """
    if _is_running():
        return _configured(SparkSession.builder.getOrCreate())
    conf = _started_jvm(brief).setAppName("gotogether")
    # Recording the Python call site of every column costs several calls to the JVM each.
    conf.setIfMissing("spark.python.sql.dataFrameDebugging.enabled", "false")
    conf.setIfMissing("spark.python.daemon.module", "pipelines.spark.daemon")
    if str(conf.get("spark.master", "local")).startswith("local"):
        conf.setIfMissing("spark.driver.host", "127.0.0.1")
    for variable, value in (_WORKER_ENVIRONMENT | {ONLY_READS: "1" * only_reads}).items():
        conf.setIfMissing(f"spark.executorEnv.{variable}", value)
    return _configured(SparkSession.builder.config(conf=conf).getOrCreate())


def report_to_yarn() -> None:
    """YARN's cluster mode fails a job that starts no SparkContext, even one that needs none."""
    conf = _started_jvm(brief=False)
    if (conf.get("spark.master"), conf.get("spark.submit.deployMode")) == ("yarn", "cluster"):
        spark_session()


def _started_jvm(brief: bool) -> SparkConf:
    """The settings of the JVM, which is ours to start unless `spark-submit` has."""
    settings: dict[str, str] = {}
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings = launch_settings() | read_properties(defaults_file())
        settings[_JAVA_OPTIONS] += _QUICK_COMPILER if brief else ""
    connect(settings)
    return SparkConf().setAll(list(settings.items()))


def _is_running() -> bool:
    try:
        SparkSession.active()
    except PySparkRuntimeError:
        return False
    return True


def _configured(spark: SparkSession) -> SparkSession:
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    # Any lower limit has Spark measure a batch after every row, which is slow.
    spark.conf.set("spark.sql.execution.arrow.maxBytesPerBatch", 2**31 - 1)
    if not spark.sparkContext.getConf().contains("spark.sql.shuffle.partitions"):
        spark.conf.set("spark.sql.shuffle.partitions", 4 * spark.sparkContext.defaultParallelism)
    return spark


def start_spark(brief: bool, with_workers: bool, only_reads: bool = False) -> Future[SparkSession]:
    """Let the JVM boot while Python imports its libraries: each takes seconds."""
    require_java()
    background = ThreadPoolExecutor(1)
    starting = background.submit(spark_session, brief, only_reads)
    if with_workers:
        background.submit(_start_python_workers, starting)
    return starting


def _start_python_workers(spark: Future[SparkSession]) -> None:
    """Start the daemon, whose imports take seconds, while the driver is busy on its own."""
    spark.result().range(1, numPartitions=1).mapInArrow(lambda rows: rows, "id long").collect()
