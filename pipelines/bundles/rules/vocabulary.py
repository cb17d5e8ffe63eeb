"""What a cell of the rules sheet may say, and what a mistyped one probably meant."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date
from difflib import get_close_matches

import polars as pl

from pipelines.bundles.rules.model import ATTRIBUTE_COLUMNS, Rule
from pipelines.bundles.wording import Names, printable
from pipelines.readers.dates import possible_dates

_ROUNDED = r"\d([.,]\d+)?E\+\d+"


class Mistake(ValueError):
    """What is wrong with a row, as a sentence that lacks only the row's number."""


class Vocabulary:
    """The catalog's names. Those in `loaded`, the sheet in force, pass even when delisted."""

    def __init__(self, products: pl.DataFrame, loaded: list[Rule]) -> None:
        self._products, self._loaded = products, loaded
        self._ids = {*products["product_id"], *products["parent_id"].drop_nulls()}
        extras = {key for text in products["attributes"].drop_nulls() for key in json.loads(text)}
        self._names = {
            column: spellings(products[column].drop_nulls().unique())
            for column in ("brand", "product_type", "category")
        } | {"attribute": spellings({*ATTRIBUTE_COLUMNS, *extras})}

    def read(self, column: str, text: str) -> str | date:
        """The cell's value, as the catalog spells it."""
        if column == "note":
            return printable(text)
        if column == "action":
            return choose("action", text, spellings(("block", "pin", "match")))
        if column in ("start", "end"):
            return _date(column, text)
        if column in self._names:
            return self._former(column, text) or choose(column, text, self._names[column])
        return self._id(column, text)

    def has(self, column: str, text: str) -> bool:
        """Whether today's catalog has this id or name."""
        return _fold(text) in self._names[column] if column in self._names else text in self._ids

    def _former(self, column: str, text: str) -> str | None:
        if self.has(column, text):
            return None
        columns = [column] if column in self._names else ["driver_id", "product_id"]
        values = (getattr(rule, name) for rule in self._loaded for name in columns)
        return spellings(filter(None, values)).get(_fold(text))

    def _id(self, column: str, text: str) -> str:
        # An apostrophe keeps a number as text, and macOS writes accents as separate characters.
        for id in (text, text.removeprefix("'"), unicodedata.normalize("NFC", text)):
            if id in self._ids or self._former(column, id):
                return id
        problem = f"there is no {column} {text!r}."
        if re.fullmatch(_ROUNDED, text):
            raise Mistake(f"{problem} A spreadsheet rounded it: format the column as text.")
        titled = self._products.select(pl.col("title").str.to_lowercase(), "product_id")
        unpadded = {id.casefold().lstrip("0"): id for id in sorted(self._ids)}
        close = _closest(text.lstrip("0"), unpadded) or dict(titled.rows()).get(text.lower())
        raise Mistake(
            f"{problem} Did you mean {Names(self._products)(close)}?" if close else problem
        )


def spellings(names: Iterable[str]) -> dict[str, str]:
    return {_fold(name): name for name in sorted(names)}


def choose(kind: str, text: str, known: Mapping[str, str]) -> str:
    """The name among `spellings` that `text` is, apart from case, spaces and underscores."""
    if name := known.get(_fold(text)):
        return name
    problem = f"there is no {kind} {text!r}."
    if close := _closest(text, known):
        raise Mistake(f"{problem} Did you mean {close!r}?")
    if 0 < len(known) <= 12:
        raise Mistake(f"{problem} The choices: {', '.join(map(repr, known.values()))}.")
    raise Mistake(problem)


def _fold(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def _closest(text: str, known: Mapping[str, str]) -> str | None:
    return next((known[key] for key in get_close_matches(_fold(text), known, n=1)), None)


def _date(column: str, text: str) -> date:
    """A date in any common form, as long as it can be read in only one way."""
    readings = possible_dates(text)
    if len(readings) == 1:
        return readings.pop()
    problem = f"could be {' or '.join(map(str, sorted(readings)))}" if readings else "is not a date"
    raise Mistake(f"{column} {text!r} {problem}. Write it, and format the column, as YYYY-MM-DD.")
