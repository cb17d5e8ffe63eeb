import numpy as np
import polars as pl
import pytest

from pipelines.bundles.fit import Fit, device_models
from pipelines.sample.products import make_products

SHOP = {
    ("phones", 700): [
        *("Apple iPhone 7 128GB Black", "Apple iPhone 7 Plus 32GB", "Apple iPhone X 64GB"),
        *("Samsung Galaxy S21 5G", "Samsung Galaxy S21 Ultra 5G", "Samsung Galaxy S22+"),
    ],
    ("tablets", 650): ["Samsung Galaxy Tab S8 128GB", "Samsung Galaxy Tab S7 64GB"],
    ("cases", 20): [
        *("Moshi iPhone 7 / 8 Case", "Moshi iPhone X Case", "Speck iPhone Case 6 / 7 Plus"),
        *("Spigen Galaxy S21 Case", "Spigen Galaxy S21 Ultra Case", "Galaxy S22 Plus Cover"),
        *("Galaxy Tab S8 Folio", "Moshi iPhone 6 Case", "Car Mount for iPhone"),
    ],
    ("laptops", 1200): ['Apple MacBook Air 13.3" 8GB', "Dell XPS 13-inch", "Dell XPS 15.6 inch"],
    ("desktops", 800): ["Apple Mac mini 8GB", "Apple Mac Pro 16GB"],
    ("care plans", 90): ["AppleCare Plan Mac mini", "AppleCare Plan MacBook Air / Pro 13"],
    ("sleeves", 30): [
        *('Sleeve MacBook Air 11"', 'Sleeve MacBook Air 13"', "15-inch Laptop Sleeve"),
        *("13-inch Laptop Sleeve", 'Laptop Bag, up to 16"'),
    ],
    ("cameras", 2000): ["Canon EOS R5 Body", "Canon EOS 90D Kit"],
    ("grips", 150): ["Battery Grip EOS R5 / R6", "Battery Grip EOS 90D"],
    ("printers", 60): ["HP DeskJet 2130 Printer", "HP DeskJet 3755 Printer"],
    ("ink", 25): ["Black Ink for HP DeskJet 2130, 3630", "Black Ink for HP DeskJet 3755"],
    ("cables", 9): ["USB 3.0 Cable 2m", "USB 2.0 Cable 1m"],
    ("drives", 120): ["Rugged Portable Hard Drive 2TB USB 3.0"],
}


def catalog(shop):
    rows = [(title, kind, price) for (kind, price), titles in shop.items() for title in titles]
    return pl.DataFrame(rows, ["title", "product_type", "price"], orient="row")


@pytest.fixture(scope="module")
def products():
    products = catalog(SHOP)
    return products.with_columns(device_models(products))


@pytest.mark.parametrize(
    ("driver", "fits", "clashes"),
    [
        ("Apple iPhone 7 128GB Black", "Moshi iPhone 7 / 8 Case", "Moshi iPhone X Case"),
        ("Apple iPhone 7 128GB Black", "Car Mount for iPhone", "Speck iPhone Case 6 / 7 Plus"),
        ("Apple iPhone 7 Plus 32GB", "Speck iPhone Case 6 / 7 Plus", "Moshi iPhone 7 / 8 Case"),
        ("Apple iPhone X 64GB", "USB 3.0 Cable 2m", "Spigen Galaxy S21 Case"),
        ("Samsung Galaxy S21 5G", "Spigen Galaxy S21 Case", "Spigen Galaxy S21 Ultra Case"),
        ("Samsung Galaxy S22+", "Galaxy S22 Plus Cover", "Galaxy Tab S8 Folio"),
        ('Apple MacBook Air 13.3" 8GB', 'Sleeve MacBook Air 13"', 'Sleeve MacBook Air 11"'),
        ('Apple MacBook Air 13.3" 8GB', "13-inch Laptop Sleeve", "15-inch Laptop Sleeve"),
        (
            'Apple MacBook Air 13.3" 8GB',
            "AppleCare Plan MacBook Air / Pro 13",
            "AppleCare Plan Mac mini",
        ),
        ("Dell XPS 13-inch", 'Laptop Bag, up to 16"', "15-inch Laptop Sleeve"),
        ("Dell XPS 15.6 inch", "Moshi iPhone X Case", "13-inch Laptop Sleeve"),
        ("Canon EOS R5 Body", "Battery Grip EOS R5 / R6", "Battery Grip EOS 90D"),
        (
            "HP DeskJet 2130 Printer",
            "Black Ink for HP DeskJet 2130, 3630",
            "Black Ink for HP DeskJet 3755",
        ),
    ],
)
def test_an_accessory_must_fit(products, driver, fits, clashes):
    row = products["title"].to_list().index
    drivers, others = np.array([row(driver)] * 2), np.array([row(fits), row(clashes)])
    assert Fit(products).clashes(drivers, others).tolist() == [False, True]
    assert Fit(products).clashes(others, drivers).tolist() == [False, True]


def test_row_order_changes_nothing(products):
    assert device_models(products.reverse()).reverse().equals(products["fits"])


def test_other_shops_name_no_models():
    shop = {
        ("formula", 40): ["Formula Stage 1 12 oz", "Formula Stage 2 12 oz", "Milk 2% 1 gal"],
        ("baby food", 1): ["Pears Stage 1", "Peas Stage 2", "Milk 1% 12 oz", None, ""],
        ("coats", 200): ["Coat Size 10", "Coat for kids 4", "Vase Set of 3"],
        ("dresses", 90): ["Floral Mini Dress", "Floral Plus Size Dress"],
        ("shoes", 150): ["Nike Air Max 90", "Nike Air Zoom"],
        ("extras", 9): ["Floral Mini Bag", "Nike Air Socks", "Nike Pro Headband"],
        ("socks", 4): ["Socks Size 10", "Socks Size 12", "Socks for kids 6", "Cups set of 3"],
    }
    assert device_models(catalog(shop)).explode().drop_nulls().to_list() == []


@pytest.mark.parametrize("seed", range(3))
def test_numbered_ranges_of_many_makers_are_not_devices(seed):
    products = make_products(1, np.random.default_rng(seed))
    assert device_models(products).explode().drop_nulls().to_list() == []


def test_an_older_run_and_an_empty_catalog_have_no_clashes(products):
    rows = np.arange(len(products))
    older = products.with_columns(fits=pl.lit(None, pl.List(pl.String)))
    assert not Fit(older).clashes(rows, rows[::-1]).any()
    assert device_models(products.clear()).dtype == pl.List(pl.String)
    assert len(Fit(products.clear()).clashes(rows[:0], rows[:0])) == 0
