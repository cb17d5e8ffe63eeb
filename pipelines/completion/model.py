"""The cart model, and its files, which hold arrays and no code."""

import io
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa

from pipelines.completion.features import NAMES, OF_CARTS, OF_CUSTOMERS, Features
from pipelines.completion.habits import least_chance
from pipelines.completion.network import Network
from pipelines.completion.questions import Question
from pipelines.completion.statistics import Statistics
from pipelines.tables import row_numbers

_BLEND, _STATISTICS, _IDS = "blend.npz.zst", "statistics.npz.zst", "product_ids.parquet"
_NEVER_SOLD = 2**30
_ANYWAY = np.array([1, 0.5, 1, 0])
"""Of the columns OF_PRODUCTS: the log of a product's share, of late, in the rest of any cart."""

WIDTHS = {"anyone": len(OF_CARTS), "new": len(OF_CARTS + OF_CUSTOMERS), "own": len(NAMES)}
"""A network for a cart with no history, one for products that the customer has not bought, and one
for those that they have. Each reads this many of the features."""


class Blend(NamedTuple):
    """Each network gives the log odds that a product is in the rest of the cart, for one line."""

    networks: dict[str, Network]
    lines_left: float
    """How many more products a cart gets, on average."""
    fitted_at: int
    """The end of the carts that it was fitted on, in epoch milliseconds."""

    @classmethod
    def load(cls, files: dict[str, bytes]) -> Self | None:
        """None if there is none, or if it was fitted on other features than this version has."""
        if _BLEND not in files or tuple((arrays := _unpacked(files[_BLEND]))["names"]) != NAMES:
            return None
        networks = {x: Network(*(arrays[f"{x}.{y}"] for y in Network._fields)) for x in WIDTHS}
        return cls(networks, float(arrays["lines_left"]), int(arrays["fitted_at"]))


class Forecast(NamedTuple):
    """Candidates in ascending order, and each one's chance to be in the rest of a cart."""

    products: np.ndarray
    in_this_cart: np.ndarray
    in_any_cart: np.ndarray


class CartModel:
    def __init__(self, statistics: Statistics, blend: Blend) -> None:
        self._features, self._blend = Features(statistics), blend

    @classmethod
    def load(cls, files: dict[str, bytes], ids: pl.Series) -> Self | None:
        """With products numbered as in `ids`. One that it never saw counts as unsold."""
        if not (blend := Blend.load(files)):
            return None
        stored = Statistics(**_unpacked(files[_STATISTICS]))
        rows = row_numbers(pl.read_parquet(files[_IDS]), ids).fill_null(-1).to_numpy()
        rank, type_rank, products, taste = (column[rows] for column in stored[:4])
        unseen = rows < 0
        rank[unseen], type_rank[unseen] = _NEVER_SOLD, len(stored.types_together) - 1
        products[unseen], taste[unseen] = 0, 0
        products[unseen, 0] = stored.products[:, 0].min()
        own = rank, type_rank, products, taste.astype(np.float32), stored.ease.astype(np.float32)
        return cls(Statistics(*own, *stored[5:]), blend)

    def forecast(self, question: Question, also: np.ndarray) -> Forecast:
        products, features, is_own, _ = self._features.describe(question, also)
        networks, lines = self._blend.networks, self._blend.lines_left
        if len(question.history.sizes):
            own, width = features[is_own], WIDTHS["new"]
            chance = _chance(networks["new"](features[:, :width]), lines)
            floor = least_chance(own[:, width:])
            chance[is_own] = np.maximum(_chance(networks["own"](own), lines), floor)
        else:
            chance = _chance(networks["anyone"](features), lines)
        anyway = features[:, : len(_ANYWAY)] @ _ANYWAY
        return Forecast(products, chance, _chance(anyway, lines))


def files_of(statistics: Statistics, blend: Blend, ids: pl.Series) -> dict[str, bytes]:
    weights = {
        f"{name}.{part}": array
        for name, network in blend.networks.items()
        for part, array in network._asdict().items()
    }
    facts = {"names": NAMES, "lines_left": blend.lines_left, "fitted_at": blend.fitted_at}
    ids.to_frame("product_id").write_parquet(listed := io.BytesIO())
    arrays = statistics._asdict()
    arrays |= {name: arrays[name].astype(np.float16) for name in ("taste", "ease")}
    return {_BLEND: _packed(weights | facts), _STATISTICS: _packed(arrays), _IDS: listed.getvalue()}


def _chance(logits: np.ndarray, lines: float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh((logits.astype(np.float64) + np.log(lines)) / 2)


def _packed(arrays: dict) -> bytes:
    np.savez(content := io.BytesIO(), **arrays)  # numpy's own compression is ten times slower
    return pa.compress(content.getbuffer(), "zstd", asbytes=True)


def _unpacked(content: bytes) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(pa.input_stream(pa.py_buffer(content), "zstd").read())))
