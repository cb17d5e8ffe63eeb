"""Where the inputs are, and how to read them."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from pipelines.readers.config import ColumnName, DatedSource, Pattern, Source
from pipelines.sample.config import SampleConfig
from pipelines.settings import Settings


class EventColumns(Settings):
    """The events' own name for each column. Case, spaces and punctuation do not matter."""

    product_id: ColumnName = "product_id"
    """One product, or a list of them. `items.item_id` reaches into nested records."""
    product_name: ColumnName = None
    """A name by which to find the product, where its id is blank or not in the catalog."""
    cart_id: ColumnName = "cart_id"
    """The cart or order. Without it, a customer's events are grouped into visits."""
    customer_id: ColumnName = "customer_id"
    """The customer. A cart without one counts as a customer of its own."""
    event_time: ColumnName = "event_time"
    """When it happened: a timestamp, a date, text, an epoch number or a spreadsheet's serial."""
    time_of_day: ColumnName = None
    """The time, where `event_time` holds only the day."""
    position: ColumnName = "position"
    """The order in which the products went into the cart."""
    event_type: ColumnName = "event_type"
    """What happened (see `event_types`). Without it, every row is a purchase."""
    quantity: ColumnName = "quantity"
    """Zero or less marks a return."""
    price: ColumnName = "price"
    """The unit price. It shows what is given away, and is used if the catalog has no prices."""
    line_total: ColumnName = "line_total"
    """Price times quantity, for events that have no unit price."""
    title: ColumnName = "title"
    """The product's name, used if there is no catalog."""
    category: ColumnName = None
    """The product's category, likewise."""
    product_type: ColumnName = None
    """The product's type, likewise."""
    brand: ColumnName = None
    """The product's brand, likewise."""
    parent_id: ColumnName = None
    """What the product's variants share, likewise."""


class EventTypes(Settings):
    """The values of `event_type` for each kind of event, in any case. Others are left out."""

    view: list[str] = ["view", "view_item"]
    """A product page was seen."""
    add_to_cart: list[str] = ["add_to_cart", "add to cart", "addtocart", "add", "cart"]
    """A product went into the cart."""
    remove_from_cart: list[str] = ["remove_from_cart", "remove from cart", "remove"]
    """A product was taken out of the cart."""
    purchase: list[str] = ["purchase", "order", "transaction"]
    """A product was bought."""
    refund: list[str] = ["refund", "return"]
    """A product came back."""


class EventSource(DatedSource):
    """Cart events or order lines."""

    columns: EventColumns = EventColumns()
    """Which column holds what."""
    event_types: EventTypes = EventTypes()
    """Which event names mean what."""
    platform: Literal["ga4", "square"] | None = None
    """The system that wrote the export, if it needs more than column names. Presets set it."""
    returns: dict[str, Pattern] = {}
    """Column -> regular expression, as in `exclude`. Rows where it matches are returns."""
    anonymous_ids: list[str] = [
        *("0", "-1", "-", "guest", "guest user", "guest customer", "guest checkout", "gast"),
        *("anonymous", "anon", "unknown", "undefined", "none", "null", "nan", "n/a", "(not set)"),
        *("walk-in", "walk in", "walkin", "walk-in customer", "cash", "cash sale", "no customer"),
        "00000000-0000-0000-0000-000000000000",
    ]
    """Customer ids that stand for nobody, with or without capitals. Their carts are anonymous."""
    list_separator: Annotated[str, Field(min_length=1)] | None = None
    """Splits a text column that holds all the products of an order."""
    ordered_lists: bool = True
    """An order's list of products is in the order in which they went into the cart."""


