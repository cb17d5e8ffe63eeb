"""Settings of the co-cart and similar-items graphs."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from pipelines.settings import Settings


class CartConfig(Settings):
    """How events become carts."""

    visit_gap_minutes: PositiveFloat = 30
    """Without cart ids, a pause longer than this starts a customer's next cart."""
    max_products: PositiveInt = 150
    """Carts with more products are left out and counted: they are restocking, not shopping.
    Smaller ones that are far above the shop's usual size count for less."""
    add_on_share: float = Field(default=0.33, gt=0)
    """A product that is in this share of carts, beside anything and never alone, is an automatic
    add-on, and is not offered. Above 1, none is."""
    max_returned_share: float = Field(default=0.5, gt=0)
    """A product is not offered if clearly more than this share of its sales come back."""
    silent_weeks: PositiveInt = 4
    """A product is not offered once it has gone this long without a sale, if chance cannot explain
    the silence."""
    burst_accounts: PositiveInt = 30
    """The fewest new accounts in a week that can count as a burst, whose carts are left out."""


class GraphConfig(Settings):
    """How carts become graphs."""

    min_customers: int = Field(default=2, ge=2)
    """Different customers that an edge needs. An anonymous cart is one customer."""
    customer_cap: float = Field(default=2, ge=1)
    """The most carts that one customer counts for in the edges of one driver, or in its labels."""
    popularity_cap: float = Field(default=20, ge=1)
    """The most carts that one customer counts for in a product's popularity."""
    max_edges: PositiveInt = 60
    """Co-cart edges kept per product or pool: those furthest above chance. A type or a category
    keeps three times as many."""
    similar_items: NonNegativeInt = 8
    """Similar items kept per product, and as many title matches. 0 turns padding off."""
    taste_dimensions: NonNegativeInt = 32
    """The length of the vector that describes a product's customers. 0 turns it off."""
