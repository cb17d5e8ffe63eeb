"""Printing the pipeline's log, with a sign of life while a long stage is silent."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from pipelines.progress import log


class _Printer(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.last_line: float | None = None

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), flush=True)
        self.last_line = time.monotonic()

    def mark_silences(self, seconds: float, done: Event) -> None:
        while not done.wait(seconds):
            if self.last_line and (silence := time.monotonic() - self.last_line) >= seconds:
                print(f"  still working ({silence:.0f} s)", file=sys.stderr, flush=True)


@contextmanager
def printing(silence_seconds: float = 20) -> Iterator[None]:
    printer, done, level = _Printer(), Event(), log.level
    log.addHandler(printer)
    log.setLevel(logging.INFO)
    Thread(target=printer.mark_silences, args=(silence_seconds, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        log.removeHandler(printer)
        log.setLevel(level)
