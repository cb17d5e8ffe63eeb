"""A table as the user gave it, and how the names in the config find its columns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, StringType, StructType

from pipelines.errors import DataError
from pipelines.readers.config import ColumnName, Format, Source, simplify
from pipelines.readers.locations import escape_glob
from pipelines.settings import Settings

_OWN = "_gotogether_"
MALFORMED = f"{_OWN}malformed"
"""A column that readers of text add: not null where a row could not be split into its fields."""
ENTRY = f"{_OWN}entry"
"""A column added when a row is repeated for each entry of its lists: the place of that entry."""
UNCLOSED_QUOTE = "GOTOGETHER_UNCLOSED_QUOTE"
"""The text of the error that Spark raises when an open quote has swallowed whole CSV rows."""


class Field(NamedTuple):
    """A column of the user's, under the user's name."""

    name: str
    value: Column
    type: DataType = StringType()

    @property
    def is_text(self) -> bool:
        return isinstance(self.type, StringType)

    def holding(self, value: Column, type: DataType | None = None) -> Field:
        """A field of this name with a computed value, which is text unless a `type` is given."""
        return Field(self.name, value, type or StringType())

    def entry(self) -> Field:
        """Of a list, the entry that the row stands for. Any other field is as it was."""
        if not isinstance(self.type, ArrayType):
            return self
        return Field(self.name, F.get(self.value, F.col(ENTRY)), self.type.elementType)


Fields = dict[str, Field]
"""A table's fields, by the role that each plays."""


@dataclass(frozen=True)
class Table:
    """`name` is the section of the config that describes it, and `label` is for messages."""

    frame: DataFrame
    source: Source
    name: str
    label: str
    text_files: Sequence[str] = ()
    """Its files, if they are CSV or JSON."""
    format: Format | None = None

    @cached_property
    def fields(self) -> list[Field]:
        """Every column, and every field of a nested record under a dotted name."""
        own = [field for field in self.frame.schema if not field.name.startswith(_OWN)]
        leaves = [leaf for f in own for leaf in _leaves(Field(f.name, quoted(f.name), f.dataType))]
        return [leaf.entry() for leaf in leaves] if ENTRY in self.frame.columns else leaves

    @property
    def malformed(self) -> Column:
        return F.col(MALFORMED).isNotNull() if MALFORMED in self.frame.columns else F.lit(False)

    @property
    def excluded_by(self) -> Column:
        return self.first_match(self.source.exclude, "exclude")

    def first_match(self, patterns: dict[str, str], setting: str) -> Column:
        """The first column that its pattern matches as a whole and in any case, or null."""
        matches = []
        for name, regex in patterns.items():
            value = F.trim(self.get(name, setting).value.cast("string"))
            either = "|".join(sorted({unicodedata.normalize(x, regex) for x in ("NFC", "NFD")}))
            matches.append(F.when(value.rlike(rf"(?isu)\A(?:{either})\z"), name))
        return F.coalesce(*matches, F.lit(None).cast("string"))

    def adding(self, name: str, value: Column) -> tuple[Table, Column]:
        """The table with a working column, which `fields` leaves out, and that column."""
        return replace(self, frame=self.frame.withColumn(_OWN + name, value)), F.col(_OWN + name)

    def where(self, keep: Column) -> Table:
        return replace(self, frame=self.frame.where(keep))

    def find(self, name: str | Sequence[str | None] | None) -> Field | None:
        for wanted in [name] if isinstance(name, str) else filter(None, name or []):
            exact = [field for field in self.fields if field.name == wanted]
            alike = exact or [f for f in self.fields if simplify(f.name) == simplify(wanted)]
            if len(alike) > 1:
                raise DataError(
                    f"{self.label} has several columns that could be {wanted}: "
                    f"{', '.join(field.name for field in alike)}. Rename or name one exactly."
                )
            if alike:
                return alike[0]
        return None

    def optional(self, *names: str) -> Field:
        """The first of these columns that the table has, or else a blank one."""
        return self.find(names) or Field(names[0], F.lit(None).cast("string"))

    def named(self, name: str) -> Field | None:
        """The column that a setting names, by its own name or by its role."""
        return self.find(name) or self.find(self.source.column_names().get(name))

    def get(self, name: str, setting: str) -> Field:
        if field := self.named(name):
            return field
        raise DataError(
            f"{self.label} has no column {name}, which {self.name}.{setting} names. {self.listing}"
        )

    def mapped(self, columns: Settings, required: Sequence[str]) -> Fields:
        """The fields that `columns` names. One that is required, or was renamed, must exist."""
        found = {}
        for role, name in columns:
            if field := self.find(name):
                found[role] = field
            elif role in required or not (name in (None, role) or _may_be_absent(name)):
                raise self.missing(role)
        return found

    def missing(self, role: str, advice: str = "") -> DataError:
        return DataError(
            f"{self.label} has no column for {role}. {self.listing}\n"
            f'Name the right one: --set {self.name}.columns.{role}="COLUMN"{advice}'
        )

    def require_decoded(self, rows: pl.DataFrame) -> None:
        """Spark reads bytes that are not of the encoding as U+FFFD, without a word."""
        replaced = pl.col(pl.String).str.contains("\ufffd", literal=True).any()
        if not self.text_files or not any(rows.select(replaced).row(0)):
            return
        # The character may also be in the file itself, from some earlier accident.
        lines = self.frame.sparkSession.read.text([*map(escape_glob, self.text_files)])
        if self.source.encoding != "utf-8" or lines.where(~F.is_valid_utf8("value")).take(1):
            raise self.source.wrong_encoding(self.label, self.name)

    @property
    def listing(self) -> str:
        names = [field.name for field in self.fields]
        if self.format in ("csv", "excel") and any(
            re.search(r"^\W*\d[\d\W]*$|\d{4}|@", name) for name in names
        ):
            return "Its first row looks like data: it needs a header row that names the columns."
        return f"Its columns: {', '.join(names)}."


def _may_be_absent(name: ColumnName) -> bool:
    return isinstance(name, list) and None in name


def quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")


def _leaves(field: Field) -> list[Field]:
    """A field inside a list of records is a list itself."""
    listed = isinstance(field.type, ArrayType)
    record = field.type.elementType if isinstance(field.type, ArrayType) else field.type
    if not isinstance(record, StructType):
        return [field]
    children = [
        Field(
            f"{field.name}.{child.name}",
            field.value.getField(child.name),
            ArrayType(child.dataType) if listed else child.dataType,
        )
        for child in record
    ]
    return [leaf for child in children for leaf in _leaves(child)]
