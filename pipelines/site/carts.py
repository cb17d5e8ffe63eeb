"""What to offer a cart: the cart model's forecast, added to the reserves of its products."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipelines.bundles.substitutes import Substitutes, fill_slots
from pipelines.completion.model import CartModel
from pipelines.completion.questions import Question
from pipelines.site.offers import Offers
from pipelines.site.permissions import Permissions
from pipelines.site.snapshot import Snapshot

_FIRST_LOOK = 24
_RESERVE_WEIGHT = 0.3
"""Of the reserves' summed scores beside the cart model's, which has seen much of what they have."""


class Ranked(NamedTuple):
    """Products, best first."""

    product: np.ndarray
    score: np.ndarray
    offer: np.ndarray
    """The strongest offer of it by a product in the cart, as a place in `Offers`, or -1."""

    def where(self, index: np.ndarray | slice) -> Ranked:
        return Ranked(*(column[index] for column in self))


class Completer:
    def __init__(self, snapshot: Snapshot, offers: Offers, substitutes: Substitutes) -> None:
        self._offers, self._substitutes = offers, substitutes
        self.model = CartModel.load(snapshot.cart_model, snapshot.products["product_id"])
        if self.model:  # without one, every offer is a reserve, and was judged at the publish
            self._permissions = Permissions(snapshot.products, snapshot.terms)

    def complete(
        self,
        question: Question,
        is_anonymous: bool,
        is_wanted: Callable[[np.ndarray], np.ndarray],
        size: int,
    ) -> Ranked:
        ranked, count = self._ranked(question, is_anonymous), _FIRST_LOOK
        ranked = ranked.where(is_wanted(ranked.product))
        while True:  # the first few nearly always fill the slots
            chosen = self._fill(question.cart, ranked.where(slice(count)), size)
            if len(chosen.product) >= size or count >= len(ranked.product):
                return chosen
            count *= 4

    def _ranked(self, question: Question, is_anonymous: bool) -> Ranked:
        own = self._offers.pooled(question.cart)
        ranked, lead = Ranked(own.product, own.total, own.strongest), own.lead
        if self.model and (len(question.cart) or len(question.history.sizes)):
            product, score, anyway = self.model.forecast(question, also=own.product)
            score -= is_anonymous * anyway  # or every stranger would be offered bananas
            at = product.searchsorted(own.product)
            offer, lead = np.full(len(product), -1), np.zeros(len(product))
            offer[at], lead[at] = own.strongest, own.lead
            score[at] += _RESERVE_WEIGHT * own.total
            keep = ((score > 0) & self._permissions.on_offer[product]) | (offer >= 0)
            ranked, lead = Ranked(product, score, offer).where(keep), lead[keep]
        return ranked.where(np.argsort(-np.where(lead > 0, lead, ranked.score), kind="stable"))

    def _fill(self, cart: np.ndarray, ranked: Ranked, size: int) -> Ranked:
        product, _, offer = ranked
        is_reserve, is_pin, driver = offer >= 0, np.zeros(len(offer), bool), np.full(len(offer), -1)
        is_pin[is_reserve] = self._offers.is_pin[offer[is_reserve]]
        driver[is_reserve] = self._offers.driver[offer[is_reserve]]
        by_type = ~is_pin[:, None] | (driver[:, None] != cart)
        is_open = self._substitutes.test(product[:, None], cart, by_type).sum(axis=1) == 0
        if (unjudged := is_open & ~is_reserve).any():
            is_open[unjudged] = self._permissions.allows(cart, product[unjudged])
        rows = np.flatnonzero(is_open)
        ranks, _ = fill_slots(
            np.zeros_like(product), product, is_pin, rows, self._substitutes, size
        )
        return ranked.where(ranks > 0)
