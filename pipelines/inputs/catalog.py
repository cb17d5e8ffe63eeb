"""From rows that describe products to the catalog: one row per product, in a fixed order."""

from dataclasses import dataclass

import polars as pl

from pipelines.errors import DataError, UsageError
from pipelines.inputs.config import InputConfig
from pipelines.inputs.parents import resolve_parents
from pipelines.inputs.prices import prices_paid, with_prices
from pipelines.inputs.product_keys import ProductKeys
from pipelines.inputs.summary import counted

WHOLE_SHOP = "all"
UNCATEGORISED = "uncategorised"
TEXT_COLUMNS = ("category", "subcategory", "product_type", "title", "brand", "parent_id")
LINKS = ("image_url", "url")
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("product_id", "category", "graph", *TEXT_COLUMNS[1:]), pl.String()),
        "price": pl.Float64(),
        "available": pl.Boolean(),
        **dict.fromkeys(("attributes", *LINKS, "withheld"), pl.String()),
    }
)

_WORKING = {"excluded": pl.Boolean(), "product_name": pl.String()}
_TOTAL = r"(?i)^((grand|sub) ?-?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtsumme)\W*$|^\W+$"


@dataclass(frozen=True)
class Catalog:
    """`products` has the columns of SCHEMA. `left_out` holds the ids of postage, fees and such."""

    products: pl.DataFrame
    left_out: pl.Series
    keys: ProductKeys


def build_catalog(
    rows: pl.DataFrame, config: InputConfig, notes: list[str], sales: pl.DataFrame | None = None
) -> Catalog:
    """The result does not depend on the order of `rows`. `sales` are those of `summarise_sales`."""
    priced = "price" in rows.columns
    rows = _without_totals(_conform(rows), notes)
    names = rows.select("product_id", pl.coalesce("product_name", "title"))
    products = resolve_parents(_merge_repeats(_one_spelling(rows), notes), notes)
    unwanted = pl.col("excluded") | _matches(config.catalog.not_merchandise)
    products, left_out = products.filter(~unwanted), products.filter(unwanted).sort("product_id")
    if len(left_out):
        titles = left_out.select(pl.coalesce("title", "product_id").unique(maintain_order=True))
        examples = "; ".join(titles.to_series().head(5))
        notes.append(f"left out {counted(len(left_out), 'product')}, such as: {examples}")
    if blank := products["category"].null_count():
        notes.append(f"put {counted(blank, 'product')} without a category in {UNCATEGORISED}")
        products = _one_spelling(products.with_columns(pl.col("category").fill_null(UNCATEGORISED)))
    products = _assign_graphs(products, config.category_groups, notes)
    _require_size(products, config.limits.max_category_products)
    products = products.select(*SCHEMA).sort("graph", "product_id")
    by_name = (
        names if config.events.columns.product_name or config.events.platform else names.clear()
    )
    keys = ProductKeys.of(products, left_out["product_id"], by_name)
    sold = prices_paid(sales, keys) if sales is not None and "price" in sales.columns else None
    return Catalog(with_prices(products, sold, priced, notes), left_out["product_id"], keys)


def known_pairs(pairs: pl.DataFrame, catalog: Catalog, notes: list[str]) -> pl.DataFrame:
    """The similar items that are two different products of the catalog, each pair once."""
    sides = ("product_id", "similar_id")
    items = pairs.with_columns(catalog.keys.find(pl.col(side)) for side in sides)
    known = items.filter(pl.all_horizontal(pl.col(sides) >= 0))
    if len(pairs) and not len(known):
        raise DataError(
            "No pair of similar items has both products in the catalog. "
            "Check similar_items.columns, and that both tables use the same ids."
        )
    if unknown := len(pairs) - len(known):
        notes.append(f"dropped {counted(unknown, 'pair')} of similar items not in the catalog")
    ids = catalog.products["product_id"]
    known = known.with_columns(ids.gather(known[side]).alias(side) for side in sides)
    different = known.filter(pl.col("product_id") != pl.col("similar_id"))
    return different.group_by(sides).agg(pl.max("score")).sort(sides)


