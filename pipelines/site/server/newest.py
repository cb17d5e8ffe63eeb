"""A reader, and the customers' bundles, that follow a warehouse or an export."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from polars.exceptions import PanicException

from pipelines.site.guests import Guests
from pipelines.site.reader import Reader

log = logging.getLogger("uvicorn.error")

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 2


class Followed[Loaded]:
    """`value` is replaced in one step, once the next has loaded, so no request waits or fails.

    `stamp` is cheap, and changes whenever `load` would give something else.
    """

    def __init__(self, load: Callable[[], Loaded], stamp: Callable[[], object]) -> None:
        self._load, self._stamp = load, stamp
        self._loaded, self.value = stamp(), load()
        self.problem: str | None = None

    @contextmanager
    def following(self, describe: Callable[[Loaded], str]) -> Iterator[None]:
        done = Event()
        thread = Thread(target=self._follow, args=(done, describe), daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _follow(self, done: Event, describe: Callable[[Loaded], str]) -> None:
        while not done.wait(_RETRY_SECONDS if self.problem else _POLL_SECONDS):
            try:
                self._refresh(describe)
                self.problem = None
            except (Exception, PanicException) as failure:  # the old one still works
                problem = str(failure).strip().partition("\n")[0] or type(failure).__name__
                if problem != self.problem:
                    log.warning("Cannot read the new bundles, so the old ones stay: %s", problem)
                self.problem = problem

    def _refresh(self, describe: Callable[[Loaded], str]) -> None:
        # The stamp is taken first, so that a change during the load is seen next time.
        if (stamp := self._stamp()) != self._loaded:
            started = time.perf_counter()
            self.value, self._loaded = self._load(), stamp
            seconds = time.perf_counter() - started
            log.info("Serving %s, loaded in %.1f s", describe(self.value), seconds)


class Newest:
    """Each has a thread of its own, so that a block never waits for a large table of customers."""

    def __init__(self, reader: Followed[Reader], guests: Followed[Guests]) -> None:
        self._reader, self._guests = reader, guests

    @property
    def reader(self) -> Reader:
        return self._reader.value

    @property
    def guests(self) -> Guests:
        return self._guests.value

    @property
    def problem(self) -> str | None:
        """Why the newest of either is not the one being served."""
        return self._reader.problem or self._guests.problem

    @contextmanager
    def following(self) -> Iterator[None]:
        with (
            self._reader.following(lambda x: f"publish {x.publish.number or '(unnumbered)'}"),
            self._guests.following(lambda _: "the guests' new bundles"),
        ):
            yield
