"""Events and a warehouse on an S3 server. Spark downloads 600 MB of jars for it, once."""

import os
import sys
from pathlib import Path

import polars as pl

from pipelines.sample.config import SampleConfig
from pipelines.sample.store import generate
from pipelines.spark.launch import defaults_file
from tests.site.test_server import serving

COMMAND = Path(sys.executable).parent / "gotogether"


def test_build_promote_block_export_and_serve_work_on_the_bucket(sh, s3, wait_for, tmp_path):
    """The bucket is also Spark's default file system, where a bare path must not be looked for."""
    store = generate(SampleConfig(scale=0.3))
    s3.pipe("shop/events.csv", store.events.write_csv().encode())
    store.catalog.write_csv(tmp_path / "catalog.csv")
    (tmp_path / "spark-defaults.conf").write_text(
        defaults_file().read_text()
        + "spark.jars.packages org.apache.hadoop:hadoop-aws:3.5.0\n"
        + "spark.hadoop.fs.defaultFS s3a://shop\n"
        + f"spark.hadoop.fs.s3a.endpoint {os.environ['AWS_ENDPOINT_URL']}\n"
        + "spark.hadoop.fs.s3a.endpoint.region us-east-1\n"
        + "spark.hadoop.fs.s3a.path.style.access true\n"
        + "spark.hadoop.fs.s3a.aws.credentials.provider "
        + "software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider\n"
    )
    environment = os.environ | {
        "SPARK_CONF_DIR": str(tmp_path),
        "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db",
    }

    def run(*arguments):
        return sh(
            COMMAND, *arguments, "--warehouse=s3a://shop/warehouse", env=environment, cwd=tmp_path
        )

    def exported():
        run("export", "--reserves", "--out=s3://shop/bundles.parquet")
        return pl.read_parquet(s3.cat("shop/bundles.parquet"))

    inputs = "--events=s3a://shop/events.csv", "--catalog=catalog.csv"
    run("build", *inputs, "--category=kitchen", "--run-id=first", "--set=model.min_carts=0")
    assert "Promoted" in run("promote", "--run-id=first")
    assert s3.glob("shop/warehouse/mlartifacts/*/artifacts/model/MLmodel")
    assert not (tmp_path / "mlruns").exists()
    driver, product = exported().filter(rank=1).select("driver_id", "product_id").row(0)
    with (
        serving(tmp_path / "first.log", "--warehouse=s3a://shop/warehouse") as of_warehouse,
        serving(tmp_path / "second.log", "--export=s3://shop/bundles.parquet") as of_export,
    ):
        assert product in of_warehouse.bundle(driver)
        assert product in of_export.bundle(driver)
        run("block", product)
        after = exported()
        wait_for(lambda: product not in of_warehouse.bundle(driver) + of_export.bundle(driver))
    assert len(after) > 100
    assert product not in after["product_id"]
