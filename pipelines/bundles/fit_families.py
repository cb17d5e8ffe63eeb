"""Learning a catalog's device families, such as "galaxy", and the words that name their models.

Many words are followed by a number: "USB 3", "SPF 30". What sets a device apart is that other
products are made for it. Either their titles say so, or the shop sells the device itself: dear
products begin with its name, and cheap ones of another type repeat it.
"""

from typing import NamedTuple

import polars as pl

from pipelines.bundles.fit_titles import CODE, SIZE, TIERS, is_a

_FOR = ("for", "fits", "compatible", "para", "pour", "für", "voor")
_NEVER = (
    *TIERS,
    *_FOR,
    *("and", "the", "with", "new", "size", "stage", "step", "level", "age", "ages", "set", "pack"),
    *("box", "kit", "number", "type", "model", "series", "gen", "class", "grade", "men", "women"),
    *("kids", "children", "boys", "girls", "baby", "babies", "toddlers", "adults", "dogs", "cats"),
)
_PRICE_GAP = 4
"""A device costs at least this many times its cheaper accessories."""
_HEAD = 4
"""A product's own name is among this many first words of its title."""

word, after, second, price, kind = map(pl.col, ("word", "after", "second", "price", "product_type"))


class Family(NamedTuple):
    """The words that name a family's models."""

    lines: frozenset[str]
    """Come before a code, as in "galaxy tab s8". Other tiers follow one: "galaxy s21 ultra"."""
    codes: frozenset[str]
    sizes: frozenset[str]


def learn_families(titles: pl.DataFrame) -> dict[str, Family]:
    """`titles` has a `row`, plain `words`, a `product_type`, its `noun`, and a `price`."""
    uses = _uses(titles.with_columns(of_type=pl.len().over("product_type")))
    devices = _devices(uses)
    own_lines = devices.filter(
        is_a("[a-z]{3,}|[a-z]", after),
        ~after.is_in(_NEVER),
        is_a(CODE, second),
        ~is_a(SIZE, second),
    ).filter(pl.len().over("word", "after") >= 2)
    names = {*devices["word"], *_said_to_be_for(uses)} - {*own_lines["after"]}
    return {
        name: _family(group, devices.filter(word=name), {*own_lines.filter(word=name)["after"]})
        for (name,), group in uses.filter(word.is_in(names)).group_by("word")
    }


def _uses(titles: pl.DataFrame) -> pl.DataFrame:
    """Each use of a word that could name a family. It is `named` if a model seems to follow."""

    def neighbour(step: int, of: pl.Expr = word) -> pl.Expr:
        return pl.when(pl.col("row").shift(-step) == pl.col("row")).then(of.shift(-step))

    words = (
        titles.filter(pl.col("words").list.len() > 0)
        .with_columns(place=pl.int_ranges(pl.col("words").list.len(), dtype=pl.UInt32))
        .explode("words", "place")
        .rename({"words": "word"})
    )
    known = words.select(word.unique())
    models = known.filter(is_a(CODE, word) | word.is_in(TIERS))["word"].implode()
    words = words.with_columns(
        before=neighbour(-1),
        after=neighbour(1),
        second=neighbour(2),
        named=neighbour(1, word.is_in(models)).fill_null(False),
        made_for=pl.any_horizontal(neighbour(-step, word.is_in(_FOR)) for step in (1, 2, 3)),
    )
    named = words.filter("named").select(word.unique())
    return words.join(named.filter(is_a("[a-z]{3,}", word), ~word.is_in(_NEVER)), "word", "semi")


def _devices(uses: pl.DataFrame) -> pl.DataFrame:
    """The uses in the titles of devices that the shop sells."""
    priced = uses.filter(price > 0).with_columns(
        kind.fill_null(pl.col("row").cast(pl.String)), leads=pl.col("place") < _HEAD
    )
    kinds = priced.group_by("word", "product_type").agg(price.median(), pl.col("leads").mean())
    dearest = kinds.filter(price >= 0.75 * price.max().over("word"), pl.col("leads") >= 0.75)
    devices = priced.filter("leads").join(dearest, ["word", "product_type"], "semi")
    others = priced.join(dearest, ["word", "product_type"], "anti")
    return devices.filter(
        word.is_in(_with_accessories(devices, others).implode()),
        word.is_in(_of_one_maker(priced).implode()),
        word.is_in(_established(devices).implode()),
    )


