"""Fitting the blend: later carts are cut at a random place, and the rest is to be foreseen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pipelines.completion.counting import Packed, Tally
from pipelines.completion.features import NAMES, Features
from pipelines.completion.model import WIDTHS, Blend
from pipelines.completion.network import Network
from pipelines.completion.questions import LATEST_CARTS, History, Question
from pipelines.completion.statistics import Statistics
from pipelines.graphs.carts import Carts

_MOST_QUESTIONS, _CARTS_A_QUESTION, _LATER_SHARE = 10_000, 12, 0.25
_KEPT_MISSES = {"anyone": 0.2, "new": 0.15, "own": 0.4}
_PRIORS = {
    "anyone": {"log_share": 1, "excess": 0.8},
    "new": {"log_share": 1, "excess": 0.7, "own_ease": 0.5, "bias": -0.5},
    "own": {"often": 0.5, "lately": 0.5, "excess": 0.3, "bias": -5.5},
}
"""Where each network starts, and what a shop with next to no carts is left with."""


def choose_asked(carts: Carts, time: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Some of the latest carts that hold several products."""
    several = np.flatnonzero(carts.sizes > 1)
    later = several[np.argsort(-time[several], kind="stable")][: int(_LATER_SHARE * len(several))]
    return random.permutation(later)[: min(_MOST_QUESTIONS, len(several) // _CARTS_A_QUESTION)]


def hold_out(tally: Tally, carts: Carts, time: np.ndarray, since: float, asked: np.ndarray) -> None:
    """Take each asked cart, and its customer's later ones, out of a tally of the carts `since`."""
    first_asked = np.full(carts.customer.max(initial=0) + 1, np.inf)
    np.minimum.at(first_asked, carts.customer[asked], time[asked])
    until, lines = first_asked[carts.customer], carts.bought
    counted = (time >= since) & np.isfinite(until)
    tally.add(Packed.of(lines.where(counted.take(lines.cart))), times=-1)
    tally.add(Packed.of(lines.where((counted & (time < until)).take(lines.cart))))


def cut(
    carts: Carts, time: np.ndarray, asked: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[Question, np.ndarray]]:
    """Each asked cart as a question, and its rest. Lines that tie are shuffled."""
    lines, starts = carts.bought, np.concatenate([[0], carts.sizes.cumsum()])
    for cart in asked.tolist():
        own = slice(starts[cart], starts[cart + 1])
        items = lines.item[own][np.argsort(lines.step[own] + random.random(own.stop - own.start))]
        customer = carts.customer[cart : cart + 1]
        theirs = np.arange(
            *(carts.customer.searchsorted(customer, x)[0] for x in ("left", "right"))
        )
        earlier = theirs[time[theirs] < time[cart]]
        earlier = earlier[np.argsort(time[earlier], kind="stable")][-LATEST_CARTS:].tolist()
        history = History.of([lines.item[starts[x] : starts[x + 1]] for x in earlier])
        at = random.integers(1, len(items))
        yield Question(items[:at], history), items[at:]


def fit_blend(
    statistics: Statistics,
    types: np.ndarray,
    cases: Iterator[tuple[Question, np.ndarray]],
    end: int,
    random: np.random.Generator,
) -> Blend:
    """`statistics` must not have seen the carts of `cases`. Only some misses are kept as examples,
    and the offsets make up for that, and for the length of each rest."""
    describe, none = Features(statistics).describe, np.zeros(0, np.int64)
    examples, lengths = defaultdict(list), []
    for question, rest in cases:
        products, features, is_own, is_for_anyone = describe(question, none)
        is_hit, draw = (products[:, None] == rest).any(axis=1), random.random(len(products))
        is_open = (types[products, None] != types[question.cart]).all(axis=1)
        groups = {"anyone": is_for_anyone}
        if len(question.history.sizes):
            groups |= {"new": ~is_own, "own": is_own}
        for name, group in groups.items():
            kept = group & is_open & (is_hit | (draw < _KEPT_MISSES[name]))
            offsets = np.full(kept.sum(), np.log(len(rest) / _KEPT_MISSES[name]))
            examples[name].append((features[kept, : WIDTHS[name]], is_hit[kept], offsets))
        lengths.append(len(rest))
    networks = {name: _fit(name, examples[name], random) for name in WIDTHS}
    return Blend(networks, float(np.mean(lengths or 1)), end)


def _fit(name: str, examples: Sequence[tuple], random: np.random.Generator) -> Network:
    prior = np.array([_PRIORS[name].get(x, 0) for x in (*NAMES[: WIDTHS[name]], "bias")], "f4")
    nothing = np.zeros((0, WIDTHS[name]), np.float32), np.zeros(0, bool), np.zeros(0)
    features, labels, offsets = map(np.concatenate, zip(nothing, *examples, strict=True))
    return Network.fit(features, labels, offsets, prior, random)
