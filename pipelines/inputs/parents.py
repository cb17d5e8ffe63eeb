"""What a catalog's `parent_id` refers to, and what a variant takes from its parent's row."""

import polars as pl

from pipelines.inputs.summary import counted

PREFIX = "parent:"
"""Put before a parent id that is also the id of an unrelated product."""

_NONE = r"(?i)^(0+([.,]0+)?|-1|-+|none|null|nil|n/?a|false|no|no parent|default)$"
_KINDS = ("category", "product_type", "brand")
_INHERITED = (*_KINDS, "subcategory", "image_url", "url")
_LEVELS = 2
_MIN_CONTAINERS, _CONTAINER_SHARE = 5, 0.9

_PRODUCT, _PARENT = pl.col("product_id"), pl.col("parent_id")


def resolve_parents(products: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Afterwards, a `parent_id` that equals a `product_id` does refer to that product."""
    products = products.with_columns(pl.when(~_PARENT.str.contains(_NONE)).then(_PARENT))
    if not products.select(_PARENT.is_in(_PRODUCT.implode()).any()).item():
        return products
    if len(clashing := _coincidences(products)):
        renamed = pl.when(_PARENT.is_in(clashing.implode())).then(PREFIX + _PARENT)
        products = products.with_columns(parent_id=renamed.otherwise(_PARENT))
        notes.append(
            f"{counted(len(clashing), 'parent id')} are also ids of unrelated products, "
            f"and are written like {PREFIX}{clashing[0]}"
        )
    return _inherit(products, notes)


def _coincidences(products: pl.DataFrame) -> pl.Series:
    """The parent ids that equal a product's id only because two counters overlap.

    Ids of one form, such as all plain numbers, come from one counter, so they are judged together.
    """
    verdicts = _verdicts(products).filter(_PARENT.str.contains(r"\d"))
    form = _PARENT.str.replace_all(r"\d+", "0")
    rows, alike, unlike = (pl.col(name).sum().over(form) for name in ("row", "alike", "unlike"))
    contradicted = (unlike > alike) & (4 * unlike >= rows)
    mostly_dangling = (alike == 0) & (2 * rows < pl.len().over(form))
    return verdicts.filter("row", contradicted | mostly_dangling)["parent_id"].sort()


def _verdicts(products: pl.DataFrame) -> pl.DataFrame:
    """Per parent id: whether a `row` has that id, and is `alike` or `unlike` its variants."""
    words = pl.col("title").str.to_lowercase().str.extract_all(r"\w+").list.unique()
    products = products.select(_PRODUCT, _PARENT, *_KINDS, words=words)
    variants = products.filter(_PARENT != _PRODUCT)
    rows = products.rename({"product_id": "parent_id", "parent_id": "grandparent"})
    pairs = variants.join(rows.with_columns(row=True), "parent_id", "left", suffix="_above")
    differs = pl.any_horizontal(pl.col(kind) != pl.col(f"{kind}_above") for kind in _KINDS)
    facts = pairs.group_by(_PARENT).agg(
        pl.col("row").any(),
        suspect=(differs | (pl.col("grandparent") != _PARENT)).fill_null(False).all(),
    )
    alike = pl.col("shared").fill_null(0) >= 0.5
    unlike = ~alike & (pl.col("suspect") | pl.col("named").fill_null(False))
    return facts.join(_titles(products, variants), "parent_id", "left").select(
        _PARENT, "row", alike=alike, unlike=unlike
    )


def _titles(products: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    """How much of a parent row's title its variants' titles have `shared`, rare words counting
    most; and whether they are `named`, by a word in all of them, or are only "Red" and "Blue".
    """
    every = products.select(parent_id=_PRODUCT, word="words").explode("word").drop_nulls()
    every = every.with_columns(weight=((len(products) + 1) / pl.len().over("word")).log())
    below = variants.select(_PARENT, word="words", variants=pl.len().over(_PARENT)).explode("word")
    below = below.drop_nulls().group_by(_PARENT, "word").agg(in_all=pl.len() == pl.max("variants"))
    weight, found = pl.col("weight"), pl.col("in_all").is_not_null()
    shared = every.join(below, ["parent_id", "word"], "left").group_by(_PARENT)
    named = below.group_by(_PARENT).agg(named=pl.col("in_all").any())
    return shared.agg(shared=weight.filter(found).sum() / weight.sum()).join(named, "parent_id")


def _inherit(products: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Fill a variant's blanks from its parent's row, and make it unavailable with its parent.

    A row that is its own parent is one of the variants, and only sells out for itself. Where
    nearly all parents are unavailable, that says only that a parent is not itself for sale.
    """
    was_available = len(products.filter("available"))
    is_parent = _PRODUCT.is_in(_PARENT.implode()) & _PARENT.ne_missing(_PRODUCT)
    parents = products.filter(is_parent)["available"]
    containers = len(parents) >= _MIN_CONTAINERS and (~parents).sum() >= _CONTAINER_SHARE * len(
        parents
    )
    for _ in range(_LEVELS):
        above = products.filter(is_parent).select(*_INHERITED, "available", parent_id=_PRODUCT)
        joined = products.join(above, "parent_id", "left", suffix="_above")
        products = joined.with_columns(
            *(pl.coalesce(name, f"{name}_above") for name in _INHERITED),
            pl.col("available") & (pl.col("available_above").fill_null(True) | bool(containers)),
        ).select(products.columns)
    if withdrawn := was_available - len(products.filter("available")):
        notes.append(f"{counted(withdrawn, 'variant')} unavailable because the parent is")
    return products
