"""Replacing partitions of a Delta table without Spark.

The data files are written here and committed by deltalake, whose own writer would name folders
after categories, and fail on a long name.
"""

import io
import json
import time
from collections.abc import Iterable
from uuid import uuid4

import polars as pl
from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions

from pipelines.tables import Table
from pipelines.warehouse.files import Folder

TABLE_PROPERTIES = {
    # Keeps category names, which may hold anything, out of the paths that Spark writes.
    "delta.randomizeFilePrefixes": "true",
    # The log of `bundles` is the history of publishes.
    "delta.logRetentionDuration": "interval 400 days",
}


def write_files(
    folder: Folder, table: Table, parts: Iterable[pl.DataFrame], where: dict[str, list[str]]
) -> list[AddAction]:
    """Data files that no reader sees until they are committed. One part is in memory at a time."""
    files = []
    for rows in map(table.conform, parts):
        if not all(rows[column].is_in(values).all() for column, values in where.items()):
            raise ValueError(f"Some rows for {table.name} lie outside the partitions {where}.")
        files += [_write_file(folder, table, part) for _, part in rows.group_by(table.partitions)]
    return files


def replace_partitions(
    folder: Folder,
    delta: DeltaTable | None,
    table: Table,
    files: list[AddAction],
    note: str,
    where: dict[str, list[str]],
) -> None:
    """`delta` is the table in `folder`, if there is one yet."""
    schema, partitions = Schema.from_arrow(table.arrow_schema()), list(table.partitions)
    properties = CommitProperties(custom_metadata={"userMetadata": note})
    if not delta:
        create_table_with_add_actions(
            folder.uri,
            schema,
            files,
            partition_by=partitions,
            configuration=TABLE_PROPERTIES,
            commit_properties=properties,
        )
        return
    stored = {field.name for field in delta.schema().fields}
    if added := [field for field in schema.fields if field.name not in stored]:
        delta.alter.add_columns(added)
    filters = [(column, "in", values) for column, values in where.items()]
    delta.create_write_transaction(
        [*files], "overwrite", delta.schema(), partitions, filters, commit_properties=properties
    )
    # Hadoop's checksum of a file that deltalake may have rewritten would make Spark distrust it.
    (folder / "_delta_log/._last_checkpoint.crc").remove()


def _write_file(folder: Folder, table: Table, rows: pl.DataFrame) -> AddAction:
    name, content = uuid4().hex, io.BytesIO()
    path = f"{name[:2]}/part-{name}.snappy.parquet"
    rows.drop(table.partitions).write_parquet(content, compression="snappy")
    folder.write(path, content.getvalue())
    partition = rows.select(table.partitions).row(0, named=True)
    stats = json.dumps({"numRecords": len(rows)})
    return AddAction(path, len(content.getbuffer()), partition, int(time.time() * 1e3), True, stats)
