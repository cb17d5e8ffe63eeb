"""Where a site's log of exposures is, and how to read it."""

from pydantic import Field

from pipelines.readers.config import ColumnName, DatedSource
from pipelines.settings import Settings


class ExposureColumns(Settings):
    """The log's own name for each column."""

    customer_id: ColumnName = ["customer_id", "guest_id", "guest"]
    """The id that chose the arm. The events must use the same."""
    event_time: ColumnName = ["event_time", "time", "timestamp"]
    """When the page was shown."""
    arm: ColumnName = "arm"
    """The arm, as the reader or the server named it."""
    experiment: ColumnName = "experiment"
    """Where one log holds several. Without it, all rows count."""
    driver_id: ColumnName = ["driver_id", "driver", None]
    """The product whose page it was."""
    shown: ColumnName = ["shown", "products_shown", "product_ids", None]
    """The ids of the go-togethers that were shown."""
    clicked: ColumnName = ["clicked", "clicks", None]
    """The ids of those that were clicked."""
    added: ColumnName = ["added", "adds", None]
    """The ids of those that were added to the cart."""


class ExposureSource(DatedSource):
    """What a site showed to whom during an experiment. Only `experiment report` reads it."""

    columns: ExposureColumns = ExposureColumns()
    """Which column holds what."""
    list_separators: str = Field(default="|,;", min_length=1)
    """Any of these characters parts the ids in a list that is written as text."""
