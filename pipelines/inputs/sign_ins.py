"""A customer who signs in halfway through a cart owns all of it."""

import numpy as np
import polars as pl

from pipelines.inputs.event_arrays import Events
from pipelines.inputs.event_blocks import BLOCKS, EventBlocks, pack
from pipelines.spark.arrow import Batches


def join_sign_ins(blocks: EventBlocks) -> EventBlocks:
    """Give a cart's anonymous events to its customer. This costs a shuffle."""
    by_cart = blocks._replace(frame=blocks.each(_by_cart, BLOCKS))
    return blocks._replace(frame=by_cart.by_bucket(_join, BLOCKS, blocks.tasks()))


def _by_cart(events: Events) -> Batches:
    cart, customer = events.headers["cart"], events.headers["customer"]
    yield pack(events, np.where(cart == 0, customer, cart))


def _join(events: Events) -> Batches:
    """An anonymous event's customer is its cart. If several signed in, the highest hash wins."""
    headers, customer = events.headers, pl.col("customer")
    anonymous = customer == pl.col("cart")
    signed_in = pl.when(~anonymous).then(customer).max().over("cart")
    headers["customer"] = (
        pl.DataFrame({name: headers[name].copy() for name in ("customer", "cart")})
        .select(pl.coalesce(pl.when(anonymous).then(signed_in), customer))
        .to_series()
    )
    yield pack(events, headers["customer"])
