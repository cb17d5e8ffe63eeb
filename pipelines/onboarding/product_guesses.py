"""Guess which column holds the product's id: above all, by how well the two tables join."""

from itertools import product
from typing import NamedTuple

import polars as pl

from pipelines.onboarding.choices import Choices
from pipelines.onboarding.samples import Sampled
from pipelines.readers.config import simplify

_ROLE = "product_id"
_MIN_UNIQUENESS, _MIN_JOINED = 0.3, 0.2
_SEPARATORS = "|,; "


class Join(NamedTuple):
    events: Sampled
    catalog: Sampled
    rows: float
    """The share of the events' rows that find a product."""
    products: float
    """The share of the products that they find."""
    settings: dict
    """What it takes, besides the columns."""


def guess_product(events: Choices, catalog: Choices | None) -> dict:
    """Settle `product_id` in both tables. Returns any further settings that the join needs."""
    if catalog and (join := _best_join(events, catalog)):
        reason = f"{join.rows:.0%} of the events' rows join on it"
        for choices, column in ((events, join.events), (catalog, join.catalog)):
            choices.settle(_ROLE, column, choices.reasons.get(_ROLE, reason))
        return join.settings
    events.by_name(_ROLE, lambda x: x.varies and x.coverage, "values that vary")
    names = [x for x in events.free if events.suggestion("title", x) and x.varies]
    if names and _ROLE not in events.reasons:
        events.settle(
            _ROLE,
            max(names, key=lambda x: events.suggestion("title", x)),
            "no column holds ids, and this holds names",
        )
    if catalog:
        catalog.by_name(_ROLE, lambda x: x.varies and x.uniqueness, "values that seldom repeat")
    return {}


def _best_join(events: Choices, catalog: Choices) -> Join | None:
    """Quantities and other small numbers join with numeric ids too, so names and reach count."""

    def score(join: Join) -> float:
        names = events.suggestion(_ROLE, join.events) + catalog.suggestion(_ROLE, join.catalog)
        same_name = simplify(join.events.name) == simplify(join.catalog.name)
        return (
            join.rows * join.catalog.uniqueness * (2 + 2 * join.products + (names + same_name) / 2)
        )

    keys = _candidates(catalog, _MIN_UNIQUENESS)
    joins = [_join(*pair) for pair in product(_candidates(events, 0), keys)]
    return max((join for join in joins if join.rows >= _MIN_JOINED), key=score, default=None)


def _candidates(choices: Choices, uniqueness: float) -> list[Sampled]:
    if _ROLE in choices.chosen:
        return [choices.chosen[_ROLE]]
    return [
        column
        for column in choices.columns
        if (column.is_code or column.is_words or choices.suggestion(_ROLE, column))
        and (column.varies and column.uniqueness >= uniqueness)
        and (column.is_words or not choices.is_named_otherwise(_ROLE, column))
    ]


def _join(events: Sampled, catalog: Sampled) -> Join:
    """As written, unless ignoring case or splitting lists makes clearly more rows join."""

    def attempt(ids: pl.Series, known: pl.Series, settings: dict) -> Join:
        ids, known = ids.str.strip_chars_start("0"), known.str.strip_chars_start("0")
        found = ids.filter(ids.is_in(known.implode()))
        rows, products = len(found) / len(events.values), found.n_unique() / catalog.distinct
        return Join(events, catalog, rows, products, settings)

    ids, known = events.filled, catalog.filled
    attempts = [
        attempt(ids, known, {}),
        attempt(ids.str.to_uppercase(), known.str.to_uppercase(), {"ignore_id_case": True}),
    ]
    for mark in _SEPARATORS:
        if ids.str.contains(mark, literal=True).any():
            firsts = ids.str.split(mark).list.first().str.strip_chars("[]{}'\" ")
            attempts.append(attempt(firsts, known, {"events": {"list_separator": mark}}))
    return max(attempts, key=lambda join: join.rows - 0.01 * bool(join.settings))
