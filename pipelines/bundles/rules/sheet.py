"""The rules sheet: from a merchandiser's CSV file to rules, or to a list of its mistakes."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

from pipelines.bundles.rules.model import Rule
from pipelines.bundles.rules.pins import futile_pins
from pipelines.bundles.rules.sheet_rows import read_cells
from pipelines.bundles.rules.vocabulary import Mistake, Vocabulary, choose, spellings
from pipelines.bundles.wording import printable
from pipelines.errors import DataError

COLUMNS = [name for name in Rule.model_fields if name != "row"]

_SUBJECTS = ("driver_id", "product_id", "brand", "product_type", "product_category")
_UNUSED = {
    "block": ("attribute",),
    "pin": ("brand", "product_type", "product_category", "attribute"),
    "match": (),
}
_MAX_MISTAKES = 20


class Sheet(NamedTuple):
    rules: list[Rule]
    notes: list[str]
    """About rows that are valid, and have no effect."""


def load_sheet(
    file: str,
    products: pl.DataFrame,
    sizes: Mapping[str, int],
    loaded: list[Rule],
    today: date,
    encoding: str = "utf-8",
) -> Sheet:
    """`sizes` holds the slots of each category that is built, and `loaded` the sheet in force."""
    header, rows = _split_header(file, read_cells(file, encoding, COLUMNS))
    as_categories = [x.model_copy(update={"category": x.product_category}) for x in loaded]
    vocabulary, rules, mistakes = Vocabulary(products, loaded + as_categories), [], {}
    for number, cells in rows.items():
        try:
            if filled := _filled(header, cells):
                rules.append(_rule(number, filled, vocabulary, products))
        except Mistake as mistake:
            mistakes[number] = str(mistake)
        if len(mistakes) > _MAX_MISTAKES:  # each search for a close match takes a moment
            break
    if mistakes := mistakes | dict(futile_pins(rules, products, sizes, today)):
        raise _refusal(file, mistakes)
    return Sheet(rules, [note for rule in rules for note in _notes(rule, vocabulary, today)])


def _split_header(file: str, rows: dict[int, list[str]]) -> tuple[list[str], dict[int, list[str]]]:
    """The header is the first row to name a column, and only titles may stand above it."""
    known = spellings(COLUMNS)
    naming = (number for number, row in rows.items() if spellings(row).keys() & known.keys())
    if not (top := next(naming, None)):
        raise DataError(f"{file} has no header. Start it with the row: {','.join(COLUMNS)}")
    for number, row in rows.items():
        if number < top and spellings(row).keys() & _UNUSED.keys():
            raise _refusal(file, {number: f"this rule is above the header, in row {top}."})
    try:
        header = [name and choose("column", name, known) for name in rows[top]]
    except Mistake as mistake:
        raise _refusal(file, {top: str(mistake)}) from None
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise _refusal(file, {top: f"there is more than one column {twice[0]}."})
    if "action" not in header:
        raise _refusal(file, {top: "there is no column action."})
    return header, {
        number: row for number, row in rows.items() if number > top and row != rows[top]
    }


def _filled(header: list[str], cells: list[str]) -> dict[str, str]:
    """The row's cells by column, or nothing if it is only a note."""
    filled = {name: text for name, text in zip_longest(header, cells, fillvalue="") if text}
    if "" in filled:
        raise Mistake(f"{filled['']!r} is in a column with no name.")
    return {} if filled.keys() == {"note"} else filled


def _rule(row: int, filled: dict[str, str], vocabulary: Vocabulary, products: pl.DataFrame) -> Rule:
    if "action" not in filled:
        raise Mistake("the action is missing. Write block, pin or match.")
    values = {column: vocabulary.read(_in_catalog(column), text) for column, text in filled.items()}
    rule = Rule.model_validate(values | {"row": row})
    _require_complete(rule)
    _require_consistent(rule, products)
    return rule


def _in_catalog(column: str) -> str:
    return "category" if column == "product_category" else column


def _require_complete(rule: Rule) -> None:
    if unused := [name for name in _UNUSED[rule.action] if getattr(rule, name)]:
        raise Mistake(f"a {rule.action} takes no {unused[0]}. Leave it empty.")
    if rule.action == "block" and not any(getattr(rule, name) for name in _SUBJECTS):
        raise Mistake(
            "a block needs a product_id, a brand, a product_type, a product_category "
            "or a driver_id."
        )
    if rule.action == "pin" and not (rule.driver_id and rule.product_id):
        raise Mistake("a pin needs a driver_id and a product_id.")
    if rule.action == "match" and not rule.attribute:
        raise Mistake("a match needs an attribute, the catalog column that must agree.")
    if rule.start and rule.end and rule.end < rule.start:
        raise Mistake(f"it ends on {rule.end}, before it starts on {rule.start}.")


def _require_consistent(rule: Rule, products: pl.DataFrame) -> None:
    """A row's cells must all match at once, so cells that contradict each other match nothing."""
    for id, column in (
        (rule.driver_id, "category"),
        (rule.product_id, "brand"),
        (rule.product_id, "product_type"),
        (rule.product_id, "product_category"),
    ):
        if id and (wanted := getattr(rule, column)):
            named = products.filter(pl.any_horizontal(pl.col("product_id", "parent_id") == id))
            if len(named) and wanted.lower() not in named[_in_catalog(column)].str.to_lowercase():
                raise Mistake(f"{id} does not have the {column} {wanted!r}, so nothing matches.")


def _notes(rule: Rule, vocabulary: Vocabulary, today: date) -> Iterator[str]:
    if rule.end and rule.end < today:
        yield f"row {rule.row} ended on {rule.end}"
        return
    for column in (*_SUBJECTS, "attribute", "category"):
        if (value := getattr(rule, column)) and not vocabulary.has(_in_catalog(column), value):
            yield f"row {rule.row}: the {column} {value!r} is no longer in the catalog"


def _refusal(file: str, mistakes: dict[int, str]) -> DataError:
    lines = [printable(f"  row {row}: {text}") for row, text in sorted(mistakes.items())]
    shown = lines if len(lines) <= _MAX_MISTAKES else [*lines[:_MAX_MISTAKES], "  and more"]
    return DataError("\n".join([f"{file} was not loaded, and nothing has changed.", *shown]))
