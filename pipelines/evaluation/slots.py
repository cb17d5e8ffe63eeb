"""A method's bundles as arrays, which take a few bytes a slot however large the catalog."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from pipelines.tables import row_numbers


class Slots:
    """`products` has a row per driver: its go-togethers as row numbers, -1 for an empty slot."""

    def __init__(self, parts: Iterable[pl.DataFrame], catalog: pl.DataFrame, size: int) -> None:
        """From rows of `bundles`, of which one part is in memory at a time."""
        self.products = np.full((len(catalog), size), -1, np.int32)
        self._origins = np.full(self.products.shape, -1, np.int8)
        self._origin_numbers: dict[str, int] = {}
        kind = pl.when(pl.col("family").is_not_null()).then(pl.coalesce("product_type", "family"))
        self._kinds = catalog.select(kind.rank("dense").fill_null(0)).to_series().to_numpy()
        for rows in parts:
            self._add(rows, catalog)

    def describe(self, drivers: np.ndarray) -> dict[str, float]:
        """The percent of their slots from each origin, and the percent of types that they show."""
        products, origins = self.products[drivers], self._origins[drivers]
        offered = products[products >= 0]
        figures = {
            f"origin.{name}": 100 * slots / len(offered)
            for name, number in sorted(self._origin_numbers.items())
            if (slots := int((origins == number).sum()))
        }
        kinds = len(np.unique(self._kinds[offered]))
        return figures | {"type_diversity": 100 * kinds / max(int(self._kinds.max()), 1)}

    def _add(self, rows: pl.DataFrame, catalog: pl.DataFrame) -> None:
        numbers, origins = self._origin_numbers, rows["origin"].cast(pl.String)
        for name in origins.drop_nulls().unique():
            numbers.setdefault(name, len(numbers))
        known = pl.DataFrame(
            {
                "driver": row_numbers(catalog, rows["driver_id"]),
                "slot": rows["rank"] - 1,
                "product": row_numbers(catalog, rows["product_id"]),
                "origin": origins.replace_strict(numbers, default=-1, return_dtype=pl.Int8),
            }
        ).drop_nulls()
        driver, slot, product, origin = (column.to_numpy() for column in known)
        self.products[driver, slot], self._origins[driver, slot] = product, origin


def regrouped(parts: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """Parts that hold whole drivers, as others that do, of about so many rows each."""
    held: list[pl.DataFrame] = []
    for part in parts:
        held.append(part)
        if count := sum(map(len, held)) // rows:
            together, held = pl.concat(held), []
            share = together["driver_id"].hash() % count
            yield from (together.filter(share == number) for number in range(count))
    if held:
        yield pl.concat(held)
