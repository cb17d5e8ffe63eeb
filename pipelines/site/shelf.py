"""Which products may be offered with no driver beside them, as on a home page."""

from collections.abc import Container

import polars as pl

from pipelines.site.permissions import Permissions
from pipelines.site.snapshot import Terms


class Shelf:
    """The stock, the blocks and the restricted goods of one publish."""

    def __init__(self, products: pl.DataFrame, terms: Terms) -> None:
        ids, restricted = products["product_id"], products.drop_nulls("restricted")
        on_sale = Permissions(products.with_columns(withheld=None, slots=0), terms).on_offer
        self._on_sale = set(ids.filter(on_sale))
        self.withheld = set(ids.filter(products["withheld"].is_not_null()))
        self.restricted: dict[str, str] = dict(restricted.select("product_id", "restricted").rows())
        """The kind of each restricted product."""

    def offers(self, product_id: str, kinds: Container[str]) -> bool:
        """Whether it is in stock, not blocked, and either not restricted or of one of `kinds`."""
        kind = self.restricted.get(product_id)
        return product_id in self._on_sale and (kind is None or kind in kinds)