def _conform(rows: pl.DataFrame) -> pl.DataFrame:
    """All the columns, with their defaults. Any run of white space in a name is one space."""
    defaults = {"category": WHOLE_SHOP}
    rows = rows.with_columns(
        pl.lit(defaults.get(name), dtype).alias(name)
        for name, dtype in (SCHEMA | _WORKING).items()
        if name not in rows.columns
    ).select(pl.col(name).cast(dtype) for name, dtype in (SCHEMA | _WORKING).items())
    names = pl.col(*TEXT_COLUMNS).str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars()
    price = pl.col("price")
    return rows.with_columns(
        names.replace("", None),
        pl.when(price >= 0).then(price),
        pl.col("available").fill_null(True),
        pl.col("excluded").fill_null(False),
    ).with_columns(pl.col(name).str.normalize("NFC") for name in ("title", "brand", "product_type"))


def _without_totals(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """A spreadsheet's last row may hold "Total" or a rule of dashes for an id, and no title."""
    title = pl.col("title")
    untitled = (title.str.contains(_TOTAL) | ~title.str.contains(r"\p{L}")).fill_null(True)
    products = rows.filter(~(pl.col("product_id").str.contains(_TOTAL) & untitled))
    if totals := len(rows) - len(products):
        notes.append(f"skipped {counted(totals, 'row')} of totals or dashes")
    return products


def _key(name: pl.Expr) -> pl.Expr:
    return name.str.normalize("NFKC").str.strip_chars(" .").str.to_lowercase()


def _one_spelling(rows: pl.DataFrame) -> pl.DataFrame:
    """Write every category as most of its rows do."""
    category = pl.col("category")
    spellings = rows.drop_nulls("category").group_by(category).len()
    order = ("len", category.str.len_bytes(), category)
    usual = category.sort_by(order, descending=[True, False, True]).first().over(_key(category))
    spellings = spellings.select(category, usual=usual.str.normalize("NFC"))
    return rows.with_columns(category.replace(spellings["category"], spellings["usual"]))


def _merge_repeats(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Each column takes its commonest value. One row that says unavailable is believed."""
    repeated, price = pl.col("product_id").is_duplicated(), pl.col("price")
    repeats = rows.filter(repeated)
    if repeats.is_empty():
        return rows
    merged = repeats.group_by("product_id").agg(
        pl.exclude("price", "available", "excluded").drop_nulls().mode().min(),
        pl.coalesce(price.filter(price > 0).mode().min(), price.min()),
        pl.col("available").all(),
        pl.col("excluded").any(),
    )
    notes.append(f"merged the repeated rows of {counted(len(merged), 'product')}")
    return pl.concat([rows.filter(~repeated), merged.select(rows.columns)])


def _matches(patterns: list[str]) -> pl.Expr:
    if not patterns:
        return pl.lit(False)
    whole = f"(?i)^(?:{'|'.join(patterns)})$"
    try:
        pl.Series([""]).str.contains(whole)
    except pl.exceptions.ComputeError as error:
        raise UsageError(f"Setting catalog.not_merchandise: {error}") from None
    return pl.any_horizontal(pl.col("title", "product_id").str.contains(whole)).fill_null(False)


def _assign_graphs(
    products: pl.DataFrame, groups: dict[str, list[str]], notes: list[str]
) -> pl.DataFrame:
    listed = [(group, name) for group, names in groups.items() for name in names]
    members = pl.DataFrame(listed, {"group": pl.String, "name": pl.String}, orient="row")
    members = members.with_columns(key=_key(pl.col("name"))).unique(["group", "key"]).sort("key")
    if len(twice := members.filter(pl.col("key").is_duplicated())):
        raise UsageError(f"category_groups puts {twice['name'][0]} in two groups. Keep it in one.")
    categories = products.select(pl.col("category").unique()).with_columns(
        key=_key(pl.col("category"))
    )
    if len(absent := members.join(categories, "key", "anti")):
        notes.append(f"category_groups names no known category: {', '.join(absent['name'])}")
    graphs = categories.join(members, "key", "left")
    group_keys = members.select(_key(pl.col("group"))).to_series().implode()
    if len(clash := graphs.filter(pl.col("group").is_null(), pl.col("key").is_in(group_keys))):
        raise UsageError(
            f"category_groups has a group named like the category {clash['category'][0]}, which "
            "is not in it. Add the category to the group, or rename the group."
        )
    graphs = graphs.select("category", graph=pl.coalesce("group", "category"))
    return products.drop("graph").join(graphs, "category", "left")


def _require_size(products: pl.DataFrame, limit: int) -> None:
    for graph, size in products.group_by("graph").len().sort("graph").iter_rows():
        if size > limit:
            raise DataError(
                f"The category {graph} has {size:,} products, and the limit is {limit:,}. Name a "
                "finer column in catalog.columns.category, or raise limits.max_category_products."
            )
