"""A reader that follows a warehouse or an export."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from polars.exceptions import PanicException

from pipelines.site.reader import Reader

log = logging.getLogger("uvicorn.error")

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 2


class Newest:
    """`reader` is replaced in one step, once the next has loaded, so no request waits or fails.

    `stamp` is cheap, and changes whenever `load` would give something else.
    """

    def __init__(self, load: Callable[[], Reader], stamp: Callable[[], object]) -> None:
        self._load, self._stamp = load, stamp
        self._loaded, self.reader = stamp(), load()
        self.problem: str | None = None
        """Why the newest publish is not the one being served."""

    @contextmanager
    def following(self) -> Iterator[None]:
        done = Event()
        thread = Thread(target=self._follow, args=(done,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _follow(self, done: Event) -> None:
        while not done.wait(_RETRY_SECONDS if self.problem else _POLL_SECONDS):
            try:
                self._refresh()
                self.problem = None
            except (
                Exception,
                PanicException,
            ) as failure:  # whatever it is, the old one still works
                problem = str(failure).strip().partition("\n")[0] or type(failure).__name__
                if problem != self.problem:
                    log.warning("Cannot read the new bundles, so the old ones stay: %s", problem)
                self.problem = problem

    def _refresh(self) -> None:
        # The stamp is taken first, so that a change during the load is seen next time.
        if (stamp := self._stamp()) != self._loaded:
            started = time.perf_counter()
            self.reader, self._loaded = self._load(), stamp
            number, seconds = self.reader.publish.number, time.perf_counter() - started
            log.info("Serving publish %s, loaded in %.1f s", number or "(unnumbered)", seconds)
