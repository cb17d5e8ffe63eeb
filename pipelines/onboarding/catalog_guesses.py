"""Guess the roles of the catalog's columns, once the product's is known."""

import polars as pl

from pipelines.onboarding.choices import Choices
from pipelines.onboarding.names import has_word
from pipelines.onboarding.samples import Sampled, agreement
from pipelines.readers.values import NO, YES

_FLAG = rf"(?i)^({'|'.join((*YES, *NO))}|-?\d+([.,]\d+)?)$"
_IMAGE = r"(?i)\.(jpe?g|png|webp|gif|avif)\b"
_TECHNICAL = (
    r"(?i)^(simple|variable|variation|variant|configurable|grouped|bundle|physical|product)\b"
)
_LOOKS = "colou?r|farbe|couleur|size|größe|taille|talla|material|pattern|appearance|gender|season"
_NESTED = 0.9
_MAX_CATEGORIES = 60


def guess_catalog(choices: Choices) -> None:
    """Names go first, so that a column that is plainly one thing is not taken for another."""
    choices.by_name("price", lambda x: x.is_number and x.coverage, "numbers")
    for role in ("discontinued", "available", "stock"):
        choices.by_name(role, _flags, "yes, no or counts")
    choices.by_name("image_url", lambda x: x.share(f"/|{_IMAGE}") > 0.9, "addresses")
    choices.by_name("url", lambda x: x.share("^(https?:/)?/") > 0.9, "addresses")
    choices.by_name("brand", lambda x: x.coverage, "any values")
    choices.by_name("title", _title_fit, "texts that seldom repeat")
    choices.by_name("subcategory", _groups, "values that group products")

    choices.by_values("image_url", lambda x: x.share(f"^https?://.*{_IMAGE}") > 0.9, "pictures")
    choices.by_values("url", lambda x: x.share("^https?://") > 0.9, "web addresses")
    choices.by_values("title", lambda x: x.is_words and _title_fit(x), "short, distinct phrases")
    choices.by_values("price", _like_prices, "its numbers look like prices")
    _parent(choices)
    _levels(choices)


def _flags(column: Sampled) -> bool:
    """A stock of 0 on every product means that the shop does not count it."""
    return column.share(_FLAG) > 0.98 and column.coverage * column.share(r"^0([.,]0+)?$") < 0.99


def _title_fit(column: Sampled) -> float:
    """Names are shorter than descriptions, and repeat less than the names of groups."""
    if column.is_number or column.is_date or (column.uniqueness < 0.1 and not column.is_few):
        return 0
    short = 1 - column.share("^.{90}")
    return 0.1 + 0.9 * column.coverage * short * (
        0.5 + 0.25 * (column.is_words + column.uniqueness)
    )


def _like_prices(column: Sampled) -> bool:
    return column.is_number and column.share(r"\p{Sc}|[.,](99|95|49|90?|00|50?)$") > 0.8


def _groups(column: Sampled) -> float:
    """Names serve better than the numbers that often stand beside them."""
    return not column.is_date and column.coverage * (0.8 if column.is_number else 1)


def _parent(choices: Choices) -> None:
    """Variants come in small families, and their titles begin alike."""
    title = choices.chosen.get("title")
    starts = title.values.str.to_lowercase().str.extract(r"^(\S+(?:\s+\w+)?)") if title else None

    def kinship(column: Sampled) -> float:
        if starts is None or not (column.is_code and 0.04 < column.uniqueness < 0.9):
            return 0
        alike = agreement(column.values, starts)
        return alike > 0.7 and alike * column.coverage

    def named(column: Sampled) -> float:
        return 1 if has_word(column.name, "parent|handle|group id|style id") else kinship(column)

    choices.by_name("parent_id", named, "small families")
    choices.by_values("parent_id", kinship, "its small families have like titles")


def _levels(choices: Choices) -> None:
    """A type is a fine group that titles reflect. A category is a coarse one that holds types."""
    title, parent = choices.chosen.get("title"), choices.chosen.get("parent_id")

    def is_level(column: Sampled) -> bool:
        by_family = parent is None or agreement(parent.values, column.values) > _NESTED
        sizable = column.distinct > 1 and column.uniqueness < 0.25 and column.coverage > 0.5
        words = not (column.is_number or column.share(_FLAG) > 0.9 or has_word(column.name, _LOOKS))
        return sizable and words and by_family and column.share("^.{60}") < 0.5

    def types(column: Sampled) -> float:
        commonest = column.filled.unique_counts().top_k(1).item() / len(column.values)
        return (
            (column.is_few or commonest <= 0.7)
            and column.share(_TECHNICAL) < 0.5
            and _groups(column)
        )

    def fine(column: Sampled) -> float:
        if not (title and is_level(column) and types(column)) or column.distinct < 5:
            return 0
        holders = [x for x in choices.columns if is_level(x) and _holds(x, column)]
        return bool(holders) and _shared_word(column, title) + len(holders) / 10

    choices.by_name("product_type", types, "values that group products")
    choices.by_values("product_type", fine, "fine groups that lie inside coarser ones")
    kind = choices.chosen.get("product_type")

    def holds_types(column: Sampled) -> bool:
        return bool(kind and column.distinct <= _MAX_CATEGORIES and _holds(column, kind))

    choices.by_name(
        "category",
        lambda x: _groups(x) * (0.5 + 0.5 * holds_types(x)),
        "values that group products",
    )
    choices.by_values("category", lambda x: is_level(x) and holds_types(x), "it holds whole types")


def _holds(coarse: Sampled, fine: Sampled) -> bool:
    return coarse.distinct < fine.distinct and agreement(fine.values, coarse.values) > _NESTED


def _shared_word(groups: Sampled, title: Sampled) -> float:
    """The share of products whose title has the commonest word of their group."""
    words = title.values.str.to_lowercase().str.extract_all(r"\p{L}{3,}").list.unique()
    rows = pl.DataFrame({"group": groups.values, "word": words}).explode("word").drop_nulls()
    tops = rows.group_by("group", "word").len().group_by("group").agg(pl.max("len"))
    return int(tops["len"].sum()) / len(words)