def _established(devices: pl.DataFrame) -> pl.Series:
    """Names that a good part of a type bears, or at least three of one maker's products in it."""
    ranges = devices.filter("named").group_by("word", "before", "product_type")
    sizes = ranges.agg(pl.len(), pl.first("of_type"))
    return sizes.filter(pl.col("len") >= (0.3 * pl.col("of_type")).clip(upper_bound=3))["word"]


def _of_one_maker(uses: pl.DataFrame) -> pl.Series:
    """Names that, on dear products, mostly follow one word or none. Any maker has a "deluxe 20"."""
    before = pl.col("before")
    is_brand = (before.is_null().mean() >= 0.9) & (pl.col("named").mean() < 0.5)
    dear = uses.filter("named", "leads", ~is_brand.over("word")).filter(
        price * _PRICE_GAP >= price.max().over("word")
    )
    share = (
        before.drop_nulls().unique_counts().max().fill_null(0) + before.null_count()
    ) / pl.len()
    return dear.group_by("word").agg(share=share).filter(pl.col("share") >= 0.7)["word"]


def _with_accessories(devices: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Names that have several models, one of which a far cheaper product repeats."""
    code = pl.coalesce(
        pl.when(is_a(CODE, after)).then(after), pl.when(is_a(CODE, second)).then(second)
    )
    uses = pl.concat([devices.with_columns(sold=True), others.with_columns(sold=False)])
    models = (
        uses.with_columns(named_share=pl.col("named").filter(pl.col("sold")).mean().over("word"))
        .filter("named", pl.col("sold") | word.ne_missing(pl.col("noun")))
        .group_by("word", "after", code.alias("code"))
        .agg(
            pl.first("named_share"),
            served=price.filter(pl.col("sold")).median()
            >= _PRICE_GAP * price.filter(~pl.col("sold")).min(),
        )
        .filter("served", pl.len().over("word") >= 2)
    )
    coded = models.filter(pl.col("code").is_not_null(), pl.col("named_share") >= 0.15)
    if coded.is_empty():
        return coded["word"]
    # A tier alone is weak evidence ("floral mini dress"), and counts only in a shop of devices.
    return pl.concat([coded, models.filter(pl.col("named_share") >= 0.75)])["word"]


def _said_to_be_for(uses: pl.DataFrame) -> pl.Series:
    """Words that follow "for" with several codes, and that seldom come without one."""
    coded = uses.filter("made_for", "named", is_a(CODE, after) | is_a(CODE, second))
    said = coded.filter(
        pl.struct(after, pl.when(after.is_in(TIERS)).then(second)).n_unique().over("word") >= 2
    )
    shares = (
        uses.join(said, "word", "semi")
        .group_by("word")
        .agg(pl.col("named", "made_for").fill_null(False).mean())
    )
    return shares.filter(pl.col("named") >= 0.5, pl.col("made_for") >= 0.25)["word"]


def _family(uses: pl.DataFrame, devices: pl.DataFrame, own_lines: set[str]) -> Family:
    after_a_code = uses.filter(is_a(CODE, after))["second"]
    lines = own_lines | {
        tier for tier in TIERS if (uses["after"] == tier).sum() > (after_a_code == tier).sum()
    }

    def following(rows: pl.DataFrame, pattern: str) -> frozenset[str]:
        words = pl.concat([rows["after"], rows.filter(after.is_in(lines))["second"]]).unique()
        return frozenset(words.filter(words.str.contains(f"^{pattern}$")))

    sizes = following(uses, SIZE)
    # Where the devices themselves have no codes, a number after their name is something else.
    coded = devices.is_empty() or following(devices, CODE) - sizes
    codes = following(uses if coded else uses.filter(after.is_in(lines)), CODE) - sizes
    return Family(frozenset(lines), codes, sizes)
