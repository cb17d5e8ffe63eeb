"""The job that speeds are measured against: count pairs with a self-join, and keep the top four.

It has no checks, no model and no Delta table. Usage: spark-submit count_pairs.py SHOP OUT
"""

import sys

from pyspark.sql import SparkSession

QUERY = """
    WITH lines AS (
        SELECT /*+ BROADCAST(catalog) */ cart_id, product_id, product_type, {step} AS step
        FROM events JOIN catalog USING (product_id)
    ), pairs AS (
        SELECT driver.product_id AS driver_id, next.product_id, next.product_type, count(*) AS carts
        FROM lines driver JOIN lines next USING (cart_id)
        WHERE next.step >= driver.step AND next.product_type != driver.product_type
        GROUP BY ALL HAVING carts > 1
    ), best_of_type AS (
        SELECT *, row_number() OVER (
            PARTITION BY driver_id, product_type ORDER BY carts DESC, product_id) AS place
        FROM pairs
    ), ranked AS (
        SELECT driver_id, product_id, row_number() OVER (
            PARTITION BY driver_id ORDER BY carts DESC, product_id) AS rank
        FROM best_of_type WHERE place = 1
    )
    SELECT * FROM ranked WHERE rank <= 4
"""

if __name__ == "__main__":
    shop, out = sys.argv[1:]
    spark = SparkSession.builder.getOrCreate()
    spark.conf.set("spark.sql.shuffle.partitions", 4 * spark.sparkContext.defaultParallelism)
    for table in ("events", "catalog"):
        spark.read.parquet(f"{shop}/{table}.parquet").createTempView(table)
    step = "position" if "position" in spark.table("events").columns else "0"
    spark.sql(QUERY.format(step=step)).write.parquet(out, mode="overwrite")
