"""Connecting to Spark's JVM, without the warnings that it prints at every start.

pyspark has no public way to start the JVM before the context, so this rests on its exact pin.
"""

import os
from contextlib import suppress
from threading import Thread
from typing import IO

from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway

from pipelines.spark.launch import JVM_NOISE


def connect(settings: dict[str, str]) -> None:
    """To the JVM of `spark-submit`, or else to a new one with these settings."""
    with SparkContext._lock:
        if SparkContext._gateway:
            return
        conf, (reader, writer) = SparkConf().setAll(list(settings.items())), os.pipe()
        Thread(target=_relay, args=[os.fdopen(reader, "rb")], daemon=True).start()
        try:
            gateway = launch_gateway(conf, {"stderr": writer})
        finally:
            os.close(writer)
        SparkContext._ensure_initialized(gateway=gateway)


def _relay(errors: IO[bytes]) -> None:
    with errors:
        for line in errors:
            if not line.decode(errors="replace").startswith(JVM_NOISE):
                with suppress(OSError):  # the JVM must never wait on a full pipe
                    os.write(2, line)
