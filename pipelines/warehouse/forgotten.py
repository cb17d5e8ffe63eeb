"""The customers who must stay out of every later run, kept without their ids."""

import hmac
import secrets
from collections.abc import Iterable
from typing import Self

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from pipelines.errors import DataError
from pipelines.warehouse.store import Warehouse

_FILE = "forgotten.json"


class Forgotten(BaseModel):
    """Keyed hashes. They confirm an id that is already known, and match no other system's."""

    key: str = Field(default_factory=lambda: secrets.token_hex(32))
    digests: set[str] = set()

    @classmethod
    def of(cls, warehouse: Warehouse) -> Self:
        content = warehouse.root.read(_FILE)
        try:
            return cls() if content is None else cls.model_validate_json(content)
        except ValidationError:
            raise DataError(
                f"{warehouse.uri}/{_FILE} is damaged. Restore it, or else delete it and run "
                "`gotogether forget` again for every customer who was forgotten."
            ) from None

    def add(self, customer_ids: Iterable[str], warehouse: Warehouse) -> None:
        self.digests.update(map(self._digest, customer_ids))
        warehouse.root.write(_FILE, self.model_dump_json(indent=2))

    def among(self, customer_ids: pl.Series) -> pl.Series:
        """For each id, whether it was forgotten."""
        ids = (customer_ids if self.digests else customer_ids.clear()).drop_nulls().unique()
        found = [id for id in ids if self._digest(id) in self.digests]
        return customer_ids.is_in(found).fill_null(False)

    def _digest(self, customer_id: str) -> str:
        return hmac.digest(self.key.encode(), customer_id.encode(), "sha256").hex()
