"""An experiment on the sample store, from its start to the builds after it."""

import polars as pl

from pipelines.publishing.live import Live
from pipelines.stages.runs import begin
from pipelines.warehouse.experiments import StoredExperiment
from pipelines.warehouse.store import Warehouse


def test_the_whole_loop(gotogether, warehouse, tmp_path):
    def run(*args):
        result = gotogether(*args, "--warehouse", warehouse)
        assert result.code == 0, result.err
        return result.out

    def origins(arm):
        return set(Live(stored).in_arm(arm).bundles(category=["kitchen"])["origin"])

    stored, site = Warehouse(str(warehouse)), tmp_path / "site"
    control = Live(stored).bundles()
    started = run("experiment", "start", "trial", "--arm=top:method=best_sellers", "--arm=off")
    assert "it can detect a change of" in started
    assert Live(stored).bundles().equals(control)
    assert "best_seller" in origins("top") - origins("control")

    run("experiment", "simulate", "trial", "--out", site, "--days=120")
    files = [f"--{name}={site}/{name}.parquet" for name in ("exposures", "events")]
    printed = run("experiment", "report", "trial", *files)
    results, log = (
        StoredExperiment(stored, "trial").results(),
        pl.read_parquet(site / "exposures.parquet"),
    )
    assert "synthetic" in printed and printed.endswith(f"{results.verdict.sentence}\n")
    assert results.customers("off") == log.filter(arm="off")["customer_id"].n_unique()
    assert results.figures["click_through"]["top"].change.high < 0
    assert results.figures["coverage"]["off"].level.value == 0
    assert len(list(warehouse.glob("mlartifacts/**/changes.png"))) == 1
    assert not [x for x in warehouse.rglob("*") if x.is_file() and b"guest-1" in x.read_bytes()]
    run("report", "--out", page := tmp_path / "report.html")
    assert "click-based revenue" in page.read_text()

    # As the DAG runs them. A config file does not undo what is kept.
    (file := tmp_path / "shop.yaml").write_text("method: padded")
    run("graphs", "--run-id=night", "--category=kitchen", "--config", file)
    for stage in ("train", "score"):
        run(stage, "--run-id=night")
    assert "arm top (method=best_sellers)" in run("publish", "--run-id=night", "--force")
    assert set(Live(stored).in_arm("top").bundles()["run_id"]) == {"first", "night"}
    run("experiment", "stop", "trial", "--keep=top")
    assert "best_seller" in origins(None)
    file.write_text("seed: 1")
    _, request = begin(stored, None, str(file), {}, [], None, force=False, hold_out=False)
    assert request.given == {"method": "best_sellers", "seed": 1}
