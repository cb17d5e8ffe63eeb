"""Guess the roles of the events' columns, once the product's is known."""

from pipelines.inputs.config import EventTypes
from pipelines.onboarding.choices import Choices
from pipelines.onboarding.names import USUAL, has_word
from pipelines.onboarding.samples import Sampled, agreement
from pipelines.readers.config import simplify

_MAX_EVENT_NAMES = 50
_NESTED = 0.8
# 20240131, epoch times from 2001 to 2033, and spreadsheet serials from 2009 to 2036.
_STAMP = r"^(20\d\d[01]\d[0-3]\d|1\d{9}(\d{3}){0,3}([.,]\d+)?|4\d{4}([.,]\d+)?)$"
_DAY = r"^20\d{6}$|^\d{5}|^[^ T]{6,}|^.*?\d{4}"  # five digits of an epoch are about a day
_CLOCK = r"^(1899-12-3[01] )?\d\d?:\d\d(:\d\d)?(\.\d+)?\s?([AaPp][Mm])?$"
_STATUSES = {
    "exclude": r"(wc-)?(cancell?ed|void(ed)?|failed|declined|fraud|storniert|annulée?|cancelado)",
    "returns": r"(wc-)?(refunded|returned|retourniert|remboursée?|devuelto)",
}
# Parts of event names, in the order in which they are tried. None is for events that do not count.
_EVENT_WORDS = (
    (None, "list cancel viewcart cartview page info review start begin"),
    ("refund", "refund return"),
    ("remove_from_cart", "remove delete"),
    ("add_to_cart", "add"),
    ("purchase", "purchase bought buy sale ordercomplete orderplace placedorder"),
    ("view", "view"),
)


def guess_events(choices: Choices, has_catalog: bool) -> None:
    """Names go first, so that a column that is plainly one thing is not taken for another."""
    _time(choices)
    choices.by_name("event_type", _names_events, "values that name events")
    for role in ("position", "quantity", "price", "line_total"):
        choices.by_name(role, lambda x: x.is_number and x.coverage, "numbers")
    choices.by_name("cart_id", lambda x: _cart_fit(choices, x, named=True), "shared by lines")
    choices.by_name("customer_id", lambda x: _customer_fit(choices, x), "values that vary")

    choices.by_values("event_type", lambda x: _names_events(x) > 0.9, "its values name events")
    choices.by_values("customer_id", lambda x: x.share(r"^\S+@\S+$") > 0.9, "e-mail addresses")
    choices.by_values("cart_id", lambda x: _cart_fit(choices, x), "its lines come together")
    if cart := choices.chosen.get("cart_id"):
        choices.by_values("customer_id", lambda x: _owns(x, cart), "each value has whole carts")
    choices.by_values("quantity", _counts, "small counts, mostly 1")
    if not has_catalog and (product := choices.chosen.get("product_id")):
        _descriptions(choices, product)


def further_settings(choices: Choices) -> dict:
    """The shop's own event names, and order statuses that mean no sale."""
    settings: dict = {}
    if kinds := choices.chosen.get("event_type"):
        types = EventTypes().model_dump()
        for name in sorted(set(kinds.filled.str.to_lowercase())):
            if (kind := _kind_of(name)) and name not in types[kind]:
                types[kind].append(name)
        settings["event_types"] = types
    for column in (x for x in choices.free if has_word(x.name, r"\w*stat[ue]|estado|[eé]tat")):
        for setting, pattern in _STATUSES.items():
            if column.share(f"(?i)^{pattern}$"):
                settings.setdefault(setting, {})[column.name] = pattern
    return settings


