import numpy as np

from pipelines.graphs.carts import to_carts
from pipelines.graphs.item_factors import tastes
from pipelines.graphs.pools import head_words
from pipelines.graphs.title_vectors import word_vectors
from tests.small_shops import catalog_of, to_events, to_rows


def test_the_head_word_names_the_article_and_not_its_colour_size_or_sauce():
    titles = ["Dijon Mustard 8 oz", "Mustard with Honey", "Mustard, Coarse", "Mustard Organic"]
    titles += ["Hot Ketchup", "Tomato Ketchups", "Zhoug", None]
    types = ["sauces"] * len(titles) + [f"other{i}" for i in range(30)]
    heads = head_words(catalog_of(types, title=titles + ["Pears Organic"] * 30))
    assert heads["head"][:8].to_list() == ["mustard"] * 4 + ["ketchup"] * 2 + ["", ""]


def test_tastes_part_two_kinds_of_customer_and_a_new_product_gets_that_of_its_words():
    titles = [f"{kind} thing{i}" for kind in ("vegan", "meaty") for i in range(21)]
    words, random = word_vectors(catalog_of("t" * 42, title=titles)), np.random.default_rng(0)
    carts = [(i, 21 * (i % 2) + random.permutation(20)[:5]) for i in range(1, 400)]
    carts += [(1000 + i, [random.integers(20), 21 + random.integers(20)]) for i in range(40)]
    rows = to_rows(carts)
    found = tastes(to_carts(to_events(rows), 30).bought, words, 4)
    assert min(found[20] @ found[:20].T) > 0 > max(found[20] @ found[21:].T)

    unordered = [row[:4] for row in rows]
    first, second = (to_carts(to_events(x), 30).bought for x in (unordered, unordered[::-1]))
    assert np.array_equal(tastes(first, words, 4), tastes(second, words, 4))
