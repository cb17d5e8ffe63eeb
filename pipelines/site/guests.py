"""Each customer's bundles, looked up in a site's own process."""

from collections.abc import Container
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from pipelines.errors import DataError, UsageError
from pipelines.personal.table import PERSONAL
from pipelines.site.reader import Reader
from pipelines.warehouse.files import Folder
from pipelines.warehouse.store import Warehouse

_HOW_TO_EXPORT = "Write one: gotogether export --guests --out guests.parquet"


class Ranked(NamedTuple):
    """A bundle as it was when `personalize` ranked it. A kit has no driver."""

    bundle_id: str
    driver_id: str | None
    product_ids: list[str]
    restricted: list[str]

    @classmethod
    def all_in(cls, rows: pl.DataFrame) -> list[Self]:
        distinct = rows.filter(pl.col("bundle_id").is_first_distinct()).select(cls._fields)
        return [cls(*row) for row in distinct.rows()]

    def products_now(self, reader: Reader, exclude: Container[str] = ()) -> list[str]:
        """Nothing, if it is off. A kit is whole or off, and a driver's bundle is refilled."""

        def is_on(id: str) -> bool:
            return id not in exclude and reader.shelf.offers(id, self.restricted)

        if (driver := self.driver_id) is None:
            return self.product_ids if all(map(is_on, self.product_ids)) else []
        if not is_on(driver) or driver in reader.shelf.withheld:
            return []
        others = [x.product_id for x in reader.bundle(driver, exclude) if is_on(x.product_id)]
        return [driver, *others] if others else []


class GuestBundle(NamedTuple):
    bundle_id: str
    driver_id: str | None
    product_ids: list[str]
    score: float
    reason: str
    because_id: str | None
    """One of `product_ids`. None if it has left the bundle, or the reason names no product."""


class Guests:
    """One version of the table `personal`. It never changes, so threads can share it."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._ranked = {bundle.bundle_id: bundle for bundle in Ranked.all_in(rows)}
        rows = rows.select("customer_id", "rank", "bundle_id", "score", "reason", "because_id")
        rows = rows.sort("customer_id", "rank").with_row_index()
        spans = rows.group_by("customer_id").agg(pl.min("index"), pl.len())
        self._spans = {id: (start, length) for id, start, length in spans.iter_rows()}
        self._rows = rows.drop("index", "customer_id", "rank")
        self._full_size = max(spans["len"], default=0)

    def __len__(self) -> int:
        """The customers who have bundles of their own, and one for the store's best."""
        return len(self._spans)

    @classmethod
    def from_warehouse(cls, location: str | Path) -> Self:
        """Empty until `gotogether personalize` has run."""
        return cls(Warehouse(str(location)).read(PERSONAL))

    @classmethod
    def from_export(cls, file: str | Path) -> Self:
        """Open what `gotogether export --guests --out FILE.parquet` wrote, at a path or a URI."""
        folder, name = Folder.holding(str(file))
        if (content := folder.read(name)) is None:
            raise UsageError(f"The export {file} does not exist. {_HOW_TO_EXPORT}")
        try:
            return cls(pl.read_parquet(content))
        except pl.exceptions.PolarsError:  # whose text may quote rows
            raise DataError(
                f"{file} is damaged, or is not a Parquet export of guests. {_HOW_TO_EXPORT}"
            ) from None

    def bundles(
        self,
        customer_id: str,
        reader: Reader,
        exclude: Container[str] = (),
        size: int | None = None,
    ) -> list[GuestBundle]:
        """The customer's own and then the store's best, under the reader's blocks and stock."""
        if not isinstance(customer_id, str) or isinstance(exclude, str):
            raise TypeError("A customer's id is text, and exclude a set or a list of product ids.")
        entries: dict[str, tuple] = {}
        for owner in (customer_id, None):
            for id, *why in self._rows.slice(*self._spans.get(owner, (0, 0))).rows():
                entries.setdefault(id, tuple(why))
        offered = (
            GuestBundle(
                id, self._ranked[id].driver_id, ids, score, reason, cited if cited in ids else None
            )
            for id, (score, reason, cited) in entries.items()
            if (ids := self._ranked[id].products_now(reader, exclude))
        )
        return list(islice(offered, self._full_size if size is None else size))