class CatalogColumns(Settings):
    """The catalog's own name for each column. Its other columns are kept for rules."""

    product_id: ColumnName = "product_id"
    """The id that the events use."""
    product_name: ColumnName = None
    """The name that the events' `product_name` holds, if it is not the title."""
    category: ColumnName = "category"
    """What is built and published together. Without it, all products are in one, named `all`."""
    subcategory: ColumnName = "subcategory"
    """A level between category and product type."""
    product_type: ColumnName = "product_type"
    """Products of one type are substitutes, and never share a bundle."""
    title: ColumnName = "title"
    """The product's name."""
    brand: ColumnName = "brand"
    """The brand or maker."""
    price: ColumnName = "price"
    """The unit price. Zero marks a free gift, where most products have a price."""
    parent_id: ColumnName = "parent_id"
    """Shared by the colours or sizes of one product."""
    available: ColumnName = "available"
    """True or false, yes or no, or a stock count. Blank means available."""
    stock: ColumnName = None
    """A second such column. A product is available only if both say so."""
    discontinued: ColumnName = None
    """A column that is true for products that are not available."""
    image_url: ColumnName = "image_url"
    """The address of the product's picture."""
    url: ColumnName = "url"
    """The address of the product's page."""


class CatalogSource(Source):
    """The products. Without a path, they are taken from the events, as one category."""

    columns: CatalogColumns = CatalogColumns()
    """Which column holds what."""
    platform: Literal["shopify", "square", "woocommerce"] | None = None
    """The system that wrote the export, if it needs more than column names. Presets set it."""
    not_merchandise: list[Pattern] = [
        r"((standard|express|next day|free|dotcom) )?(postage|shipping|delivery|carriage|freight)",
        r"(postage|shipping) (and|&) (packing|packaging|handling)|p ?& ?p",
        r"(postage|shipping|delivery|package) (costs?|protection|insurance)",
        r"(postage|shipping|delivery|handling|packing|packaging|service|bank|bag) (charges?|levy)",
        r"(\w+ ){0,2}(fees?|surcharge)",
        r"((small|large|paper|plastic) )?(carrier|checkout) bag",
        r"(bottle|can) deposit|discount|coupon|gratuity|tip|sales tax|vat|rounding|adjustment",
    ]
    """Regular expressions for postage, bags and fees, matched to whole titles and ids."""


class SimilarColumns(Settings):
    """The similar-items table's own name for each column."""

    product_id: ColumnName = "product_id"
    """A product."""
    similar_id: ColumnName = "similar_id"
    """A product that can stand in for it."""
    score: ColumnName = "score"
    """How alike they are; higher is closer. A blank is the lowest score given, or 1 if none is."""


class SimilarSource(Source):
    """The shop's own list of substitutes. Without a path, similarity is inferred."""

    columns: SimilarColumns = SimilarColumns()
    """Which column holds what."""


class Limits(Settings):
    """Bounds on the inputs, set well above real use."""

    max_unreadable_share: float = Field(default=0.01, ge=0, le=1)
    """Reading stops if a larger share of a table's rows is unreadable."""
    max_field_length: PositiveInt = 1_000
    """Characters. Longer catalog text is cut, and a longer product id makes its row unreadable."""
    max_category_products: PositiveInt = 2_000_000
    """A larger category, or group of categories, is refused."""


class InputConfig(Settings):
    """The settings that decide which rows the pipeline sees."""

    events: EventSource = EventSource()
    """Cart events or order lines. Without a path, the sample store is used."""
    catalog: CatalogSource = CatalogSource()
    """The products."""
    similar_items: SimilarSource = SimilarSource()
    """Which products can stand in for each other."""
    sample: SampleConfig = SampleConfig()
    """The sample store."""
    limits: Limits = Limits()
    """Bounds on the inputs."""
    window_days: int = Field(default=365, ge=1, le=36_500)
    """Days of events that a build reads, ending at `--as-of` or where the data ends."""
    category_groups: dict[str, list[str]] = {}
    """Categories that are built and published as one, under the group's name."""
    ignore_id_case: bool = False
    """Product ids that differ only in case are one product, written in capitals."""
