"""Prometheus metrics. Their labels are routes and statuses, never ids."""

import time
from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipelines.site.server.newest import Newest

_BUCKETS = (0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.1, 1)


def registry_for(newest: Newest) -> CollectorRegistry:
    def published() -> float:
        return at.timestamp() if (at := newest.reader.publish.time) else 0

    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for name, meaning, read in (
        ("publish", "The publish being served.", lambda: newest.reader.publish.number or 0),
        ("publish_timestamp_seconds", "When it was made.", published),
        ("stale", "1 while a newer publish cannot be read.", lambda: bool(newest.problem)),
    ):
        Gauge(f"gotogether_{name}", meaning, registry=registry).set_function(read)
    return registry


class Timing:
    """Middleware that counts and times requests."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        seconds = Histogram(
            "gotogether_request_seconds",
            "The time to answer a request.",
            ["route", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._app, self._series = app, cache(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            route = getattr(scope.get("route"), "name", "other")
            self._series(route, status).observe(time.perf_counter() - started)
