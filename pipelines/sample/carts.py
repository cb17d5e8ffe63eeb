"""What the sample store's customers put in their carts, and in what order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pipelines.sample.assortment import ACCESSORIES, BEST_SELLERS

_ATTACH_RATES = (0.55, 0.45, 0.4, 0.35, 0.3)
_BRAND_LOYALTY = 4.0
_DRIVER_WEIGHTS = {"stand mixer": 3.0, "television": 2.0}


class Picks(NamedTuple):
    """Products that customers handle. Within a cart, a lower `turn` comes first."""

    cart: np.ndarray
    product: np.ndarray
    turn: np.ndarray
    fate: str = "kept"


class Shelves:
    """Draws products, as row numbers of the catalog, in proportion to their appeal."""

    def __init__(self, products: pl.DataFrame, rng: np.random.Generator) -> None:
        self.rng = rng
        self._appeal = products["appeal"].to_numpy()
        self._brand = products["brand"].rank("dense").to_numpy()
        by_type = products.with_row_index().group_by("product_type").agg("index")
        self._rows = {kind: np.array(rows) for kind, rows in by_type.iter_rows()}

    def anything(self, count: int) -> np.ndarray:
        return self._draw(np.arange(len(self._appeal)), self._appeal, count)

    def of_type(self, kind: str, count: int) -> np.ndarray:
        rows = self._rows[kind]
        return self._draw(rows, self._appeal[rows], count)

    def to_go_with(self, kind: str, drivers: np.ndarray) -> np.ndarray:
        """One product of a type for each driver, favouring the driver's own brand."""
        rows, chosen = self._rows[kind], np.empty_like(drivers)
        for brand in np.unique(self._brand[drivers]):
            loyal = self._brand[drivers] == brand
            weights = self._appeal[rows] * np.where(self._brand[rows] == brand, _BRAND_LOYALTY, 1)
            chosen[loyal] = self._draw(rows, weights, int(loyal.sum()))
        return chosen

    def _draw(self, rows: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
        return self.rng.choice(rows, count, p=weights / weights.sum())


def fill_carts(count: int, shelves: Shelves) -> pl.DataFrame:
    """One row per product handled: `cart`, `product`, `turn`, and `fate` (kept, removed, seen)."""
    weights = np.array([_DRIVER_WEIGHTS.get(kind, 1.0) for kind in ACCESSORIES])
    errand = shelves.rng.choice(len(weights), count, p=weights / weights.sum())
    errand[shelves.rng.random(count) < 0.2] = -1  # these customers came for nothing in particular
    parts = list(_impulses(np.arange(count), np.flatnonzero(errand < 0), shelves))
    for number, kind in enumerate(ACCESSORIES):
        parts.extend(_errands(kind, np.flatnonzero(errand == number), shelves))
    lines = pl.concat([pl.DataFrame(part._asdict()) for part in parts], how="vertical_relaxed")
    return lines.unique(["cart", "product"], keep="last", maintain_order=True).sort("cart", "turn")


def _errands(kind: str, carts: np.ndarray, shelves: Shelves) -> Iterator[Picks]:
    """Customers look at a rival, choose a driver, and then add some of its accessories."""
    rng, count = shelves.rng, len(carts)
    drivers = shelves.of_type(kind, count)
    yield Picks(carts, shelves.of_type(kind, count), np.full(count, 0.1), "seen")
    yield Picks(carts, drivers, np.full(count, 0.2))
    for accessory, rate in zip(ACCESSORIES[kind], _ATTACH_RATES, strict=False):
        wanted = rng.random(count) < rate
        products = shelves.to_go_with(accessory, drivers[wanted])
        yield Picks(carts[wanted], products, rng.uniform(0.3, 1, len(products)))


def _impulses(carts: np.ndarray, browsers: np.ndarray, shelves: Shelves) -> Iterator[Picks]:
    """Noise: best sellers, and products that have nothing to do with the rest of the cart."""
    rng = shelves.rng
    yield Picks(browsers, shelves.anything(len(browsers)), rng.random(len(browsers)))
    for fate, per_cart in (("seen", 0.4), ("removed", 0.15), ("kept", 0.6)):
        some = np.repeat(carts, rng.poisson(per_cart, len(carts)))
        yield Picks(some, shelves.anything(len(some)), rng.random(len(some)), fate)
    for kind in BEST_SELLERS:
        some = carts[rng.random(len(carts)) < 0.07]
        yield Picks(some, shelves.of_type(kind, len(some)), rng.random(len(some)))
