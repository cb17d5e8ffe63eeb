import polars as pl
import pytest
from pydantic import ValidationError

from pipelines.bundles.restricted import RestrictedConfig, restricted_kinds

TITLES = {
    "tobacco": ["Marlboro Gold Cigarettes", "Mint Vape Pods", "Havana Cigars, 5 pack"],
    "alcohol": ["Spiced Rum 750ml", "Chocolate Chip Lager", "Red Wine"],
    "sexual_health": ["Thin Latex CONDOMS", "Early Pregnancy Test"],
    "medicine": ["Ibuprofen 200mg", "Cold & Flu Syrup", "Cherry Cough Drops", "DayQuil"],
    "weapon": ["Hunting Knife", "BB Gun", "9mm Pistol", "Pepper Spray"],
    None: [
        *("Ginger Beer", "Root Beer 12 oz", "Red Wine Vinegar", "Rum Cookies", "Vodka Sauce"),
        *("Beer-Battered Cod", "Wine Glasses", "Rubbing Alcohol", "Non-Alcoholic Lager"),
        *("Glue Gun", "Water Gun", "Water Pistol", "Kitchen Knives", "Shotgun Microphone"),
        *("Cigarette Pants", "Tobacco Scented Candle", "Midi Dress, Wine", "Medicine Ball"),
        *("Lubricant Eye Drops", "Pinot Grigio Salami", "Original Drumsticks", "Kale", None),
    ],
}


def kinds(rows, **settings):
    columns = dict.fromkeys(("category", "subcategory", "product_type", "title"), pl.String)
    products = pl.DataFrame(rows, columns, orient="row")
    return restricted_kinds(products, RestrictedConfig(**settings)).to_list()


@pytest.mark.parametrize("kind", TITLES)
def test_a_title_alone_is_enough(kind):
    found = kinds([(None, None, None, title) for title in TITLES[kind]])
    assert dict(zip(TITLES[kind], found, strict=True)) == dict.fromkeys(TITLES[kind], kind)


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (("Food & Drink", "Beer", None, "Chocolate Cake"), "alcohol"),
        (("drug gm", "beers/ales", "beeralemalt liquors", None), "alcohol"),
        (("drug gm", "tobacco other", "snuff", "1.2 oz"), "tobacco"),
        (("health", "family_planning", None, "Ultra Thin"), "sexual_health"),
        (("health", "smoking cessation", None, "Step 1"), "medicine"),
        (("Health & Beauty", None, None, "Aspirin"), "medicine"),
        (("Outdoor", None, None, "Hunting Knife with Leather Sheath"), "weapon"),
        (("Sports", "Guns", None, "Model 70"), "weapon"),
        (("Wine", "Wine glasses", None, "Bordeaux"), None),
        (("grocery", "condiments", "vinegar wine/rice", "vinegar wine/rice 12 oz"), None),
        (("frozen", "ice cream", None, "Brown Butter Bourbon"), None),
        (("tools", None, "glue guns", "Mini"), None),
        (("drug gm", "diapers", None, "Size 3"), None),
    ],
)
def test_the_narrowest_shelf_decides(row, kind):
    assert kinds([row]) == [kind]


def test_a_shop_adds_changes_and_switches_off_kinds():
    titles = [
        "Rødvin (75 cl)",
        "Weißbierglas",
        "Lager",
        "Aspirin",
        "Scratch-Cards",
        "Rifle",
        "Épée",
    ]
    assert kinds(
        [(None, None, None, title) for title in titles],
        alcohol={"words": ["RØDVIN", "*bier*"], "exceptions": ["*glas"]},
        medicine={"enabled": False},
        weapon={"built_in": False, "words": ["épée"]},
        other={"lottery": {"words": ["scratch card"]}},
    ) == ["alcohol", None, "alcohol", None, "lottery", None, "weapon"]


def test_a_word_that_would_match_everything_is_refused():
    with pytest.raises(ValidationError):
        RestrictedConfig(alcohol={"words": ["*"]})


def test_an_empty_catalog_has_no_kinds():
    assert kinds([]) == []
