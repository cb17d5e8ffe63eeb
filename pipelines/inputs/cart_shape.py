"""What a sample of carts looks like, and the signs in it that the columns were misread."""

from pydantic import BaseModel, ConfigDict

MIN_LINES = 100
"""Among fewer lines, any shape may be chance."""
LONG_LIST = 8

_MAX_REPEATED = 0.5


class CartShape(BaseModel):
    """Counts in a sample of whole carts. A line is a product in a cart."""

    model_config = ConfigDict(frozen=True)

    lines: int
    products: int
    together: int
    """Lines in carts of two or more products."""
    repeated: int
    """Lines in carts of LONG_LIST or more products, which other carts repeat exactly."""

    @property
    def together_share(self) -> float:
        return self.together / max(self.lines, 1)

    def doubts(self) -> dict[str, str]:
        """Each sign of misread columns, with its likely cause."""
        if self.lines < MIN_LINES:
            return {}
        if self.products == 1:
            return {
                "one_product": "every row has the same product; "
                "name the column that tells products apart in events.columns.product_id"
            }
        if not self.together:
            return {
                "no_co_purchases": "no cart holds two products; "
                "events.columns.cart_id must name the order, not the line"
            }
        if self.repeated > _MAX_REPEATED * self.lines:
            return {
                "repeated_lists": "most carts hold the same few long lists, as if a page's "
                "products had been logged; keep only what was added or bought, with events.exclude"
            }
        return {}
