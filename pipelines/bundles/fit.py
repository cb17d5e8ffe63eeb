"""Whether a go-together is made for other device models than its driver's."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product

import numpy as np
import polars as pl

from pipelines.bundles.fit_models import Model, device_models

__all__ = ["Fit", "device_models"]

Keys = Callable[[Model], Iterable[Hashable]]
_ANY = "*"


class Fit:
    """Reads the column `fits`. A product that names no model fits everything.

    Two models agree if they are of one family, and differ in no part that both state. Products
    clash if both name models and none agree, or if they are for different sizes of one thing.
    """

    def __init__(self, products: pl.DataFrame) -> None:
        fits = products.get_column("fits", default=pl.Series([None] * len(products)))
        texts = fits.cast(pl.List(pl.String)).list.join("\n").fill_null("")
        distinct = texts.unique().sort()
        groups = [[Model(*text.split("/")) for text in one.splitlines()] for one in distinct]
        self._group = distinct.search_sorted(texts).to_numpy().astype(np.int64)
        self._specific = np.array([any(m.family and any(m[1:]) for m in g) for g in groups], bool)
        self._sized = np.array([any(not model.family for model in g) for g in groups], bool)
        self._agree = _Overlap(groups, _accepted, _offered)
        self._same_thing = _Overlap(groups, _thing, _thing)
        self._same_size = _Overlap(groups, _size, _size)

    def clashes(self, driver_rows: np.ndarray, product_rows: np.ndarray) -> np.ndarray:
        """For each pair of row numbers, whether the product must not be offered."""
        clash = np.zeros(len(driver_rows), bool)
        if self._specific.any() or self._sized.any():
            first, second = self._group[driver_rows], self._group[product_rows]
            at = np.flatnonzero(self._specific[first] & self._specific[second])
            clash[at] = ~self._agree(first[at], second[at])
            at = np.flatnonzero(self._sized[first] & self._sized[second])
            pairs = first[at], second[at]
            clash[at] |= self._same_thing(*pairs) & ~self._same_size(*pairs)
        return clash


def _accepted(model: Model) -> Iterator[Hashable]:
    """A part that is stated accepts the same or an open one; an open part accepts any."""
    if model.family:
        yield from product([model.family], *([part, ""] if part else [_ANY] for part in model[1:]))


def _offered(model: Model) -> Iterator[Hashable]:
    """Two bare names do not agree: a maker's name alone says nothing of a fit."""
    for key in product([model.family], *([part, _ANY] for part in model[1:])):
        if any(model[1:]) or key[1:] != (_ANY,) * 3:
            yield key


def _thing(model: Model) -> list[Hashable]:
    return [] if model.family else [model.line]


def _size(model: Model) -> list[Hashable]:
    return [] if model.family else [model]


class _Overlap:
    """Whether two groups of models share a key, for many pairs of groups at once."""

    def __init__(self, groups: list[list[Model]], left: Keys, right: Keys) -> None:
        numbers: dict[Hashable, int] = {}

        def entries(keys: Keys) -> pl.DataFrame:
            pairs = {
                (group, numbers.setdefault(key, len(numbers)))
                for group, models in enumerate(groups)
                for model in models
                for key in keys(model)
            }
            return pl.DataFrame(list(pairs), {"group": pl.Int64, "key": pl.Int64}, orient="row")

        self._left = entries(left).rename({"group": "first"})
        self._right = entries(right).rename({"group": "second"})

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        pairs = pl.DataFrame({"first": first, "second": second})
        pair = pl.col("first") * 2**32 + pl.col("second")
        shared = pairs.unique().join(self._left, "first").join(self._right, ["second", "key"])
        found = shared.select(pair).to_series().implode()
        return pairs.select(pair.is_in(found)).to_series().to_numpy()
