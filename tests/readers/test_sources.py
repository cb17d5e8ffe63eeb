import bz2
from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter

from pipelines.errors import DataError
from pipelines.inputs.config import EventSource
from pipelines.readers.sources import open_table, reading

CLEAN = 'cart_id,product_id,title\n1,007,"Café, ""large"""\n2,7,"Two\nlines"\n'
ROWS = [("1", "007", 'Café, "large"'), ("2", "7", "Two\nlines")]


@pytest.fixture
def read(spark):
    def read(path, **settings):
        table = open_table(spark, EventSource(path=str(path), **settings), "events")
        columns = [table.find(name).value for name in ("cart_id", "product_id", "title")]
        with reading(table.label):
            return sorted(map(tuple, table.frame.select(columns).where(~table.malformed).collect()))

    return read


ORDINARY = {
    "semicolons": CLEAN.replace(",", ";").replace("é;", "é,"),
    "tabs": CLEAN.replace(",", "\t").replace("é\t", "é,"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "old mac line ends": CLEAN.replace("\n", "\r").replace("Two\r", "Two\n"),
    "title and blank rows": f"Orders of March\n\n{CLEAN}\n,,\n",
    "title padded by a spreadsheet": f"Orders,March,\n,,\n{CLEAN}",
    "spaced header": CLEAN.replace("cart_id,product_id,", "Cart ID , Product-Id, "),
    "backslashes": CLEAN.replace('""large""', r"\"large\""),
    "a row too long": f"{CLEAN}3,8,Mug, blue\n",
}


@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_files_read_like_a_clean_one(read, write, form):
    assert read(write("orders [1] 100%.csv", ORDINARY[form].encode())) == ROWS


def test_a_description_of_many_lines_does_not_decide_the_delimiter(read, write):
    page = 'Light | strong | 9" wide\n' * 9_000 + "The end"
    quoted = page.replace('"', '""')
    assert read(write("e.csv", f'cart_id,product_id,title\n1,a,"{quoted}"\n')) == [("1", "a", page)]


def test_one_workbook_may_hold_notes_orders_over_two_sheets_and_products(load, kept, tmp_path):
    header, noon = ["Cart ID", "product_id", "event_time"], datetime(2024, 3, 1, 12)
    sheets = {
        "Notes": [["Read me"]],
        "March": [["Orders"], [], header, [1, 123456789012, noon], [], header, [1, "007", 45352.5]],
        "Products": [
            ["product_id", "price"],
            ["007", 1.234],
            [123456789012, 15],
            ["Total", 16.234],
        ],
        "More": [header, [2, 7, noon]],
    }
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx", {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)

    inputs = load(*[str(tmp_path / "shop.xlsx")] * 2)

    assert inputs.catalog.select("product_id", "price").rows() == [
        ("007", 1.234),
        ("123456789012", 15),
    ]
    rows = kept(inputs)
    assert rows["product_id"].to_list() == ["007", "007", "123456789012"]
    assert (set(rows["time"]), inputs.summary.dropped) == ({1_709_294_400_000}, {})


def test_settings_override_the_sniffer(read, write):
    text = b"product_id\r\ncart_id~product_id~title\r\n1~a~'Mug~ it''s blue'\r\n"
    settings = {"delimiter": "~", "quote": "'", "skip_rows": 1, "multiline": False}
    assert read(write("e.csv.bz2", bz2.compress(text)), **settings) == [
        ("1", "a", "Mug~ it's blue")
    ]


def test_each_file_of_a_folder_is_read_by_its_own_header(read, write, tmp_path):
    write("a.csv", "cart_id,product_id,title\n1,a,Mug\n")
    write("march/b.csv.gz", "Title,note,Product ID,cart_id\nNULL,x,'007,2\n")
    write("empty.csv", "")
    write("README.md", "Not data")
    assert read(tmp_path) == [("1", "a", "Mug"), ("2", "007", None)]
    assert read(tmp_path / "a*.csv") == [("1", "a", "Mug")]

    write("c.csv", "cart_id,product_id\n3,c\n")
    with pytest.raises(DataError, match=r"c\.csv has no column title"):
        read(tmp_path)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_another_encoding_is_a_setting(read, write, encoding):
    path = write("e.csv", CLEAN.encode(encoding))
    assert read(path, encoding=encoding) == ROWS
    with pytest.raises(DataError, match=r"is not utf-8 text.*events\.encoding"):
        read(path)
    with pytest.raises(DataError, match=r"events\.encoding"):
        read(write("utf8.csv", CLEAN), encoding=encoding)


def test_an_unclosed_quote_cannot_swallow_rows_unseen(read, write):
    path = write("e.csv", 'cart_id,product_id,title\n1,a,"Mug\n' + "2,b,Pot\n" * 9)
    with pytest.raises(DataError, match="Close the quote"):
        read(path, delimiter=",")


def test_json_numbers_stay_as_written(read, write):
    lines = '{"cart_id": 12345678901234567891, "product_id": "007", "title": "Mug"}\n{"cut off\n'
    assert read(write("e.jsonl.gz", lines)) == [("12345678901234567891", "007", "Mug")]


def test_parquet_in_plain_subfolders_is_not_overlooked(read, write, tmp_path):
    for name in ("a.parquet", "2024/03/b.parquet"):
        write(name, {"cart_id": [1], "product_id": [name], "title": ["Mug"]})
    write("notes.md", "Not data")
    assert len(read(tmp_path)) == 2


def test_a_wrong_byte_deep_in_a_file_is_found(load, write):
    start = b"cart_id,product_id,title\n" + (b"1,a," + b"x" * 500 + b"\n") * 300
    with pytest.raises(DataError, match="is not utf-8 text"):
        load(write("e.csv", start + "2,b,Café\n".encode("windows-1252")))
    already_damaged = load(write("e.csv", start + "2,b,Caf\ufffd\n".encode()))
    assert already_damaged.summary.products == 2


def test_partitioned_parquet_delta_and_catalog_tables(read, write, spark, tmp_path):
    from deltalake import write_deltalake

    write("parts/cart_id=1/part.parquet", {"product_id": ["a"], "title": ["Mug"]})
    assert read((tmp_path / "parts").as_uri()) == [("1", "a", "Mug")]

    frame = spark.read.parquet(str(tmp_path / "parts"))
    frame.createOrReplaceTempView("shop_orders")
    assert read("shop_orders") == [(1, "a", "Mug")]

    for mode in ("append", "overwrite"):
        write_deltalake(tmp_path / "delta", frame.toArrow(), mode=mode)
    assert read(tmp_path / "delta") == [(1, "a", "Mug")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.xlsx", "PK", "cannot be opened as a workbook"),
        ("e.parquet", "not Parquet at all", r"Spark cannot read .*e\.parquet"),
        ("e.csv", "\n", "is empty"),
        ("e.json", '[\n{\n"cart_id": 1\n}\n]', "one object a line"),
        ("at 10:30.csv", CLEAN, "colon"),
    ],
)
def test_what_is_not_a_table_is_named(read, write, name, content, message):
    with pytest.raises(DataError, match=message):
        read(write(name, content))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("nowhere/*.csv", "does not exist"),
        ("no_such_orders", "not a file, a folder or a table"),
        ("package://not_installed/e.csv", "pip install not_installed"),
    ],
)
def test_what_is_missing_is_named(read, path, message):
    with pytest.raises(DataError, match=message):
        read(path)


def test_a_file_without_a_header_does_not_have_its_ids_listed(load, write):
    with pytest.raises(DataError, match="needs a header row") as error:
        load(write("e.csv", "order-55501,mug\norder-55502,pot\n"))
    assert "55501" not in str(error.value)


def test_only_local_paths_are_made_absolute():
    for path in (None, "s3a://bucket/events", "hdfs:/events", "sales.orders", "/data/e.csv"):
        assert EventSource(path=path).absolute() == path
    for path in ("orders.csv", "data/*.gz"):
        assert EventSource(path=path).absolute() == str(Path.cwd() / path)
