"""The route for a customer's own bundles. The id is in no answer, log or metric."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from pipelines.personal.table import Reason
from pipelines.site.guests import GuestBundle
from pipelines.site.reader import Publish, Reader
from pipelines.site.server.access import VARIABLE, Access
from pipelines.site.server.messages import MAX_EXCLUDED, MAX_SIZE
from pipelines.site.server.newest import Newest

_NOTHING = (
    "There are no bundles for guests. Run `gotogether personalize`, "
    "and beside --export, name their export with --guests."
)


class GuestQuestion(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    exclude: list[str] = Field(default=[], max_length=MAX_EXCLUDED)
    """Products not to offer, such as those out of stock."""
    size: int | None = Field(default=None, ge=0, le=MAX_SIZE)
    """How many bundles to offer. By default, as many as are kept for a customer."""


class Product(TypedDict):
    product_id: str
    title: str | None
    price: float | None


class Bundle(TypedDict):
    """`total` is the price of all its products, or null if one has no price."""

    bundle_id: str
    driver_id: str | None
    products: list[Product]
    total: float | None
    score: float
    reason: Reason
    because_id: str | None


class GuestAnswer(TypedDict):
    bundles: list[Bundle]
    publish: Publish


def guests_router(newest: Newest, access: Access) -> APIRouter:
    async def admit(request: Request) -> None:
        access.check(request)

    on_the_page = HTTPBearer(auto_error=False, description=f"The server's {VARIABLE}")
    router = APIRouter(dependencies=[Depends(on_the_page), Depends(admit)])

    @router.get("/v1/guests/{customer_id:path}/bundles")
    async def guest(
        customer_id: str, asked: Annotated[GuestQuestion, Query()], response: Response
    ) -> GuestAnswer:
        """A customer's bundles, best first. An unknown customer gets the store's best."""
        reader, guests = newest.reader, newest.guests
        if not guests:
            raise HTTPException(404, _NOTHING)
        response.headers["Cache-Control"] = "no-store"
        bundles = guests.bundles(customer_id, reader, {*asked.exclude}, asked.size)
        return {"bundles": [_described(x, reader) for x in bundles], "publish": reader.publish}

    return router


def _described(bundle: GuestBundle, reader: Reader) -> Bundle:
    facts = {id: reader.title_and_price(id) for id in bundle.product_ids}
    prices = [price for _, price in facts.values() if price is not None]
    return {
        "bundle_id": bundle.bundle_id,
        "driver_id": bundle.driver_id,
        "products": [
            {"product_id": id, "title": title, "price": price}
            for id, (title, price) in facts.items()
        ],
        "total": round(sum(prices), 6) if len(prices) == len(facts) else None,
        "score": bundle.score,
        "reason": Reason(bundle.reason),
        "because_id": bundle.because_id,
    }
