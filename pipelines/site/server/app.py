"""The routes. Lookups are too short to be worth a thread, so they run in the event loop."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from pydantic_core import to_json

from pipelines.errors import UsageError
from pipelines.site.server.messages import (
    MAX_BODY_BYTES,
    Answer,
    BundleQuestion,
    CartQuestion,
    Health,
    answer,
)
from pipelines.site.server.metrics import Timing, registry_for
from pipelines.site.server.newest import Newest

_PLAIN = BundleQuestion()
# Routes parse their own input: FastAPI's parameters would cost more than the lookup does.
_BUNDLE_INPUT = {
    "parameters": [
        {"name": "driver_id", "in": "path", "required": True, "schema": {"type": "string"}},
        *(
            {"name": name, "in": "query", "description": schema["description"], "schema": schema}
            for name, schema in BundleQuestion.model_json_schema()["properties"].items()
        ),
    ]
}
_CART_INPUT = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": CartQuestion.model_json_schema()}},
    }
}


def create_app(newest: Newest) -> FastAPI:
    app = FastAPIOffline(
        title="gotogether",
        version=version("gotogether"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call swagger.io
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={ValidationError: _invalid, UsageError: _refused},
    )
    registry, pages = registry_for(newest), len(app.routes)
    app.add_middleware(Timing, registry)

    @app.get("/v1/bundles/{driver_id:path}", response_model=Answer, openapi_extra=_BUNDLE_INPUT)
    async def bundle(request: Request) -> Response:
        """A product's bundle. An unknown driver gets an empty list."""
        reader, asked = newest.reader, _PLAIN
        if request.scope["query_string"]:
            query = request.query_params
            asked = BundleQuestion.model_validate({**query, "exclude": query.getlist("exclude")})
        driver, exclude = request.path_params["driver_id"], {*asked.exclude}
        offers = reader.bundle(driver, exclude, asked.budget, customer_id=asked.customer_id)
        return _json(answer(reader, offers))

    @app.post("/v1/complete", response_model=Answer, openapi_extra=_CART_INPUT)
    async def complete(request: Request) -> Response:
        """What to offer a cart."""
        asked, reader = CartQuestion.model_validate_json(await request.body()), newest.reader
        history = asked.history or ()
        offers = reader.complete(
            asked.cart, {*asked.exclude}, asked.size, history=history, customer_id=asked.customer_id
        )
        return _json(answer(reader, offers))

    @app.get("/healthz")
    async def health() -> Health:
        """200 while there are bundles to serve, even stale ones."""
        problem, publish = newest.problem, newest.reader.publish
        return {"status": "stale" if problem else "ok", "problem": problem, "publish": publish}

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    app.routes[:] = app.routes[pages:] + app.routes[:pages]  # they are tried in order
    return app


def _json(content: Mapping[str, Any], status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")


async def _invalid(_: Request, error: ValidationError) -> Response:
    """Says where and what, and repeats none of the values, which may be a customer's history."""
    first = error.errors(include_input=False)[0]
    place = ".".join(map(str, first["loc"])) or "body"
    return _json({"detail": f"{place}: {first['msg']}. /docs describes the request."}, 422)


async def _refused(_: Request, error: UsageError) -> Response:
    return _json({"detail": str(error)}, 422)
