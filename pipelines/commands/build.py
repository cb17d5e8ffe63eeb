"""`gotogether build`: the four stages, in one Spark session."""

from argparse import Namespace

from pipelines.commands.runs import begin
from pipelines.stages.runs import build


def run(args: Namespace) -> None:
    context, request = begin(args)
    built = build(context, request)
    if built.inputs.synthetic:
        print("These bundles are of the synthetic sample store. Name a shop's files with --events.")
    print(f"MLflow: {context.tracker.how_to_open(built.tracking_id)}")
