"""What every stage works with, and how it reports progress."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from pyspark.sql import SparkSession

from pipelines.config import Layer
from pipelines.errors import GotogetherError
from pipelines.progress import log, say
from pipelines.spark.session import spark_session, start_spark
from pipelines.warehouse.store import Warehouse

if TYPE_CHECKING:
    from pipelines.warehouse.tracking import Tracker


@dataclass(frozen=True)
class Request:
    """What the user asked for. `given` holds their settings, without the defaults."""

    run_id: str
    given: Layer
    categories: list[str]
    as_of: date | None = None
    force: bool = False
    hold_out: bool = False
    """Keep the latest carts from the run, and train a model, so that it can be evaluated."""


class Context:
    """A warehouse, with Spark and MLflow, which start when they are first needed."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._starting: Future | None = None

    def start_spark(self, brief: bool, with_workers: bool, only_reads: bool = False) -> None:
        self._starting = start_spark(brief, with_workers, only_reads)

    @cached_property
    def spark(self) -> SparkSession:
        if self._starting:
            self._starting.result()
        return spark_session()

    @cached_property
    def tracker(self) -> Tracker:
        from pipelines.warehouse.tracking import Tracker

        return Tracker(self.warehouse)

    @contextmanager
    def stage(self, name: str, tracking_id: str) -> Iterator[dict[str, float]]:
        """Time a stage, and log it with the figures that it puts in the yielded dict."""
        started = time.perf_counter()
        figures: dict[str, float] = {}
        log.info(name)
        try:
            yield figures
        except BaseException:
            with suppress(GotogetherError):  # the first error is the one to report
                self.tracker.finish(tracking_id, succeeded=False)
            raise
        seconds = time.perf_counter() - started
        self.tracker.log(tracking_id, figures | {f"seconds.{name}": seconds})
        say(f"done in {seconds:.1f} s")
