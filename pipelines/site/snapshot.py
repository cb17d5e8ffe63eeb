"""All that a reader needs of one publish, taken from a warehouse or from an export."""

import io
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import PurePath
from typing import NamedTuple, Self
from zipfile import BadZipFile

import polars as pl
from pydantic import BaseModel, Field

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.filters import Verdict
from pipelines.bundles.rules.model import Rules
from pipelines.errors import DataError, UsageError
from pipelines.experiments.design import OFF
from pipelines.publishing.live import Live
from pipelines.site.attachment import attached
from pipelines.tables import PRODUCTS
from pipelines.warehouse.files import Folder

KINDS = ("product_type", "family", "substitutes")
"""The columns that say which products stand in for each other."""
FACTS = ("title", "price")

_OFFER = ("driver_id", "product_id", "rank", "score", "source")
_UNUSED = ("run_id", "image_url", "url", "carts")
_HOW_TO_EXPORT = "Write one: gotogether export --reserves --out bundles.parquet"


class Terms(BaseModel):
    """Which publish it is, and what it was selected under. Older exports record none of it."""

    number: int | None = None
    time: datetime | None = None
    day: date = Field(default_factory=date.today)
    rules: Rules = Rules()
    max_price_ratio: float = BundleConfig().max_price_ratio
    within_category: bool = False
    experiment: str | None = None
    """The one that is running, unless it is paused."""
    arms: list[str] = []
    """Its arms but the control, in order."""


class Snapshot(NamedTuple):
    offers: pl.DataFrame
    """The allowed ones, best first by driver."""
    products: pl.DataFrame
    """In order of id, with `slots`: the size of a full bundle, or 0 in a category not built."""
    terms: Terms
    cart_model: dict[str, bytes]
    """Its files. Runs that were built before there was one have none."""
    arms: Mapping[str, Snapshot] = {}
    """What the customers in the experiment's other arms get. Those in `off` have no entry."""

    @classmethod
    def of_live(cls, live: Live) -> Self:
        own, experiment = cls._of_arm(live, live.cart_model()), live.publish.experiment
        if not experiment or live.arm or live.waiting_arms():
            return own
        own.terms.experiment, own.terms.arms = experiment.name, [x.name for x in experiment.arms]
        arms = {x.name: cls._of_arm(live.in_arm(x.name), own.cart_model) for x in live.publish.arms}
        return own._replace(arms=arms)

    @classmethod
    def _of_arm(cls, live: Live, cart_model: dict[str, bytes]) -> Self:
        """Where live runs differ in a filter, the strictest holds for the cart model's offers."""
        configs = {id: run.config.bundles for id, run in live.runs.items()}
        sizes = {category: configs[id].size for category, id in live.publish.live.items()}
        slots = pl.col("category").replace_strict(sizes, default=0, return_dtype=pl.Int32)
        terms = Terms(
            number=live.publish.number,
            time=live.publish.time,
            day=live.day,
            rules=live.rules,
            max_price_ratio=min((x.max_price_ratio for x in configs.values()), default=1),
            within_category=any(config.within_category for config in configs.values()),
        )
        products = live.products.drop(_UNUSED).with_columns(slots=slots)
        return cls(allowed(live.offers()), products, terms, cart_model)

    @classmethod
    def of_export(cls, location: str) -> Self:
        if PurePath(location).suffix.lower() != ".parquet":
            raise UsageError(f"{location} is not a Parquet export with reserves. {_HOW_TO_EXPORT}")
        folder, name = Folder.holding(location)
        if (content := folder.read(name)) is None:  # read once, as the next export may replace it
            raise UsageError(f"The export {location} does not exist. {_HOW_TO_EXPORT}")
        try:
            columns, files = pl.read_parquet_schema(content), attached(content)
            if "priority" not in columns:
                raise UsageError(f"{location} is an export without reserves. {_HOW_TO_EXPORT}")
            rows = pl.read_parquet(content, columns=[*_OFFER] if files else None)
        except (pl.exceptions.PolarsError, BadZipFile) as error:
            raise DataError(
                f"The export {location} is damaged: {error}. Export it again."
            ) from None
        if not files:
            return cls(rows, _products_of(rows), Terms(), {})
        own = cls._of_files(rows, files, "")
        folders = {name: f"arms/{name}/" for name in own.terms.arms if name != OFF}
        arms = {
            name: cls._of_files(pl.read_parquet(files.pop(f"{at}offers.parquet")), files, at)
            for name, at in folders.items()
        }
        return own._replace(arms=arms)

    @classmethod
    def _of_files(cls, offers: pl.DataFrame, files: dict[str, bytes], folder: str) -> Self:
        """Takes its own out of `files`. Those that are left in the end are the cart model."""
        products, terms = files.pop(f"{folder}catalog.parquet"), files.pop(f"{folder}terms.json")
        return cls(offers, pl.read_parquet(products), Terms.model_validate_json(terms), files)

    def files(self) -> dict[str, bytes]:
        """What an export carries beside its rows. Merchandisers' notes stay in the warehouse."""
        files = self._files("") | self.cart_model
        for name, arm in self.arms.items():
            files |= arm._files(f"arms/{name}/")
            files[f"arms/{name}/offers.parquet"] = _parquet(arm.offers.select(_OFFER))
        return files

    def _files(self, folder: str) -> dict[str, bytes]:
        notes = {"rules": {name: {"__all__": {"note"}} for name in Rules.model_fields}}
        terms = self.terms.model_dump_json(exclude=notes, exclude_none=True).encode()
        return {f"{folder}catalog.parquet": _parquet(self.products), f"{folder}terms.json": terms}


def allowed(offers: pl.DataFrame) -> pl.DataFrame:
    """The offers that no rule or filter forbids. Their order, best first by driver, is kept."""
    return offers.filter(
        pl.col("verdict").is_in([Verdict.SHOWN, Verdict.DUPLICATE, Verdict.OUTRANKED])
    )


def _parquet(rows: pl.DataFrame) -> bytes:
    rows.write_parquet(content := io.BytesIO())
    return content.getvalue()


def _products_of(rows: pl.DataFrame) -> pl.DataFrame:
    """Every product that an export mentions, with those of its substitutes that it mentions too."""
    names = [name for name in (*FACTS, *KINDS) if name in rows.columns]
    drivers = rows.select(product_id="driver_id", **{name: f"driver_{name}" for name in names})
    sides = (drivers, rows.select(drivers.columns))
    products = pl.concat(side.filter(pl.col("product_id").is_first_distinct()) for side in sides)
    products = PRODUCTS.conform(products.unique("product_id", keep="first").sort("product_id"))
    is_mentioned = pl.element().is_in(products["product_id"].implode())
    return products.drop([] if "price" in names else "price").with_columns(
        pl.col("substitutes").list.filter(is_mentioned), slots=pl.lit(rows["rank"].max() or 0)
    )
