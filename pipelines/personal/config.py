"""Settings of `gotogether personalize`."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from pipelines.readers.config import ColumnName, DatedSource, Source
from pipelines.settings import Settings

MethodName = Literal["popular", "ease", "bunca", "blend"]


class KitColumns(Settings):
    """The kits' own name for each column."""

    bundle_id: ColumnName = "bundle_id"
    """The kit."""
    product_id: ColumnName = "product_id"
    """One of its products."""


class KitSource(Source):
    """The shop's own kits. Without a path, the live bundles are ranked."""

    columns: KitColumns = KitColumns()
    """Which column holds what."""


class InteractionColumns(Settings):
    """The interactions' own name for each column."""

    customer_id: ColumnName = "customer_id"
    """The customer, as in the events."""
    bundle_id: ColumnName = "bundle_id"
    """The kit that they took, or the driver of a live bundle."""
    event_time: ColumnName = "event_time"
    """When. Without it, interactions are held out at random."""


class InteractionSource(DatedSource):
    """Who took which bundle. Without a path, it is found in the carts."""

    columns: InteractionColumns = InteractionColumns()
    """Which column holds what."""


class PersonalConfig(Settings):
    """How `personalize` ranks bundles for each customer."""

    size: int = Field(default=20, ge=1, le=50)
    """Bundles kept for each customer."""
    max_repeats: NonNegativeInt = 4
    """How many of them may be bundles that the customer has taken before."""
    variety: float = Field(default=2, ge=0)
    """How far a bundle falls for being like those above it. 0 keeps the order of the scores."""
    method: MethodName | None = None
    """One of popular, ease, bunca or blend. By default, the one that does best on later carts."""
    later_share: float = Field(default=0.2, gt=0, lt=1)
    """The latest share of the taken bundles, on which the methods are measured."""
    half_life_days: PositiveFloat = 45
    """A cart that is this much older than the customer's latest says half as much of them."""
    max_bundles: PositiveInt = 5_000
    """Only so many are ranked: those that most customers took. Memory grows with its square."""
    max_lines: PositiveInt = 10_000_000
    """Models learn from a sample of customers with about so many lines. All are then ranked."""
    bunca_customers: PositiveInt = 5_000
    """The most customers that BunCa trains on. It knows any other by their history."""
    bunca_steps: PositiveInt = 100
    """BunCa's optimiser steps."""
    bundles: KitSource = KitSource()
    """The shop's own kits."""
    interactions: InteractionSource = InteractionSource()
    """Who took which."""
