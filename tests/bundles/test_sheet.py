from datetime import date

import polars as pl
import pytest

from pipelines.bundles.rules.model import Rule
from pipelines.bundles.rules.sheet import load_sheet
from pipelines.errors import DataError, UsageError
from pipelines.tables import PRODUCTS

TODAY = date(2030, 6, 15)
PIN = "action,driver_id,product_id,start,end\n"
products = PRODUCTS.conform(
    pl.DataFrame(
        [
            ("mixer", "Stand Mixer", "mixer", "Hearth", None, '{"Bowl size":"5"}'),
            ("mixer-2", "Hand Mixer", "mixer", "Hearth", None, None),
            ("bowl-red", "Red Bowl", "bowl", "Café Noir", "BOWL", None),
            ("bowl-blue", "Blue Bowl", "bowl", "Café Noir", "BOWL", None),
            ("hook", "Dough Hook", "hook", "Hearth", None, None),
            ("00042", "Whisk", "whisk", None, None, None),
        ],
        ["product_id", "title", "product_type", "brand", "parent_id", "attributes"],
        orient="row",
    ).with_columns(category=pl.lit("kitchen"), family="parent_id")
)


@pytest.fixture
def load(tmp_path):
    def load(content, loaded=(), encoding="utf-8"):
        file = tmp_path / "rules.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_sheet(str(file), products, {"kitchen": 2}, list(loaded), TODAY, encoding)

    return load


def test_cells_are_read_as_the_catalog_spells_them(load):
    sheet = load("Action, Product Type,attribute,CATEGORY,note\nMatch , BOWL,bowl_size,Kitchen,=A1")
    expected = {"product_type": "bowl", "attribute": "Bowl size", "category": "kitchen"}
    assert sheet == ([Rule(row=2, action="match", note="=A1", **expected)], [])


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('\ufeffaction,brand,note\r\nblock,Café Noir,"a, b; c"\r\n', "utf-8"),
        ('action;brand;note;\nblock;Café\xa0Noir;"a, b; c";\n;;;\n', "windows-1252"),
        ('action;brand;note\nblock;Café Noir;"a, b; c"\n;;one, two, three, four, five', "utf-8"),
        ("action\tbrand\tnote\rblock\tCafé Noir\ta, b; c", "utf-16"),
    ],
)
def test_a_sheet_is_read_however_it_was_saved(load, content, encoding):
    rules = load(content.encode(encoding), encoding=encoding).rules
    assert rules == [Rule(row=2, action="block", brand="Café Noir", note="a, b; c")]


def test_rows_are_numbered_as_in_the_spreadsheet(load):
    text = 'Our rules\n\naction,product_id,note\nblock,hook,"two\nlines"\n,,Summer\n\nblock,BOWL,\n'
    assert [rule.row for rule in load(text).rules] == [4, 7]


def test_a_header_alone_is_a_sheet_without_rules(load):
    assert load("action,product_id\n").rules == []


