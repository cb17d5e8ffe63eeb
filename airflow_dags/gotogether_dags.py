"""Airflow DAGs for gotogether: bundles every night, and a new model every week.

They only submit the files in jobs/. docs/operations.md lists the environment variables.
"""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, ObjectStoragePath, chain, task

CHECKOUT = Path(__file__).resolve().parent.parent
JOBS = os.environ.get("GOTOGETHER_JOBS", f"{CHECKOUT}/jobs")
WAREHOUSE = os.environ.get("GOTOGETHER_WAREHOUSE", f"{CHECKOUT}/warehouse")
EXPORT = os.environ.get("GOTOGETHER_EXPORT", f"{WAREHOUSE}/exports/bundles.parquet")
CONFIG = os.environ.get("GOTOGETHER_CONFIG")
SCORING_JOBS = int(os.environ.get("GOTOGETHER_SCORING_JOBS", "20"))

# A run reads the days before the one that it starts on. A manual run may have no logical date.
MOMENT = "(dag_run.logical_date or dag_run.run_after)"
AS_OF = f"{{{{ ({MOMENT} - macros.timedelta(days=1)).strftime('%Y-%m-%d') }}}}"
RUN_ID = f"{{{{ dag.dag_id }}}}-{{{{ {MOMENT}.strftime('%Y%m%dT%H%M%S') }}}}"
RUN = [f"--warehouse={WAREHOUSE}", f"--run-id={RUN_ID}"]
NEW_RUN = [*RUN, f"--as-of={AS_OF}", *([f"--config={CONFIG}"] if CONFIG else [])]

COMMON: dict[str, Any] = {
    "start_date": datetime(2025, 1, 1, tzinfo=UTC),
    "catchup": False,
    "max_active_runs": 1,
    "max_active_tasks": int(os.environ.get("GOTOGETHER_PARALLEL_TASKS", "2")),
    "dagrun_timeout": timedelta(hours=12),
    "tags": ["gotogether"],
    "default_args": {
        "retries": int(os.environ.get("GOTOGETHER_RETRIES", "2")),
        "retry_delay": timedelta(minutes=5),
        "execution_timeout": timedelta(hours=3),
    },
}


def job(name: str) -> dict[str, Any]:
    return {"task_id": name, "name": f"gotogether {name}", "application": f"{JOBS}/{name}.py"}


def submit(name: str, arguments: list[str], **options: Any) -> SparkSubmitOperator:
    return SparkSubmitOperator(**job(name), application_args=arguments, **options)


@task
def list_categories(run: str) -> list[list[str]]:
    """The arguments of each scoring job. Starting Spark is slow, so many categories share jobs."""
    record = ObjectStoragePath(WAREHOUSE.replace("s3a://", "s3://")) / "runs" / run / "run.json"
    groups = json.loads(record.read_bytes())["graphs"].values()
    flags = [f"--category={categories[0]}" for categories in groups]
    return [
        [f"--warehouse={WAREHOUSE}", f"--run-id={run}", *flags[first::SCORING_JOBS]]
        for first in range(min(len(flags), SCORING_JOBS))
    ]


with DAG("gotogether_nightly", schedule="0 2 * * *", **COMMON):
    categories = list_categories(RUN_ID)
    steps = [
        submit("check_inputs", NEW_RUN),
        submit("build_graphs", NEW_RUN),
        submit("train_model", RUN),  # trains only until a model is promoted
        categories,
        SparkSubmitOperator.partial(**job("score_candidates")).expand(application_args=categories),
        # One category's failure must not hold back the others...
        submit("check_bundles", RUN, trigger_rule="all_done", retries=0),
        submit("publish_bundles", RUN, trigger_rule="all_done"),
        submit("export_bundles", [RUN[0], f"--out={EXPORT}"], trigger_rule="all_done"),
    ]
    chain(*steps)
    # ...and must still fail the run, whose state is that of its last task.
    steps >> EmptyOperator(task_id="all_succeeded")

with DAG("gotogether_weekly", schedule="0 6 * * 0", **COMMON):
    chain(
        submit("train_model", [*NEW_RUN, "--hold-out"]),
        submit("evaluate_methods", RUN),
        submit("promote_model", RUN),
    )
