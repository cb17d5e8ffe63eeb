"""The start of a run: reading its inputs, and putting them through the gate."""

from typing import NamedTuple

import polars as pl

from pipelines.categories import pick_categories
from pipelines.config import validate
from pipelines.errors import GateError
from pipelines.gates.inputs import check_inputs
from pipelines.gates.suites import check_suites, read_suite
from pipelines.inputs.load import Inputs, load_inputs
from pipelines.progress import say
from pipelines.stages import cutoffs
from pipelines.stages.context import Context, Request
from pipelines.stages.fingerprint import fingerprint


class Accepted(NamedTuple):
    """What a run builds from. The other fields are those of `Run`."""

    inputs: Inputs
    graphs: dict[str, list[str]]
    holdout: int | None
    forced: list[str]
    fingerprint: str | None
    """With a holdout: that of all the inputs, which the evaluation must find again."""


def read_inputs(
    context: Context, request: Request, tracking_id: str, seen_until: float
) -> Accepted:
    """`seen_until` is the promoted model's: a holdout begins no earlier, if it can."""
    config, holdout, whole = validate(request.given), None, None
    with context.stage("inputs", tracking_id) as figures:
        inputs, forced = accept_inputs(context, request, tracking_id)
        graphs = _graphs_asked_for(inputs.catalog, request.categories)
        context.warehouse.claim(inputs.summary.synthetic, request.given)
        if request.hold_out:
            holdout = cutoffs.choose_holdout(inputs.summary, config, seen_until)
            earlier = ~cutoffs.is_held_out(holdout, config)
            whole = fingerprint(inputs, inputs.events.checksum())
            inputs.kept.close()
            inputs = load_inputs(context.spark, config, request.as_of, earlier)
            say(f"holding out carts, which leaves {inputs.summary.kept:,} rows to build from")
        summary = inputs.summary
        figures |= {"rows.kept": summary.kept, "products": summary.products}
        figures |= {f"rows.dropped.{reason}": rows for reason, rows in summary.dropped.items()}
    return Accepted(inputs, graphs, holdout, forced, whole)


def accept_inputs(
    context: Context, request: Request, tracking_id: str | None = None
) -> tuple[Inputs, list[str]]:
    """Read the inputs and put them through the gate. Also returns the checks that were forced."""
    warehouse, config = context.warehouse, validate(request.given)
    for path in (*config.gates.catalog_suites, *config.gates.bundle_suites):
        read_suite(path)  # a fault in one should not wait for the end of the build
    inputs = load_inputs(context.spark, config, request.as_of)
    say(*inputs.summary.lines())
    warehouse.require_kind(inputs.summary.synthetic)
    live = [warehouse.run(run_id) for run_id in set(warehouse.latest_publish().live.values())]
    accepted = max(live, key=lambda run: run.recency).inputs if live else None
    report = check_inputs(inputs.summary, accepted, request.as_of, config.gates, request.force)
    report.outcomes.extend(check_suites(config.gates.catalog_suites, {"catalog": inputs.catalog}))
    folder, files = warehouse.run_folder(request.run_id), report.files("input_gate")
    for name, content in files.items():
        folder.write(name, content)
    forced = [str(outcome) for outcome in report.forced]
    say(*(f"forced: {line}" for line in forced))
    if tracking_id:
        context.tracker.attach(tracking_id, files)
    if report.failures:
        raise GateError(
            f"The inputs failed their checks, and the live bundles are unchanged.\n"
            f"{report.complaint()}\nReport: {folder.uri}/input_gate.txt"
        )
    return inputs, forced


def _graphs_asked_for(catalog: pl.DataFrame, asked: list[str]) -> dict[str, list[str]]:
    """Asking for a group, or for one of its categories, builds the whole group."""
    groups = dict(
        catalog.group_by("graph").agg(pl.col("category").unique().sort()).sort("graph").rows()
    )
    names = set(pick_categories(asked, list({*groups, *catalog["category"].unique()})))
    return {graph: members for graph, members in groups.items() if names & {graph, *members}}