@pytest.mark.parametrize(
    "text", ["2030-07-31", "2030/7/31 00:00:00", "31.07.2030", "7/31/2030", '"July 31, 2030"']
)
def test_dates_with_one_reading_are_accepted(load, text):
    assert load(f"action,product_id,end\nblock,hook,{text}").rules[0].end == date(2030, 7, 31)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no header"),
        ("action,prodcut_id\n", "row 1: .*'prodcut_id'. Did you mean 'product_id'"),
        ("action,brand,Brand\n", "row 1: there is more than one column brand"),
        ("product_id\nhook", "row 1: there is no column action"),
        ("block,hook\naction,product_id\n", "row 1: this rule is above the header"),
        ("action,product_id\nblock,hook,mixer", "row 2: 'mixer' is in a column with no name"),
        ('action,brand,note\nblock,Hearth,"open\nblock,Café Noir,\n', "row 2: .*quotes"),
        ("action,product_id\nblok,hook", "row 2: .*Did you mean 'block'"),
        ("action,product_id\nhide,hook", "row 2: .*'block', 'match', 'pin'"),
        ("action,product_id\n,hook", "row 2: the action is missing"),
        ("action,product_id\nblock,hoook", r"row 2: .*Did you mean Dough Hook \[hook\]"),
        ("action,product_id\nblock,42", r"row 2: .*Did you mean Whisk \[00042\]"),
        ("action,product_id\nblock,whisk", r"row 2: .*Did you mean Whisk \[00042\]"),
        ("action,product_id\nblock,1.23E+11", "row 2: .*format the column as text"),
        ("action,brand\nblock,Haerth", "row 2: .*Did you mean 'Hearth'"),
        ("action,product_type\nblock,bowls", "row 2: .*Did you mean 'bowl'"),
        ("action,brand,category\nblock,Hearth,kitchn", "row 2: .*Did you mean 'kitchen'"),
        ("action,attribute\nmatch,bowl sise", "row 2: .*Did you mean 'Bowl size'"),
        ("action,brand,end\nblock,Hearth,2030-02-30", "row 2: end '2030-02-30' is not a date"),
        ("action,brand,end\nblock,Hearth,1/2/2031", "row 2: .*2031-01-02 or 2031-02-01"),
        (PIN + "pin,mixer,hook,2031-01-02,2031-01-01", "row 2: it ends .* before it starts"),
        ("action,category\nblock,kitchen", "row 2: a block needs"),
        ("action,brand,attribute\nblock,Hearth,brand", "row 2: a block takes no attribute"),
        ("action,product_id,brand\nblock,BOWL,Hearth", "row 2: BOWL does not have the brand"),
        ("action,product_type\nmatch,bowl", "row 2: a match needs an attribute"),
        (PIN + "pin,,hook", "row 2: a pin needs"),
        (PIN + "pin,hook,hook", "row 2: hook is pinned to itself"),
        (PIN + "pin,bowl-red,bowl-blue", "row 2: bowl-blue is a substitute of bowl-red"),
        (PIN + "pin,mixer,BOWL", "row 2: BOWL is a parent_id"),
        (PIN + "pin,mixer,bowl-red\npin,mixer,bowl-blue", r"row 3: .*of bowl-red \(row 2\)"),
        (
            PIN + "pin,mixer,hook,2031-01-01\npin,mixer,00042\npin,mixer,bowl-red",
            "row 4: mixer has 2 slots, and rows 2, 3 pin them all",
        ),
        ("action,brand\nblock,Café Noir".encode("windows-1252"), "--encoding"),
    ],
)
def test_a_mistake_is_refused_with_its_row(load, content, message):
    with pytest.raises(DataError, match=message):
        load(content)


def test_every_mistake_is_listed_up_to_a_limit(load):
    with pytest.raises(DataError, match=r"(?s)row 2: .*row 21: [^\n]*\n  and more$"):
        load("action,product_id\n" + "block,nothing\n" * 30)


def test_an_unknown_encoding_is_a_usage_error(load):
    with pytest.raises(UsageError, match="no encoding"):
        load("action\n", encoding="ansi-ish")


def test_a_pin_may_be_of_the_drivers_type(load):
    assert len(load(PIN + "pin,mixer,mixer-2").rules) == 1


def test_pins_that_take_turns_can_share_a_slot(load):
    rows = "pin,mixer,hook\npin,mixer,bowl-red,,2030-12-31\npin,mixer,bowl-blue,2031-01-01"
    assert len(load(PIN + rows).rules) == 3


def test_what_was_delisted_since_the_last_load_still_loads(load):
    text = "action,driver_id,product_id,brand\npin,mixer,gone,\nblock,,,Defunct"
    loaded = [
        Rule(row=9, action="block", product_id="gone"),
        Rule(row=10, action="block", brand="Defunct"),
    ]
    assert load(text, loaded).notes == [
        "row 2: the product_id 'gone' is no longer in the catalog",
        "row 3: the brand 'Defunct' is no longer in the catalog",
    ]
    with pytest.raises(DataError, match=r"(?s)row 2: .*'gone'.*row 3: .*'Defunct'"):
        load(text)
