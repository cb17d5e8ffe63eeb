"""Recognising restricted goods, which are offered only beside their own kind."""

import re
from typing import Annotated

import polars as pl
from pydantic import StringConstraints

from pipelines.bundles.restricted_words import BUILT_IN, Words
from pipelines.settings import Settings

Phrase = Annotated[str, StringConstraints(pattern=r"[^\W_]")]

_SHELF = ("category", "subcategory", "product_type")
_AFTER_NOUN = r"\s*($|[,(|/]|- |\d|(with|in|from|bottles?|cans?)(\W|$))"


class Kind(Settings):
    """One kind of restricted goods."""

    enabled: bool = True
    """Whether this kind is restricted."""
    built_in: bool = True
    """Whether the built-in English words for it apply."""
    words: list[Phrase] = []
    """More words or phrases that mark it, in a category, subcategory, type or title. Case and a
    plural ending do not matter, and `*` stands for any letters."""
    exceptions: list[Phrase] = []
    """Words or phrases, in the same places, that clear a product whatever else it says."""


class RestrictedConfig(Settings):
    """Goods that are offered only beside their own kind."""

    tobacco: Kind = Kind()
    sexual_health: Kind = Kind()
    medicine: Kind = Kind()
    alcohol: Kind = Kind()
    weapon: Kind = Kind()
    other: dict[str, Kind] = {}
    """A shop's own kinds, by name: `{lottery: {words: [scratch card, lotto]}}`."""

    def kinds(self) -> dict[str, Kind]:
        """Those in force. A product of two kinds gets the first."""
        kinds = {name: kind for name, kind in self if isinstance(kind, Kind)} | self.other
        return {name: kind for name, kind in kinds.items() if kind.enabled}


def restricted_kinds(products: pl.DataFrame, config: RestrictedConfig) -> pl.Series:
    """Each product's kind, or null, from its category, subcategory, product_type and title."""

    def text(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.String) if name in products.columns else pl.lit(None, pl.String)

    texts = products.with_columns(
        shelf=pl.concat_str(*map(text, _SHELF), separator=" / ", ignore_nulls=True),
        title=text("title").fill_null(""),
    ).select(pl.col("shelf", "title").str.to_lowercase().str.replace_all("_", " ", literal=True))
    kinds = pl.repeat(None, len(texts), dtype=pl.String, eager=True).alias("restricted")
    for name, kind in reversed(config.kinds().items()):
        kinds.scatter(_rows_of(texts, kind, BUILT_IN.get(name) if kind.built_in else None), name)
    return kinds


def _rows_of(texts: pl.DataFrame, kind: Kind, words: Words | None) -> pl.Series:
    """One quick search finds the few products that the slower reading has to look at."""
    mentioned = marked = _has_phrase(kind.words)
    if words:
        mentioned |= _has(_any_of(words.shelves, words.names, words.nouns))
        marked |= _reads_as(words)
    suspects = texts.with_row_index().filter(mentioned)
    return suspects.filter(marked & ~_has_phrase(kind.exceptions))["index"]


def _reads_as(words: Words) -> pl.Expr:
    """English names a thing last, and a shelf's path narrows as it goes. So only the words after
    the last exception count: "chocolate chip lager" is beer, and "wine / wine glasses" is not."""
    shelf, title = pl.col("shelf"), pl.col("title")
    exception = _any_of(words.exceptions)
    on_shelf = _any_of(words.shelves, words.names, words.nouns)

    def ends_in(text: pl.Expr, pattern: str) -> pl.Expr:
        return text.str.replace(f"(?s)^.*{exception}", "").str.contains(pattern)

    first_phrase = title.str.replace(r"(?s)(,| - | with | in | for ).*", "")
    is_noun = first_phrase.str.contains(_any_of(words.nouns) + _AFTER_NOUN)
    shelved_elsewhere = shelf.str.contains(f"{exception}[^/]*$") & ~shelf.str.contains(on_shelf)
    return (
        ends_in(shelf, on_shelf)
        | ends_in(title, _any_of(words.names))
        | ends_in(first_phrase, _any_of(words.names))
        | (is_noun & ~title.str.contains(exception) & ~shelved_elsewhere)
    )


def _any_of(*lists: str) -> str:
    """ASCII word boundaries keep the search on the regex engine's fast path."""
    entries = re.split(r",\s+", re.sub(r"\|\n\s*", "|", ", ".join(lists)).strip())
    choices = "|".join(entries).replace(" ?", "[^a-z0-9]?").replace(" ", "[^a-z0-9]{1,3}")
    return rf"(?-u:\b)(?:{choices})(?:e?s)?(?-u:\b)".replace(r"\w", "[a-z]")


def _has_phrase(phrases: list[str]) -> pl.Expr:
    """Whether a product has any of a shop's own phrases, which may be in any script."""
    if not phrases:
        return pl.repeat(False, pl.len())
    choices = (r"\W+".join(re.findall(r"(?:[^\W_]|\*)+", phrase.lower())) for phrase in phrases)
    return _has(r"(?:^|\W)(?:{})(?:e?s)?(?:\W|$)".format("|".join(choices).replace("*", r"\w*")))


def _has(pattern: str) -> pl.Expr:
    return pl.col("shelf").str.contains(pattern) | pl.col("title").str.contains(pattern)
