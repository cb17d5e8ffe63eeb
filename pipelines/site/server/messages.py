"""What the server is asked and what it answers. The OpenAPI page is made from these."""

from typing import Annotated, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field

from pipelines.site.reader import GoTogethers, Publish, Reader

MAX_BODY_BYTES, MAX_ID = 2**20, 1_000
MAX_CART, MAX_HISTORY, MAX_EXCLUDED, MAX_SIZE = 500, 500, 20_000, 50

Cart = Annotated[list[str], Field(max_length=MAX_CART, fail_fast=True)]


class _Question(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    exclude: list[str] = Field(default=[], max_length=MAX_EXCLUDED, fail_fast=True)
    """Products not to offer, such as those out of stock."""
    customer_id: str | None = Field(default=None, max_length=MAX_ID)
    """Chooses the arm, while an experiment runs. It is never stored or logged."""


class BundleQuestion(_Question):
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """The most that the go-togethers may cost together."""


class CartQuestion(_Question):
    cart: Cart
    """Product ids, in the order that they were added."""
    history: list[Cart] | None = Field(default=None, max_length=MAX_HISTORY, fail_fast=True)
    """The customer's earlier carts, oldest first. They are never stored or logged."""
    size: int | None = Field(default=None, ge=0, le=MAX_SIZE)
    """How many to offer. By default, as many as a bundle has."""


class Offer(TypedDict):
    product_id: str
    title: str | None
    price: float | None
    score: float
    source: str
    driver_id: str | None


class Answer(TypedDict):
    """`total` is the price of the go-togethers, or null if one has no price.

    `experiment` and `arm` are null unless one is running and the question has a `customer_id`.
    """

    go_togethers: list[Offer]
    total: float | None
    publish: Publish
    experiment: str | None
    arm: str | None


class Health(TypedDict):
    """`stale` means that a newer publish cannot be read, for the reason in `problem`."""

    status: Literal["ok", "stale"]
    problem: str | None
    publish: Publish


def answer(reader: Reader, go_togethers: GoTogethers) -> Answer:
    offers: list[Offer] = []
    total: float | None = 0.0
    for id, score, source, driver_id in go_togethers:
        title, price = reader.title_and_price(id)
        total = None if total is None or price is None else round(total + price, 6)
        offers.append(
            {
                "product_id": id,
                "title": title,
                "price": price,
                "score": score,
                "source": source,
                "driver_id": driver_id,
            }
        )
    return {
        "go_togethers": offers,
        "total": total,
        "publish": reader.publish,
        "experiment": go_togethers.experiment,
        "arm": go_togethers.arm,
    }
