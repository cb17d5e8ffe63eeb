import shutil
from types import SimpleNamespace

import polars as pl
import pytest
from mlflow import MlflowClient

from pipelines.config import validate
from pipelines.errors import DataError
from pipelines.personal.sources import read_interactions, read_kits
from pipelines.personal.table import PERSONAL
from pipelines.sample.config import SampleConfig
from pipelines.sample.store import generate
from pipelines.warehouse.store import Warehouse
from tests.personal.conftest import holding

QUICK = "--set=personal.bunca_steps=10"


@pytest.fixture(scope="module")
def first(built, gotogether, tmp_path_factory):
    root = shutil.copytree(built, tmp_path_factory.mktemp("personal") / "warehouse")
    result = gotogether("personalize", "--warehouse", root, QUICK)
    assert result.code == 0, result.err
    return SimpleNamespace(root=root, out=result.out, rows=Warehouse(str(root)).read(PERSONAL))


def test_every_customer_gets_a_full_list_with_reasons_that_hold(first):
    sizes = first.rows.group_by("customer_id").agg(pl.col("bundle_id").n_unique())
    assert (
        set(sizes["bundle_id"]) == {20} and len(sizes) > 3500 and sizes["customer_id"].has_nulls()
    )
    cited = first.rows.filter(reason="bought_before").rename({"because_id": "product_id"})
    events = generate(SampleConfig()).events.filter(pl.col("event_type") != "view")
    assert len(cited) and not len(cited.join(events, ["customer_id", "product_id"], "anti"))


def test_it_measures_itself_and_only_its_table_holds_ids(first):
    client = MlflowClient(f"sqlite:///{first.root}/mlflow.db")
    experiments = [x.experiment_id for x in client.search_experiments()]
    [run] = client.search_runs(experiments, "tags.kind = 'personal'")
    for method in ("popular", "ease", "bunca", "blend"):
        assert all(0 < run.data.metrics[f"{method}.{x}.recall_at_20"] < 1 for x in ("new", "all"))
    assert f"by {run.data.tags['method']}." in first.out and "guest-" not in first.out
    files = holding(first.root, "guest-")
    assert files and all(x.startswith("personal/") and "_delta_log" not in x for x in files)


def test_kits_and_interactions_are_ranked_without_a_forgotten_customer(first, gotogether, tmp_path):
    root, gone = shutil.copytree(first.root, tmp_path / "warehouse"), "guest-3210"
    assert holding(root, gone) and gotogether("forget", gone, "--warehouse", root).code == 0
    kits = {"a": [1, 2], "b": [3, 4], "c": [5, 6], "unknown": [1, 9999]}
    lines = [f"{kit};KITCHEN-{item:04}" for kit, items in kits.items() for item in items]
    (tmp_path / "kits.csv").write_text("\n".join(["Bundle ID;Product ID", *lines]))
    takes = [f"{gone},a", "guest-1,b", "only-here,b", "guest,a", "guest-2,c", "guest-2,other"]
    (tmp_path / "takes.csv").write_text("\n".join(["customer_id,bundle_id", *takes]))
    flags = f"--bundles={tmp_path}/kits.csv", f"--interactions={tmp_path}/takes.csv"
    result = gotogether("personalize", "--warehouse", root, *flags)
    assert "such as 'unknown'" in result.out and "nothing is measured" in result.out, result.err
    assert "Interactions: kept 5 of 6 rows" in result.out

    rows = Warehouse(str(root)).read(PERSONAL)
    best = rows.filter(pl.col("customer_id").is_null())
    assert best.select("bundle_id", "score").rows()[2] == ("a", 0)  # which only they had taken
    own = rows.filter(customer_id="only-here", rank=1).select("product_ids", "reason").row(0)
    assert own == (["KITCHEN-0003", "KITCHEN-0004"], "taken_before")
    assert not holding(root, gone)


def test_a_non_breaking_space_does_not_split_a_kit(spark, tmp_path):
    (file := tmp_path / "kits.csv").write_text("bundle_id,product_id\nmy\xa0kit,a\nmy kit,b\n")
    config = validate({"personal": {"bundles": {"path": str(file)}}})
    assert set(read_kits(spark, config.personal.bundles, config)["bundle_id"]) == {"my kit"}


def test_faulty_files_are_refused_without_quoting_a_customer(spark, tmp_path):
    (file := tmp_path / "rows.csv").write_text("customer_id,bundle_id,product_id\nsecret,,x\n")
    config = validate({"personal": {x: {"path": str(file)} for x in ("bundles", "interactions")}})
    with pytest.raises(DataError, match="Each needs bundle_id and product_id"):
        read_kits(spark, config.personal.bundles, config)
    with pytest.raises(DataError, match="1 of 1 row cannot be read") as error:
        read_interactions(spark, config.personal.interactions, config, has_drivers=False)
    assert "secret" not in str(error.value)
