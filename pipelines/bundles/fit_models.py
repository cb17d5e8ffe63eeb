"""The device models that each title names."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import polars as pl

from pipelines.bundles.fit_families import Family, learn_families
from pipelines.bundles.fit_titles import CODE, TIERS, is_a, plain_words

_INCHES = r"\d\din"


class Model(NamedTuple):
    """What a title says of a device. A part that it leaves open is empty.

    A model of no family is a size of any maker's device, with its noun as the line: a 13-inch
    laptop.
    """

    family: str
    line: str = ""
    code: str = ""
    size: str = ""

    def __str__(self) -> str:
        return "/".join(self).rstrip("/")


def device_models(products: pl.DataFrame) -> pl.Series:
    """For each product, the models that it names, as "family/line/code/size": "ipad/air/2".

    Reads the columns title, product_type and price. Row order changes nothing.
    """
    titles = products.select(
        pl.col("product_type").cast(pl.String),
        pl.col("price").cast(pl.Float64),
        noun=pl.col("product_type").cast(pl.String).str.to_lowercase().str.extract(r"(\w+)\W*$"),
        row=pl.int_range(pl.len(), dtype=pl.UInt32),
        words=plain_words(pl.col("title").cast(pl.String).fill_null("")),
    )
    found = pl.concat([_of_families(titles, learn_families(titles)), _of_any_maker(titles)])
    fits = found.group_by("row").agg(fits=pl.col("model").unique().sort())
    return titles.join(fits, "row", "left", maintain_order="left")["fits"].fill_null([])


def _of_families(titles: pl.DataFrame, families: dict[str, Family]) -> pl.DataFrame:
    """Titles are cut down to the words that matter, so that few distinct ones are left to read."""
    known = {*families, *TIERS}.union(*(part for family in families.values() for part in family))
    known |= {word.removesuffix("in") for word in known if word[0].isdigit()}
    words = titles.select("row", word="words").explode("word")
    naming = words.filter(pl.col("word").is_in(list(families)))
    gists = (
        words.join(naming, "row", "semi", maintain_order="left")
        .filter(pl.col("word").is_in(known))
        .group_by("row")
        .agg(gist=pl.col("word").str.join(" "))
    )
    read = pl.DataFrame(
        [
            (gist, str(model))
            for gist in gists["gist"].unique()
            for model in _read(gist.split(), families)
        ],
        {"gist": pl.String, "model": pl.String},
        orient="row",
    )
    return gists.join(read, "gist").select("row", "model")


def _read(words: list[str], families: dict[str, Family]) -> Iterator[Model]:
    """A family's name governs the words up to the next one. Sizes count wherever they stand."""
    starts = [place for place, word in enumerate(words) if word in families]
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        name, said = words[start], words[start + 1 : end]
        family = families[name]
        inches = {word for word in said if f"{word}in" in family.sizes}
        sizes = {*family.sizes.intersection(words), *(f"{word}in" for word in inches)}
        lines = family.lines.intersection(said)
        codes = set(_codes([word for word in said if word not in inches], family))
        for parts in product(lines or [""], codes or [""], sizes or [""]):
            yield Model(name, *parts)


def _codes(words: list[str], family: Family) -> Iterator[str]:
    """Codes with their variants: "6 / 6s plus" is two large phones, "13 / 13 pro" one of each."""
    variant: list[str] = []
    later: set[str] = set()
    after_code = False
    for word in reversed(words):
        if word in family.codes:
            if after_code and word in later:
                variant = []
            yield " ".join([word, *variant])
            later.add(word)
            after_code = True
        elif word in TIERS and word not in family.lines:
            variant = [word, "max"] if variant == ["max"] and not after_code else [word]
            after_code = False


def _of_any_maker(titles: pl.DataFrame) -> pl.DataFrame:
    """Sizes in inches of a type, such as "laptops", that cheaper types name with a size too."""
    word, price = pl.col("word"), pl.col("price")
    sized = titles.with_columns(
        size=pl.col("words").list.filter(is_a(_INCHES, pl.element()))
    ).filter(pl.col("size").list.len() > 0)
    uses = (
        sized.with_columns(
            word=pl.concat_list("words", plain_words(pl.col("product_type").fill_null("")))
        )
        .explode("word")
        .with_columns(word.str.strip_suffix("s"))
        .with_columns(own=word.eq_missing(pl.col("noun").str.strip_suffix("s")))
        .filter(~is_a(CODE, word), word != "#")
    )
    usual = uses.group_by("word").agg(
        device=price.filter("own").median(), accessory=price.filter(~pl.col("own")).median()
    )
    nouns = usual.filter(pl.col("device") >= 8 * pl.col("accessory"))
    return (
        uses.join(nouns, "word", "semi")
        .explode("size")
        .select("row", model=pl.format("/{}//{}", "word", "size"))
    )
