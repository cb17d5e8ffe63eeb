"""Airflow DAGs for gotogether: bundles every night, and a new model every week.

They only submit the files in jobs/. docs/operations.md lists the environment variables.
"""

import json
import os
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import fsspec
import pendulum
import yaml
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, chain, task

CHECKOUT = Path(__file__).resolve().parent.parent
JOBS = os.environ.get("GOTOGETHER_JOBS", f"{CHECKOUT}/jobs")
WAREHOUSE = os.environ.get("GOTOGETHER_WAREHOUSE", f"{CHECKOUT}/warehouse")
EXPORT = os.environ.get("GOTOGETHER_EXPORT", f"{WAREHOUSE}/exports/bundles.parquet")
GUESTS_EXPORT = os.environ.get("GOTOGETHER_GUESTS_EXPORT")
PERSONALIZE = os.environ.get("GOTOGETHER_PERSONALIZE", "").lower() in ("1", "true", "yes")
CONFIG = os.environ.get("GOTOGETHER_CONFIG")
SCORING_JOBS = int(os.environ.get("GOTOGETHER_SCORING_JOBS", "20"))
TIME_ZONE = os.environ.get("GOTOGETHER_TIME_ZONE", "UTC")

# These go over the cluster's own spark-defaults.conf, whose other settings stay in force.
SPARK: dict[str, Any] = {
    "spark.jars.packages": "io.delta:delta-spark_4.3_2.13:4.5.0,"
    "io.graphframes:graphframes-spark4_2.13:0.12.3",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
} | json.loads(os.environ.get("GOTOGETHER_SPARK_CONF", "{}"))

MOMENT = "(dag_run.logical_date or dag_run.run_after)"  # a manual run may have no logical date
STARTED = f"{{{{ {MOMENT}.isoformat() }}}}"
RUN_ID = f"{{{{ dag.dag_id }}}}-{{{{ {MOMENT}.strftime('%Y%m%dT%H%M%S') }}}}"
IN_WAREHOUSE = f"--warehouse={WAREHOUSE}"
AS_OF = "--as-of={{ ti.xcom_pull(task_ids='last_day') }}"
RUN = [IN_WAREHOUSE, f"--run-id={RUN_ID}"]
NEW_RUN = [*RUN, AS_OF, *([f"--config={CONFIG}"] if CONFIG else [])]

COMMON: dict[str, Any] = {
    "start_date": pendulum.datetime(2025, 1, 1, tz=TIME_ZONE),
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
    return {
        "task_id": name,
        "name": f"gotogether {name}",
        "application": f"{JOBS}/{name}.py",
        "conf": {key: value for key, value in SPARK.items() if value is not None},
    }


def submit(name: str, arguments: list[str], **options: Any) -> SparkSubmitOperator:
    return SparkSubmitOperator(**job(name) | options, application_args=arguments)


def read_record(name: str) -> dict[str, Any]:
    """A file of the warehouse, with the credentials that the jobs' own Python would use."""
    files, root = fsspec.url_to_fs(WAREHOUSE)
    return json.loads(files.cat_file(f"{root}/{name}"))


def shop_settings() -> dict[str, Any]:
    if CONFIG and Path(CONFIG).is_file():
        return yaml.safe_load(Path(CONFIG).read_bytes()) or {}
    try:
        return read_record("warehouse.json")["settings"]
    except FileNotFoundError:
        return {}


@task
def last_day(moment: str) -> str:
    """The last day that has ended for the shop. A run reads up to there."""
    zone = (shop_settings().get("events") or {}).get("time_zone", TIME_ZONE)
    return str(datetime.fromisoformat(moment).astimezone(ZoneInfo(zone)).date() - timedelta(1))


@task
def list_categories(run: str) -> list[list[str]]:
    """The arguments of each scoring job. Starting Spark is slow, so many categories share jobs."""
    groups = read_record(f"runs/{run}/run.json")["graphs"].values()
    flags = [f"--category={categories[0]}" for categories in groups]
    return [
        [IN_WAREHOUSE, f"--run-id={run}", *flags[first::SCORING_JOBS]]
        for first in range(min(len(flags), SCORING_JOBS))
    ]


with DAG("gotogether_nightly", schedule="0 2 * * *", **COMMON):
    categories = list_categories(RUN_ID)
    steps = [
        last_day(STARTED),
        submit("check_inputs", NEW_RUN),
        submit("build_graphs", NEW_RUN),
        submit("train_model", RUN),  # trains only until a model is promoted
        categories,
        SparkSubmitOperator.partial(**job("score_candidates")).expand(application_args=categories),
        # One category's failure must not hold back the others...
        submit("check_bundles", RUN, trigger_rule="all_done", retries=0),
        submit("publish_bundles", RUN, trigger_rule="all_done"),
        submit("export_bundles", [IN_WAREHOUSE, f"--out={EXPORT}"], trigger_rule="all_done"),
    ]
    if PERSONALIZE:
        steps.append(submit("personalize_bundles", [IN_WAREHOUSE, AS_OF]))
    if PERSONALIZE and GUESTS_EXPORT:
        guests = [IN_WAREHOUSE, "--guests", f"--out={GUESTS_EXPORT}"]
        steps.append(submit("export_bundles", guests, task_id="export_guests"))
    chain(*steps)
    # ...and must still fail the run, whose state is that of its last task.
    steps >> EmptyOperator(task_id="all_succeeded")

with DAG("gotogether_weekly", schedule="0 6 * * 0", **COMMON):
    chain(
        last_day(STARTED),
        submit("train_model", [*NEW_RUN, "--hold-out"]),
        submit("evaluate_methods", RUN),
        submit("promote_model", RUN),
    )
