import json
from html.parser import HTMLParser

import polars as pl
import pytest

from pipelines.bundles.config import BundleConfig
from pipelines.errors import UsageError
from pipelines.gates.bundles import Baseline, check_bundles
from pipelines.gates.checks import Report
from pipelines.gates.config import GateConfig
from pipelines.gates.expectations import gx
from pipelines.gates.suites import check_suites, read_suite
from pipelines.tables import BUNDLES
from tests.small_shops import catalog_of

MARKUP = "<img src=x onerror=alert(1)>"
CATALOG = catalog_of(
    "abcd",
    title=["pan", "lid", "sofa", MARKUP],
    price=[10.0, 5.0, 30.0, 90.0],
    attributes=['{"colour": "red"}', None, '{"colour": "blue"}', "{}"],
)


@pytest.fixture
def suite(tmp_path):
    def write(kind, severity="critical", **kwargs):
        expectation = {"type": f"expect_{kind}", "kwargs": kwargs, "severity": severity}
        (path := tmp_path / "suite.yaml").write_text(
            json.dumps({"name": "ours", "expectations": [expectation]})
        )
        return str(path)

    return write


def judged(path):
    return Report([*check_suites([path], {"catalog": CATALOG})], force=False)


def test_a_suite_that_great_expectations_saved_holds_back_the_category_that_breaks_it(tmp_path):
    cheaper = gx.expectations.ExpectColumnPairValuesAToBeGreaterThanB(
        column_A="driver_price", column_B="price"
    )
    context = gx.get_context(mode="file", project_root_dir=tmp_path)
    context.suites.add(gx.ExpectationSuite("cheaper", [cheaper]))
    [path] = tmp_path.glob("gx/expectations/*.json")
    rows = {
        "category": ["pots", "home"],
        "driver_id": ["0000", "0002"],
        "product_id": ["0001", "0003"],
    }
    bundles = BUNDLES.conform(pl.DataFrame(rows | {"rank": 1, "score": 1.0, "source": "observed"}))
    baseline = Baseline(bundles, set(), GateConfig(bundle_suites=[str(path)]))
    report = check_bundles(bundles, CATALOG, ["pots", "home", "empty"], BundleConfig(), baseline)
    assert [(x.subject, x.check.name) for x in report.failures] == [("home", "suite cheaper")]
    assert "(driver_price, price): 1 unexpected" in report.complaint()
    assert not Report(report.outcomes, force=True).failures


def test_a_suite_sees_the_catalogs_own_columns_and_fails_on_a_misspelt_one(suite):
    kind = "column_values_to_be_in_set"
    assert not judged(suite(kind, column="colour", value_set=["red", "blue"])).failures
    assert "such as 'blue'" in judged(suite(kind, column="colour", value_set=["red"])).complaint()
    misspelt = judged(suite(kind, "warning", column="color", value_set=["red"]))
    assert "does not exist" in misspelt.complaint()
    assert "does not exist" in misspelt.files("gate")["gate.html"]


def test_a_warning_is_reported_and_stops_nothing(suite):
    report = judged(suite("table_row_count_to_be_between", "warning", min_value=5))
    assert not report.failures
    assert "only a warning: expect_table_row_count_to_be_between(): found 4" in report.text()


@pytest.mark.parametrize(
    ("kind", "kwargs"),
    [
        ("column_values_to_match_regex", {"regex": "^[a-z]+$"}),
        ("column_distinct_values_to_be_in_set", {"value_set": ["pan"]}),
        ("column_most_common_value_to_be_in_set", {"value_set": ["<img>"]}),
        ("column_max_to_be_between", {"max_value": 1}),
    ],
)
def test_the_page_shows_a_title_as_text_and_loads_nothing(suite, kind, kwargs):
    rows = CATALOG.tail(1)
    outcomes = [*check_suites([suite(kind, column="title", **kwargs)], {MARKUP: rows})]
    parser, tags, text = HTMLParser(), set(), []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    parser.feed(Report(outcomes, False).files("gate")["gate.html"])
    assert not tags & {"img", "script", "link"}
    assert MARKUP in "".join(text)


def test_a_wrong_suite_is_refused_and_not_skipped(suite, tmp_path):
    for kind, kwargs in (("nothing", {}), ("column_values_to_be_unique", {"colum": "title"})):
        with pytest.raises(UsageError, match=r"suite\.yaml: expectation 1 is wrong"):
            read_suite(suite(kind, **kwargs))
    for text in ("", "[1]", '{"name": "x", "expectations": []}', "{"):
        (tmp_path / "bad.json").write_text(text)
        with pytest.raises(UsageError, match="Cannot use the suite"):
            read_suite(str(tmp_path / "bad.json"))
    with pytest.raises(UsageError, match="No such file"):
        read_suite(str(tmp_path / "absent.json"))


def test_a_catalog_that_breaks_a_suite_stops_the_build(gotogether, suite, tmp_path):
    path = suite("column_values_to_be_between", column="price", max_value=100)
    flags = "--run-id=a", "--set=sample.scale=0.2", f"--set=gates.catalog_suites=[{path}]"
    result = gotogether("build", "--warehouse", tmp_path, *flags)
    assert (result.code, "catalog: suite ours" in result.err) == (4, True)
    page = (tmp_path / "runs/a/input_gate.html").read_text()
    assert (
        page.index("catalog: suite ours") < page.index("Built-in checks") < page.index("null_ids")
    )
