"""What was read, kept and dropped. It holds no cart id and no customer id."""

from datetime import date
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from pipelines.inputs.cart_shape import CartShape


class Reason(StrEnum):
    """Why a row of events was dropped."""

    NO_ID = "no_id"
    UNKNOWN_PRODUCT = "unknown_product"
    UNREADABLE = "unreadable"
    MANGLED_ID = "mangled_id"
    RETURN = "return"
    NOT_MERCHANDISE = "not_merchandise"
    OTHER_EVENT = "other_event"
    EXCLUDED = "excluded"
    OUTSIDE_WINDOW = "outside_window"
    STRAY_DATE = "stray_date"
    LISTED = "listed"

    @property
    def phrase(self) -> str:
        """Completes "12 rows ..."."""
        return _PHRASES[self]


_PHRASES = {
    Reason.NO_ID: "without a product id, or with neither cart nor customer",
    Reason.UNKNOWN_PRODUCT: "of products that are not in the catalog",
    Reason.UNREADABLE: "with a missing date, an unreadable value or too many fields",
    Reason.MANGLED_ID: "with an id that a spreadsheet rounded, like 1.2E+11",
    Reason.RETURN: "of returns or cancellations",
    Reason.NOT_MERCHANDISE: "of postage, bags, fees or excluded products",
    Reason.OTHER_EVENT: "of a type that events.event_types does not list",
    Reason.EXCLUDED: "that match events.exclude",
    Reason.OUTSIDE_WINDOW: "outside the window",
    Reason.STRAY_DATE: "dated long after the rest, or in the future",
    Reason.LISTED: "of products that an event only lists, without a quantity",
}


class InputSummary(BaseModel):
    """The counts that `check` and every build report."""

    model_config = ConfigDict(frozen=True)

    rows: int
    """Rows in the window or without a readable date. Each product of a list is a row."""
    kept: int
    dropped: dict[Reason, int]
    """Only reasons that occurred. All but OUTSIDE_WINDOW and STRAY_DATE are part of `rows`."""
    rows_per_day: dict[date, int]
    """Kept rows other than views, in order of day. Empty if the events have no dates."""
    window_start: date | None
    window_end: date | None
    """The last day of the window, which is included."""
    ordered: bool
    """Whether positions, or times that differ within carts, tell what was added first."""
    has_views: bool
    products: int
    categories: int
    synthetic: bool
    notes: list[str] = []
    """What was left out of, or changed in, the catalog and the similar items."""
    anonymous: int = 0
    """Kept rows whose customer id is blank or a placeholder, in events that have such ids."""
    shape: CartShape | None = None

    def lines(self) -> list[str]:
        days = self.rows_per_day
        dates = f"{min(days)} to {max(days)}" if days else "no dates"
        order = "cart order known" if self.ordered else "cart order unknown"
        categories = "1 category" if self.categories == 1 else f"{self.categories:,} categories"
        anonymous = (
            f"  {counted(self.anonymous, 'row')} with no customer id, or a placeholder such as "
            '"guest" or 0, count as anonymous carts'
        )
        return [
            *(["This is the sample store: its data is synthetic."] if self.synthetic else []),
            f"Events: kept {self.kept:,} of {counted(self.rows, 'row')}, {dates}, {order}",
            *(f"  dropped {counted(n, 'row')} {why.phrase}" for why, n in self.dropped.items()),
            *([anonymous] if self.anonymous else []),
            f"Catalog: {counted(self.products, 'product')} in {categories}",
            *(f"  {note}" for note in self.notes),
        ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
