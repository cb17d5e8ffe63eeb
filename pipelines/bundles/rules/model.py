"""Merchandisers' rules, and which offers they forbid."""

import hashlib
from datetime import date
from typing import Literal

import polars as pl
from pydantic import BaseModel

ATTRIBUTE_COLUMNS = ("category", "subcategory", "brand")
"""What a match rule can compare, besides the catalog's own extra columns."""

_CONDITIONS = ("driver_id", "product_id", "brand", "product_type", "category", "product_category")
_NAMES = pl.col("category", "brand", "product_type", "product_category")


class Rule(BaseModel):
    """A row of the rules sheet. It applies where all of its filled-in fields match.

    `category` is the driver's. `brand`, `product_type` and `product_category` are the
    go-together's.
    """

    row: int
    action: Literal["block", "pin", "match"]
    driver_id: str | None = None
    product_id: str | None = None
    brand: str | None = None
    product_type: str | None = None
    attribute: str | None = None
    category: str | None = None
    product_category: str | None = None
    start: date | None = None
    end: date | None = None
    note: str | None = None

    def is_active(self, day: date) -> bool:
        return (self.start or day) <= day <= (self.end or day)

    def __str__(self) -> str:
        return f"the {self.action} rule in row {self.row}{f' ({self.note})' if self.note else ''}"


class Block(BaseModel):
    """A product taken out of every bundle by `gotogether block`."""

    product_id: str
    variants: list[str]
    """Its own id, its parent's and its variants' on the day: blocked even if it is delisted."""
    day: date
    note: str | None = None

    def __str__(self) -> str:
        return (
            f"the block of {self.product_id} on {self.day}{f' ({self.note})' if self.note else ''}"
        )


class Rules(BaseModel):
    """rules.json. Loading a sheet replaces `sheet` and leaves `blocks` alone."""

    sheet: list[Rule] = []
    blocks: list[Block] = []

    def digest(self) -> str:
        """Tells whether a publish was made under these rules."""
        return hashlib.sha256(self.model_dump_json(exclude_none=True).encode()).hexdigest()[:16]

    def active(self, action: str, day: date) -> list[Rule]:
        return [rule for rule in self.sheet if rule.action == action and rule.is_active(day)]


def variants_of(products: pl.DataFrame, ids: list[str]) -> list[str]:
    """`ids`, their parents, and every product that has one of those as its parent."""
    found = set(ids)
    while True:
        kin = products.filter(pl.any_horizontal(pl.col("product_id", "parent_id").is_in(found)))
        wider = found | set(kin["product_id"]) | set(kin["parent_id"].drop_nulls())
        if wider == found:
            return sorted(found)
        found = wider


def attribute(products: pl.DataFrame, name: str) -> pl.Series:
    """Each product's values of a catalog column, in lower case, or null. `|` separates several."""
    if name in ATTRIBUTE_COLUMNS:
        text = products[name]
    else:
        text = products["attributes"].str.json_decode(pl.Struct({name: pl.String})).struct[0]
    values = text.str.to_lowercase().str.extract_all(r"[^|\s](?:[^|]*[^|\s])?")
    return pl.select(pl.when(values.list.len() > 0).then(values)).to_series()


def objections(offers: pl.DataFrame, products: pl.DataFrame, rules: Rules, day: date) -> pl.Series:
    """For each offer, the first block or rule against it in words, or null.

    `offers` gives `driver` and `product` as row numbers of `products`.
    """
    blocked = {
        product: str(block)
        for block in rules.blocks
        for product in variants_of(products, block.variants)
    }
    recalls = products["product_id"].replace_strict(blocked, default=None, return_dtype=pl.String)
    found = [
        recalls.gather(offers["product"]),
        first_match(offers, products, rules.active("block", day)),
    ]
    matches = rules.active("match", day)
    for name in sorted({rule.attribute for rule in matches if rule.attribute}):
        same = [rule for rule in matches if rule.attribute == name]
        found.append(_mismatches(offers, products, same, attribute(products, name)))
    return pl.select(pl.coalesce(found)).to_series()


def first_match(offers: pl.DataFrame, products: pl.DataFrame, rules: list[Rule]) -> pl.Series:
    """For each offer, the first of `rules` that applies to it. Rules of one shape are one join."""
    if not rules:
        return pl.repeat(None, len(offers), dtype=pl.String, eager=True)
    known = products.with_columns(product_category="category").select(
        "product_id", _NAMES.str.to_lowercase()
    )
    drivers = known.select("category", driver_id="product_id")[offers["driver"]]
    facts = drivers.hstack(known.drop("category")[offers["product"]])
    facts = facts.with_columns(always=pl.repeat(True, pl.len()))
    found = []
    for _, alike in _conditions(rules, products).group_by(
        pl.col(_CONDITIONS).is_null().name.suffix("?")
    ):
        keys = ["always", *(key for key in _CONDITIONS if alike[key][0] is not None)]
        firsts = alike.group_by(keys).agg(pl.min("index"))
        found.append(facts.select(keys).join(firsts, keys, "left", maintain_order="left")["index"])
    first = pl.select(pl.min_horizontal(found)).to_series()
    return pl.Series(map(str, rules), dtype=pl.String).gather(first)


def _conditions(rules: list[Rule], products: pl.DataFrame) -> pl.DataFrame:
    """The rules with their `index`. Except in a pin, a parent's id adds a row per variant."""
    columns = dict.fromkeys(("action", *_CONDITIONS), pl.String)
    table = pl.DataFrame([rule.model_dump(include=set(columns)) for rule in rules], columns)
    table = table.with_row_index().with_columns(_NAMES.str.to_lowercase(), always=True)
    variants = products.select("parent_id", variant="product_id")
    for column in ("driver_id", "product_id"):
        heirs = table.filter(pl.col("action") != "pin").join(
            variants, left_on=column, right_on="parent_id"
        )
        table = pl.concat(
            [table, heirs.with_columns(pl.col("variant").alias(column)).drop("variant")]
        )
    return table


def _mismatches(
    offers: pl.DataFrame, products: pl.DataFrame, rules: list[Rule], values: pl.Series
) -> pl.Series:
    """A go-together without a value fits anything, unless a rule names its type."""
    wanted, offered = values.gather(offers["driver"]), values.gather(offers["product"])
    fits = wanted.list.set_intersection(offered).list.len().fill_null(0) > 0
    typed = [rule for rule in rules if rule.product_type]
    applies = (
        pl.when(offered.is_null())
        .then(first_match(offers, products, typed))
        .otherwise(first_match(offers, products, rules))
    )
    return pl.select(pl.when(~fits).then(applies)).to_series()
