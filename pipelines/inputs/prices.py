"""Each product's price, and which products the shop gives away."""

import polars as pl

from pipelines.inputs.product_keys import ProductKeys, name_keys
from pipelines.inputs.summary import counted

FREE = "free"
"""The `withheld` of a product that is given away."""

_MIN_UNPAID = 3  # fewer may be replacements or prizes, of a product that has a price
_PRICE = pl.col("price")


def prices_paid(sales: pl.DataFrame, keys: ProductKeys) -> pl.DataFrame:
    """Per `item`: the usual price `paid`, if anything ever was, and the rows that were `unpaid`."""
    items = sales.sort("rows", _PRICE).group_by(item=keys.find(pl.col("product_id"), name_keys()))
    return items.agg(pl.sum("unpaid"), paid=_PRICE.drop_nulls().last())


def with_prices(
    products: pl.DataFrame, sold: pl.DataFrame | None, listed: bool, notes: list[str]
) -> pl.DataFrame:
    """Set `price`, from `sold` unless prices are `listed`, and `withheld`. A price of 0 is null."""
    if sold is None:
        sold = pl.DataFrame(schema={"item": pl.Int32, "unpaid": pl.Int64, "paid": pl.Float64})
    numbered = products.with_columns(item=pl.int_range(pl.len(), dtype=pl.Int32))
    facts = numbered.join(sold, "item", "left", maintain_order="left")
    paid, unpaid = pl.col("paid"), pl.col("unpaid")
    always_unpaid = (unpaid >= _MIN_UNPAID) | ((unpaid > 0) & _PRICE.is_null())
    is_parent = pl.col("product_id").is_in(pl.col("parent_id").implode())
    costless = (paid.is_null() & (always_unpaid | ((_PRICE == 0) & ~is_parent))).fill_null(False)
    price = pl.when(_PRICE > 0).then(_PRICE) if listed else paid
    # Where zeros are the rule, they mean that the price is not known.
    mostly_priced = (price.is_not_null() & ~costless).sum() > costless.sum()
    facts = facts.with_columns(
        price=price, withheld=pl.when(costless & mostly_priced).then(pl.lit(FREE))
    )
    if len(gifts := facts.filter(withheld=FREE)):
        examples = "; ".join(gifts.select(pl.coalesce("title", "product_id")).to_series().head(3))
        notes.append(
            f"{counted(len(gifts), 'product')} given away free, and not offered: {examples}"
        )
    return facts.select(products.columns)