def _time(choices: Choices) -> None:
    def is_clock(column: Sampled) -> bool:
        return column.share(_CLOCK) > 0.7

    def dated(column: Sampled) -> float:
        fits = column.is_date or column.share(_STAMP) > 0.7
        return fits and not is_clock(column) and column.coverage * (0.8 + 0.2 * column.uniqueness)

    choices.by_name("event_time", dated, "dates")
    choices.by_values("event_time", lambda x: x.is_date and dated(x), "its values are dates")
    time = choices.chosen.get("event_time")
    if time and time.share(r"^\d{10}|^\d{5}[.,]|[ T]\d\d?:\d\d") == time.share("[ T]00:00:00"):
        choices.by_name("time_of_day", is_clock, "times of day")
        choices.by_values("time_of_day", is_clock, "its values are times of day")


def _kind_of(name: str) -> str | None:
    if known := [kind for kind, names in EventTypes() if name in names]:
        return known[0]
    words = simplify(name)
    return next((k for k, parts in _EVENT_WORDS if any(p in words for p in parts.split())), None)


def _names_events(column: Sampled) -> float:
    """The share of rows whose event is understood, if some put a product in a cart."""
    if column.distinct > _MAX_EVENT_NAMES:
        return 0
    names = column.filled.str.to_lowercase()
    kinds = {name: kind for name in names.unique() if (kind := _kind_of(name))}
    taken = {"add_to_cart", "purchase"} & set(kinds.values())
    return bool(taken) and int(names.is_in(list(kinds)).sum()) / len(names)


def _cart_fit(choices: Choices, column: Sampled, named: bool = False) -> float:
    """A cart has a few lines, which share a day or, in a file without dates, are neighbours."""
    usual = choices.suggestion("cart_id", column) >= USUAL
    product = choices.chosen.get("product_id")
    if not (column.is_code or (usual and column.varies)):
        return 0
    if column.is_few or (product and product.is_list and named):
        return 1
    if column.uniqueness == 1:  # a line's id, unless a row is a whole order
        return 0.01 * usual
    if time := choices.chosen.get("event_time"):
        day = time.values.str.extract(_DAY, 0)
        together = agreement(column.values, day) if day.n_unique() > 2 or named else 0
    else:
        together = column.distinct / (column.filled.rle_id().n_unique())
    if named:
        return max(together, 0.1) if usual or together > 0.5 else 0
    return together > _NESTED and column.uniqueness > 0.01 and together * column.coverage


def _customer_fit(choices: Choices, column: Sampled) -> float:
    cart = choices.chosen.get("cart_id")
    nested = agreement(cart.values, column.values) if cart else 0
    is_usual = choices.suggestion("customer_id", column) >= USUAL
    plausible = is_usual or column.is_few or column.uniqueness > 0.002
    return (
        column.varies
        and not column.is_date
        and plausible
        and 0.1 + 0.5 * nested + 0.4 * column.is_code
    )


def _owns(column: Sampled, cart: Sampled) -> float:
    """Whether it is one value throughout each cart, and has many values, though fewer."""
    many = 0.05 * cart.distinct < column.distinct < cart.distinct
    amount = has_word(column.name, "total|amount|sum|value|zip|post|plz|city|town|weight|time|sec")
    return many and column.is_code and not amount and agreement(cart.values, column.values) > 0.98


def _counts(column: Sampled) -> bool:
    whole = column.share(r"^-?[1-9]\d{0,2}$") > 0.98
    return whole and column.distinct > 2 and column.share("^1$") > 0.5


def _descriptions(choices: Choices, product: Sampled) -> None:
    def of_product(column: Sampled) -> float:
        steady = column.is_few or agreement(product.values, column.values) > 0.6
        return steady and not column.is_number and column.coverage

    def titles(column: Sampled) -> float:
        return column.distinct > product.distinct / 5 and of_product(column)

    if product.is_words and "title" not in choices.reasons:
        choices.settle("title", product, "the products go by name")
    choices.by_name("title", titles, "one text per product")
    choices.by_values("title", lambda x: x.is_words and titles(x), "one phrase per product")
    for role in ("category", "product_type", "brand"):
        choices.by_name(role, of_product, "one value per product")
