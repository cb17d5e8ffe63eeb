"""A table's first rows as text, and what each column's values look like."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from pipelines.readers.sources import reading
from pipelines.readers.table import Field, Table
from pipelines.readers.values import identifier
from pipelines.spark.arrow import to_polars

FEW_ROWS = 30
"""In fewer rows, values show too little to overrule a name or to stand in for one."""

_MAX_CHARACTERS, _MAX_CELLS = 200, 20_000_000
_NUMBER = r"^\W{0,3}\d[\d.,'\s]*(E[-+]?\d+)?\s?(\W{0,2}|[A-Z]{3}|kr|zł)$"
_DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[ -]\p{L}{3,9}[ -]\d\d(\d\d)?|\p{L}{3,9} \d\d?, \d{4})([ T,]|$)"
)


@dataclass(frozen=True, eq=False)
class Sampled:
    """A column. Of a column of lists, `values` are the first entries."""

    values: pl.Series
    is_list: bool

    @property
    def name(self) -> str:
        return self.values.name

    @cached_property
    def filled(self) -> pl.Series:
        return self.values.drop_nulls()

    @cached_property
    def distinct(self) -> int:
        return self.filled.n_unique()

    @property
    def uniqueness(self) -> float:
        return self.distinct / max(len(self.filled), 1)

    @property
    def coverage(self) -> float:
        return len(self.filled) / max(len(self.values), 1)

    @property
    def is_few(self) -> bool:
        return len(self.values) < FEW_ROWS

    @property
    def varies(self) -> bool:
        return self.distinct > 1 or (self.is_few and self.distinct == 1)

    def share(self, pattern: str) -> float:
        """Of the values that are not blank, those that match."""
        return int(self.filled.str.contains(pattern).sum()) / max(len(self.filled), 1)

    @cached_property
    def is_number(self) -> bool:
        return self.share(_NUMBER) > 0.7 and not self.is_date

    @cached_property
    def is_date(self) -> bool:
        return self.share(_DATE) > 0.7

    @cached_property
    def is_words(self) -> bool:
        """Whether the values are mostly phrases."""
        return self.share(r"\p{L}.*\s|\s.*\p{L}") > 0.5 and not self.is_date

    @cached_property
    def is_code(self) -> bool:
        """Whether the values could be ids: they vary, and are not phrases, dates or amounts."""
        amounts = self.share(r"^\W?\d+[.,]\d{1,2}\W{0,2}$|^0\.\d+$|^\d\d?:\d\d|://") > 0.2
        return self.varies and not (amounts or self.is_words or self.is_date)


def sample(table: Table, rows: int) -> list[Sampled]:
    """The columns that hold anything."""
    firsts = [identifier(_first_entry(field)) for field in table.fields]
    columns = (F.left(x, F.lit(_MAX_CHARACTERS)).alias(f"_{n}") for n, x in enumerate(firsts))
    limit = min(rows, _MAX_CELLS // max(len(firsts), 1))
    with reading(table.label):
        found = to_polars(table.frame.where(~table.malformed).select(*columns).limit(limit))
    return [
        Sampled(values.alias(field.name), isinstance(field.type, ArrayType))
        for field, values in zip(table.fields, found, strict=True)
        if values.count()
    ]


def agreement(groups: pl.Series, values: pl.Series) -> float:
    """Of the groups of several rows, the share that have a single value. 0 if there are none."""
    rows = pl.DataFrame({"group": groups, "value": values}).drop_nulls()
    counts = rows.group_by("group").agg(pl.len(), pl.n_unique("value")).filter(pl.col("len") > 1)
    return len(counts.filter(value=1)) / max(len(counts), 1)


def _first_entry(field: Field) -> Field:
    if not isinstance(field.type, ArrayType):
        return field
    return field.holding(F.get(field.value, 0), field.type.elementType)
