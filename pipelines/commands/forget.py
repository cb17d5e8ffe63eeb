"""`gotogether forget`. It prints no id, as its output may be logged."""

import re
from argparse import Namespace

from pipelines.errors import UsageError
from pipelines.inputs.summary import counted
from pipelines.site.guest_exports import renew_exports
from pipelines.warehouse.forgotten import Forgotten
from pipelines.warehouse.personal import PersonalTable
from pipelines.warehouse.store import Warehouse


def run(args: Namespace) -> None:
    warehouse, ids = Warehouse(args.warehouse), sorted(set(map(_as_read, args.customers)))
    if not warehouse.identity():
        raise UsageError(f"{warehouse.uri} is not a warehouse. Name one with --warehouse DIR.")
    if not all(ids):
        raise UsageError("A customer id is blank. Give each as it stands in the events.")
    table = PersonalTable(warehouse)
    with table.lock():  # each step can be repeated, so running this again finishes a killed one
        Forgotten.of(warehouse).add(ids, warehouse)
        found = table.erase(ids)
        renewed = renew_exports(warehouse)
    print(f"Forgot {counted(len(ids), 'customer')}, of whom {found:,} had bundles in the table.")
    for name in renewed:
        print(f"Wrote {name} again without them.")
    print("Exports and copies outside the warehouse are unchanged: replace those yourself.")


def _as_read(customer_id: str) -> str:
    """As `values.identifier` reads it from the events."""
    return re.sub(r"^(\d+)\.0$", r"\1", customer_id.strip(" "))
