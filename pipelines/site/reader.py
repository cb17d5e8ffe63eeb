"""Bundles looked up in a site's own process, from arrays in memory."""

from collections.abc import Callable, Container, Iterable
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np

from pipelines.bundles.substitutes import Substitutes, fill_slots
from pipelines.completion.questions import History, Question
from pipelines.errors import UsageError
from pipelines.experiments.assignment import assign
from pipelines.experiments.design import CONTROL
from pipelines.publishing.live import Live
from pipelines.site.budget import Option, best_within
from pipelines.site.carts import Completer
from pipelines.site.offers import SOURCES, Offers
from pipelines.site.shelf import Shelf
from pipelines.site.snapshot import Snapshot
from pipelines.warehouse.store import Warehouse


class GoTogether(NamedTuple):
    """`source` says why it is offered: how it is tied to `driver_id`, or else to the customer."""

    product_id: str
    score: float
    source: str
    driver_id: str | None


class GoTogethers(list[GoTogether]):
    """Best first. They name their `experiment` and `arm` if the customer is in one."""

    experiment: str | None = None
    arm: str | None = None


@dataclass(frozen=True)
class Publish:
    """As `gotogether history` lists it. Both are None for an export that does not record them."""

    number: int | None
    time: datetime | None


class Reader:
    """One publish, with its reserves. It never changes, so threads can share it."""

    def __init__(self, snapshot: Snapshot) -> None:
        products = snapshot.products
        self.publish = Publish(snapshot.terms.number, snapshot.terms.time)
        self._ids, self._titles = products["product_id"].to_list(), products["title"].to_list()
        self._rows = dict(zip(self._ids, range(len(products)), strict=True))
        self._has_prices = "price" in products
        self._prices = products["price"].to_list() if self._has_prices else [None] * len(products)
        self._substitutes = Substitutes(products)
        priced = products if self._has_prices else products.with_columns(price=np.nan)
        self.shelf = Shelf(priced, snapshot.terms)
        self._load_offers(snapshot)
        self._experiment, self._arm_names = (
            snapshot.terms.experiment,
            [CONTROL, *snapshot.terms.arms],
        )
        self._arms = {name: copy(self)._load_offers(arm) for name, arm in snapshot.arms.items()}

    def _load_offers(self, snapshot: Snapshot) -> Self:
        """All that differs between the arms of an experiment."""
        self._slots = snapshot.products["slots"].to_numpy()
        self._full_size = int(self._slots.max(initial=0))
        self._offers = Offers(snapshot.offers, snapshot.products)
        self._carts = Completer(snapshot, self._offers, self._substitutes)
        return self

    @classmethod
    def from_warehouse(cls, location: str | Path) -> Self:
        return cls(Snapshot.of_live(Live(Warehouse(str(location)))))

    @classmethod
    def from_export(cls, file: str | Path) -> Self:
        """Open what `gotogether export --reserves --out FILE.parquet` wrote, at a path or a URI."""
        return cls(Snapshot.of_export(str(file)))

    def title_and_price(self, product_id: str) -> tuple[str | None, float | None]:
        row = self._rows[product_id]
        return self._titles[row], self._prices[row]

    def arm(self, customer_id: str | None) -> str | None:
        """None if no experiment is running, or the id is None or empty."""
        if not isinstance(customer_id, str | None):
            raise TypeError(f"A customer id is text, not {type(customer_id).__name__}.")
        if not (self._experiment and customer_id):
            return None
        return assign(self._experiment, self._arm_names, customer_id)

    def bundle(
        self,
        driver: str,
        exclude: Container[str] = (),
        budget: float | None = None,
        *,
        customer_id: str | None = None,
    ) -> GoTogethers:
        """The driver's bundle, refilled from its reserves where ids are excluded.

        With a `budget`, it is the one with the highest total score among those whose go-togethers
        cost at most that much. Pins that fit come first. With a `customer_id`, it is that of the
        customer's arm.
        """
        _check_exclude(exclude)
        if budget is not None:
            self._check_budget(budget)
        if not isinstance(driver, str):
            raise TypeError(f"Drivers are product ids as text, not {driver!r}.")
        return self._in_arm(customer_id, lambda reader: reader._bundle(driver, exclude, budget))

    def complete(
        self,
        cart: Iterable[str],
        exclude: Container[str] = (),
        size: int | None = None,
        *,
        history: Iterable[Iterable[str]] | None = None,
        customer_id: str | None = None,
    ) -> GoTogethers:
        """What to offer a cart, without its products or their substitutes.

        `cart` is in the order that it was filled, and `history` holds the customer's earlier carts,
        oldest first. With a history, even an empty one, offers are what the customer is likeliest
        to add; without, what this cart makes likelier. Pins lead, the latest product's first.
        """
        _check_exclude(exclude)
        earlier = History.of([self._known(ids) for ids in (() if history is None else history)])
        question = Question(np.array(self._known(cart), np.int64), earlier)
        return self._in_arm(
            customer_id, lambda reader: reader._complete(question, history is None, exclude, size)
        )

    def _in_arm(
        self, customer_id: str | None, ask: Callable[[Reader], list[GoTogether]]
    ) -> GoTogethers:
        if not (arm := self.arm(customer_id)):
            return GoTogethers(ask(self))
        reader = self if arm == CONTROL else self._arms.get(arm)
        answer = GoTogethers(ask(reader) if reader else ())
        answer.experiment, answer.arm = self._experiment, arm
        return answer

    def _bundle(
        self, driver: str, exclude: Container[str], budget: float | None
    ) -> list[GoTogether]:
        if (row := self._rows.get(driver)) is None:
            return []
        if budget is None:
            published = [self._describe(offer) for offer in self._offers.shown(row)]
            if not any(offer.product_id in exclude for offer in published):
                return published
        offers, size = self._offers.of(row), self._slots[row]
        offers = offers[self._is_wanted(self._offers.product[offers], exclude)]
        chosen = self._greedy(offers, size) if budget is None else self._best(offers, budget, size)
        return [self._describe(offer) for offer in chosen]

    def _complete(
        self, question: Question, is_anonymous: bool, exclude: Container[str], size: int | None
    ) -> list[GoTogether]:
        size = self._full_size if size is None else size
        is_wanted = partial(self._is_wanted, exclude=exclude)
        chosen = self._carts.complete(question, is_anonymous, is_wanted, size)
        return [self._explain(question, *entry) for entry in zip(*chosen, strict=True)]

    def _greedy(self, offers: np.ndarray, size: int) -> np.ndarray:
        product, is_pin = self._offers.product[offers], self._offers.is_pin[offers]
        rows = np.arange(len(offers))
        ranks, _ = fill_slots(np.zeros_like(rows), product, is_pin, rows, self._substitutes, size)
        return offers[ranks > 0]

    def _best(self, offers: np.ndarray, budget: float, size: int) -> np.ndarray:
        product, is_pin = self._offers.product[offers], self._offers.is_pin[offers]
        clashes = self._substitutes.test(product[:, None], product, ~is_pin)
        prices = np.array([self._prices[row] for row in product], float)
        shut_out = (frozenset(row.nonzero()[0].tolist()) for row in clashes)
        columns = self._offers.score[offers], prices, is_pin
        options = list(map(Option, *(column.tolist() for column in columns), shut_out, strict=True))
        return offers[best_within(options, budget, size)]

    def _check_budget(self, budget: float) -> None:
        if not budget >= 0:
            raise UsageError(f"A budget is an amount of 0 or more, not {budget!r}.")
        if not self._has_prices:
            raise UsageError("This export has no prices, which a budget needs. Export it again.")

    def _known(self, ids: Iterable[str]) -> list[int]:
        """The row of each id that is known, once, at its last place."""
        listed = list(ids)
        latest_first = dict.fromkeys(map(self._rows.get, reversed(listed)))
        has_unknown = latest_first.pop(None, False) is None
        if isinstance(ids, str) or (has_unknown and not all(isinstance(x, str) for x in listed)):
            raise TypeError(
                "A cart is a list of product ids as text, and a history a list of carts."
            )
        return cast(list[int], list(reversed(latest_first)))

    def _is_wanted(self, rows: np.ndarray, exclude: Container[str]) -> np.ndarray:
        return np.array([self._ids[row] not in exclude for row in rows.tolist()], bool)

    def _describe(self, offer: int) -> GoTogether:
        offers = self._offers
        product, driver = self._ids[offers.product[offer]], self._ids[offers.driver[offer]]
        return GoTogether(product, offers.score.item(offer), SOURCES[offers.source[offer]], driver)

    def _explain(self, question: Question, product: int, score: float, offer: int) -> GoTogether:
        """The first reason that holds: a pin, the customer's own buying, a tie to a driver."""
        history = question.history.items if self._carts.model else ()
        if offer >= 0 and (self._offers.is_pin[offer] or product not in history):
            return self._describe(offer)._replace(score=float(score))
        source = "bought_before" if product in history else "taste" if len(history) else "cart"
        return GoTogether(self._ids[product], float(score), source, None)


def _check_exclude(exclude: Container[str]) -> None:
    if isinstance(exclude, str) or not hasattr(exclude, "__contains__"):
        raise TypeError(f"exclude takes a set or a list of product ids, not {exclude!r}.")
