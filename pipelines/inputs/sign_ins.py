"""A guest who signs in halfway through a cart owns all of it."""

import numpy as np
import polars as pl

from pipelines.inputs.moments import Events
from pipelines.inputs.packs import PACKS, Packs, pack
from pipelines.spark.frames import Batches


def join_sign_ins(packs: Packs) -> Packs:
    """Give a cart's anonymous events to its customer. This costs a shuffle."""
    by_cart = packs._replace(frame=packs.each(_by_cart, PACKS))
    return packs._replace(frame=by_cart.by_bucket(_join, PACKS, packs.tasks()))


def _by_cart(events: Events) -> Batches:
    cart, customer = events.moments["cart"], events.moments["customer"]
    yield pack(events, np.where(cart == 0, customer, cart))


def _join(events: Events) -> Batches:
    """An anonymous event's customer is its cart. If several signed in, the highest hash wins."""
    moments, customer = events.moments, pl.col("customer")
    anonymous = customer == pl.col("cart")
    signed_in = pl.when(~anonymous).then(customer).max().over("cart")
    moments["customer"] = (
        pl.DataFrame({name: moments[name].copy() for name in ("customer", "cart")})
        .select(pl.coalesce(pl.when(anonymous).then(signed_in), customer))
        .to_series()
    )
    yield pack(events, moments["customer"])
