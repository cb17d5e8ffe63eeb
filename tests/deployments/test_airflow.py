import json
import os
from pathlib import Path

import polars as pl

from pipelines.publishing.live import Live
from pipelines.sample.config import SampleConfig
from pipelines.sample.store import generate
from pipelines.warehouse.store import Warehouse

ROOT = Path(__file__).parents[2]
FAILS_ON_HOME = f"""#!/bin/sh
case "$*" in *score_candidates*--category=home*) exit 1;; esac
exec "{ROOT}/.venv/bin/spark-submit" "$@"
"""


def test_a_first_night_a_weekly_promotion_and_a_night_with_a_failing_category(sh, tmp_path):
    store, warehouse = generate(SampleConfig(scale=0.3)), tmp_path / "warehouse"
    catalog = store.catalog.filter(pl.col("category").is_in(["kitchen", "home"]))
    catalog.write_parquet(tmp_path / "catalog.parquet")
    store.events.join(catalog, "product_id", "semi").write_parquet(tmp_path / "events.parquet")
    (config := tmp_path / "shop.yaml").write_text(
        "".join(f"{x}: {{path: {tmp_path}/{x}.parquet}}\n" for x in ("events", "catalog"))
        + "evaluation: {methods: []}\nmodel: {min_carts: 0}"
    )
    (shims := tmp_path / "shims").mkdir()
    settings = {"AIRFLOW_HOME": tmp_path, "GOTOGETHER_CONFIG": config, "GOTOGETHER_RETRIES": 0}
    environment = os.environ | {name: str(value) for name, value in settings.items()}

    def airflow(arguments, code=0, **variables):
        script = f'. airflow_dags/local.env && PATH="{shims}:$PATH" airflow {arguments}'
        return sh("sh", "-c", script, cwd=ROOT, env=environment | variables, code=code)

    def live_runs():
        now = Live(Warehouse(str(warehouse)))
        exported = pl.read_parquet(warehouse / "exports/bundles.parquet")
        assert dict(exported.select("category", "run_id").unique().rows()) == now.publish.live
        return {
            category: now.warehouse.run(run_id) for category, run_id in now.publish.live.items()
        }

    airflow("db migrate")
    airflow("dags test gotogether_nightly 2025-12-28", GOTOGETHER_SCORING_JOBS="1")
    first = live_runs()
    [scored_together] = warehouse.glob("runs/*/scored/*.json")
    assert json.loads(scored_together.read_text()) == ["home", "kitchen"]
    assert {name: (str(run.as_of), run.promoted_version) for name, run in first.items()} == {
        "home": ("2025-12-27", None),
        "kitchen": ("2025-12-27", None),
    }

    airflow("dags test gotogether_weekly 2025-12-28")
    (shims / "spark-submit").write_text(FAILS_ON_HOME)
    (shims / "spark-submit").chmod(0o755)
    airflow("dags test gotogether_nightly 2025-12-29", code=1)
    second = live_runs()
    assert second["home"] == first["home"]
    assert (str(second["kitchen"].as_of), second["kitchen"].promoted_version) == ("2025-12-28", "1")
