"""Both DAGs, with S3 and an MLflow server: on a cluster, and as `make airflow` runs them."""

import json
import os
from pathlib import Path

import mlflow
import polars as pl

from pipelines.publishing.live import Live
from pipelines.sample.config import SampleConfig
from pipelines.sample.store import generate
from pipelines.warehouse.store import Warehouse

ROOT, WAREHOUSE = Path(__file__).parents[2], "s3a://shop/warehouse"
FAILS_ON_HOME = f"""#!/bin/sh
case "$*" in *score_candidates*--category=home*) exit 1;; esac
exec "{ROOT}/.venv/bin/spark-submit" "$@"
"""


def test_a_first_night_a_weekly_promotion_and_a_night_with_a_failing_category(
    sh, s3, mlflow_server, start_cluster, tmp_path
):
    store = generate(SampleConfig(scale=0.3))
    catalog = store.catalog.filter(pl.col("category").is_in(["kitchen", "home"]))
    catalog.write_parquet(tmp_path / "catalog.parquet")
    store.events.join(catalog, "product_id", "semi").write_parquet(tmp_path / "events.parquet")
    shop = {
        "events": {"path": f"{tmp_path}/events.parquet", "time_zone": "America/Chicago"},
        "catalog": {"path": f"{tmp_path}/catalog.parquet"},
        "evaluation": {"methods": []},
        "model": {"min_carts": 0},
        "personal": {"bunca_steps": 10},
    }
    (config := tmp_path / "shop.yaml").write_text(json.dumps(shop))
    (shims := tmp_path / "shims").mkdir()
    settings = {
        "AIRFLOW_HOME": tmp_path,
        "GOTOGETHER_WAREHOUSE": WAREHOUSE,
        "GOTOGETHER_RETRIES": 0,
    }

    def airflow(arguments, code=0, **variables):
        script = f'. airflow_dags/local.env && PATH="{shims}:$PATH" airflow {arguments}'
        own = {name: str(value) for name, value in (settings | variables).items()}
        return sh("sh", "-c", script, cwd=ROOT, env=os.environ | own, code=code)

    def live_runs():
        now = Live(Warehouse(WAREHOUSE))
        exported = pl.read_parquet(s3.cat("shop/warehouse/exports/bundles.parquet"))
        assert dict(exported.select("category", "run_id").unique().rows()) == now.publish.live
        return {name: now.warehouse.run(run_id) for name, run_id in now.publish.live.items()}

    airflow("db migrate")
    cluster = start_cluster(ROOT / ".venv", workers=1)
    airflow(
        "dags test gotogether_nightly 2025-12-28T02:00:00+00:00",  # the 27th is not over in Chicago
        AIRFLOW_CONN_SPARK_DEFAULT=json.dumps({"conn_type": "spark", "host": cluster.url}),
        GOTOGETHER_CONFIG=config,
        GOTOGETHER_SCORING_JOBS=1,
        GOTOGETHER_PERSONALIZE="true",
        GOTOGETHER_GUESTS_EXPORT="s3://shop/guests.parquet",
        **cluster.environment,
    )
    assert {x["Task Info"]["Executor ID"] for x in cluster.events("TaskEnd")} == {"0"}
    cluster.kill_a_worker()
    assert len(pl.read_parquet(s3.cat("shop/guests.parquet"))) > 100
    first = live_runs()
    [scored_together] = s3.glob("shop/warehouse/runs/*/scored/*.json")
    assert json.loads(s3.cat(scored_together)) == ["home", "kitchen"]
    assert {name: (str(run.as_of), run.promoted_version) for name, run in first.items()} == {
        "home": ("2025-12-26", None),
        "kitchen": ("2025-12-26", None),
    }

    # From here on, the shop's settings are those that the warehouse remembers.
    airflow("dags test gotogether_weekly 2025-12-28T06:00:00+00:00")
    (shims / "spark-submit").write_text(FAILS_ON_HOME)
    (shims / "spark-submit").chmod(0o755)
    unchecked = "--mark-success-pattern ^check_"
    airflow(f"dags test gotogether_nightly 2025-12-30T02:00:00+00:00 {unchecked}", code=1)
    second = live_runs()
    assert second["home"] == first["home"]
    assert (str(second["kitchen"].as_of), second["kitchen"].promoted_version) == ("2025-12-28", "1")

    name = Warehouse(WAREHOUSE).model_name(None)
    assert mlflow.pyfunc.load_model(f"models:/{name}@promoted").metadata.signature.outputs
    files = mlflow.MlflowClient(mlflow_server).list_artifacts(first["home"].tracking_id)
    assert {"input_gate.html", "bundle_gate.html", "model"} <= {file.path for file in files}
