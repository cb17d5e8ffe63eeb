"""A question's candidates, and their features. Training and lookups both come here."""

from typing import NamedTuple

import numpy as np

from pipelines.completion.habits import OF_HABITS, habits
from pipelines.completion.questions import Question
from pipelines.completion.statistics import OF_PRODUCTS, PairTable, Statistics

OF_CARTS = (
    *OF_PRODUCTS,
    *("is_counted", "cart_size", "type_next"),
    *("ease", "cart_ease", "cart_ease_with_latest", "cart_ease_gain"),
    *(f"{x}{y}" for x in ("excess", "lift", "type_lift", "taste") for y in ("", "_with_latest")),
)
OF_CUSTOMERS = (
    *("earlier_carts", "usual_size", "usual_cart"),
    *("own_type", "own_taste", "own_ease", "own_ease_gain"),
)
NAMES = (*OF_CARTS, *OF_CUSTOMERS, *OF_HABITS)

_LATEST_PRODUCTS, _FAVOURITES, _CANDIDATES = 30, 120, 120
_ORDER_DECAY, _TYPE_DECAY = 0.75, 0.95
_EXCESS_PRIOR, _LIFT_PRIOR, _TYPE_PRIOR = 800, 10, 20
_EASE, _EASE_GAIN, _OWN_EASE, _OWN_EASE_GAIN = 0.1, 100, 0.03, 30
"""Scales that bring the usual values of those features near 1."""


class Described(NamedTuple):
    products: np.ndarray
    """In ascending order."""
    features: np.ndarray
    """A row per product: NAMES, or only OF_CARTS without a history."""
    is_own: np.ndarray
    """Whether the customer has bought it."""
    is_for_anyone: np.ndarray
    """Whether the cart alone makes it a candidate."""


class Features:
    def __init__(self, statistics: Statistics) -> None:
        self._rank, self._type, self._products, self._taste = statistics[:4]
        self._ease, self._cart_ease = statistics.ease
        self._customer_share, self._cart_share = statistics.ease_share
        self._together, self._types, self._types_next = map(PairTable, statistics[6:])
        self._targets = statistics.together.shape[1] - 1
        self._head = np.argsort(self._rank)[: self._targets]
        self._head = self._head[self._rank[self._head] < self._targets]
        self._head_share = self._products[self._head, 0]

    def describe(self, question: Question, also: np.ndarray) -> Described:
        """The best sellers that suit the cart or the customer, their own products, and `also`."""
        cart = question.cart[-_LATEST_PRODUCTS:]
        latest = _ORDER_DECAY ** np.arange(len(cart), dtype=np.float32)[::-1]
        weights = np.array([np.ones(len(cart)) / np.sqrt(len(cart) or 1), latest], np.float32)
        lifts = self._lifts(cart, weights)
        for_anyone = self._likeliest(1.5 * lifts[-2:].sum(axis=0))
        if not len(question.history.sizes):
            products = np.union1d(for_anyone, also)
            rows, none = self._of_cart(cart, weights, lifts, products), products < 0
            return Described(products, np.array(rows, np.float32).T, none, ~none)

        own, frequency, of_own = habits(question._replace(cart=cart))
        best = np.argsort(-frequency, kind="stable")[:_FAVOURITES]
        favourites, liking = own[best], np.sqrt(frequency[best])
        liking = (liking / np.sqrt(liking.sum() * liking.mean())).astype(np.float32)
        ease = self._ease_of(favourites)
        own_ease = _squashed(
            np.array([_OWN_EASE * ease, _OWN_EASE_GAIN * ease * self._customer_share])
        )
        log_lift = lifts[-2] + own_ease[0]
        log_lift[self._rank[own].clip(max=self._targets)] = -np.inf
        for_customer = self._likeliest(log_lift)
        products = np.unique(np.concatenate([for_anyone, for_customer, own, also]))
        rows = [
            *self._of_cart(cart, weights, lifts, products),
            *self._of_customer(question, own, products),
            self._taste[products] @ (liking @ self._taste[favourites]),
            *own_ease.take(self._rank[products], axis=1, mode="clip"),
        ]
        features = np.zeros((len(NAMES), len(products)), np.float32)
        is_own, is_for_anyone = np.zeros((2, len(products)), bool)
        features[: len(rows)], features[len(rows) :, at := products.searchsorted(own)] = (
            rows,
            of_own,
        )
        is_own[at] = is_for_anyone[products.searchsorted(for_anyone)] = True
        return Described(products, features.T, is_own, is_for_anyone)

    def _lifts(self, cart: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of every best seller: the four features of EASE, and then the two of `excess`."""
        ranks = self._rank[cart]
        rows = self._cart_ease.take(ranks, axis=0, mode="clip")
        whole = rows.sum(axis=0)
        ease = _EASE * np.array([self._ease_of(cart), whole, weights[1] @ rows])
        excess = self._together.excess(ranks, weights, _EXCESS_PRIOR)
        return _squashed(np.vstack([ease, _EASE_GAIN * whole * self._cart_share, excess]))

    def _ease_of(self, products: np.ndarray) -> np.ndarray:
        return self._ease.take(self._rank[products], axis=0, mode="clip").sum(axis=0)

    def _likeliest(self, log_lift: np.ndarray) -> np.ndarray:
        if len(self._head) <= _CANDIDATES:
            return self._head
        merit = self._head_share + log_lift[self._rank[self._head]]
        return self._head[np.argpartition(-merit, _CANDIDATES)[:_CANDIDATES]]

    def _of_cart(
        self, cart: np.ndarray, weights: np.ndarray, lifts: np.ndarray, products: np.ndarray
    ) -> list[np.ndarray]:
        ranks = self._rank[cart], self._rank[products]
        types, very_latest = (self._type[cart], self._type[products]), weights[1] ** 2
        return [
            *self._products[products].T,
            ranks[1] < self._targets,
            np.full(len(products), np.log1p(len(cart))),
            very_latest @ self._types_next.log_lifts(*types, _TYPE_PRIOR),
            *lifts.take(ranks[1], axis=1, mode="clip"),
            *weights @ self._together.log_lifts(*ranks, _LIFT_PRIOR),
            *weights @ self._types.log_lifts(*types, _TYPE_PRIOR),
            *weights @ self._taste[cart] @ self._taste[products].T,
        ]

    def _of_customer(
        self, question: Question, own: np.ndarray, products: np.ndarray
    ) -> list[np.ndarray]:
        cart, (items, sizes) = question
        usual = ((cart[:, None] == own).sum() + 0.5) / (len(cart) + 1)
        weight = (_TYPE_DECAY ** np.arange(len(sizes))[::-1]).repeat(sizes)
        types = self._type[products]
        of_types = np.bincount(self._type[items], weight / weight.sum(), types.max() + 1)
        same = np.array([np.log1p(len(sizes)), np.log(sizes.mean()), usual])
        return [*same[:, None].repeat(len(products), axis=1), np.log1p(100 * of_types[types])]


def _squashed(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.log(1 + np.abs(values)), values)  # log1p is far slower
