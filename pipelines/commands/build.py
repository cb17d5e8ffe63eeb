"""`gotogether build`: the four stages, in one Spark session."""

from argparse import Namespace

from pipelines.commands.runs import begin


def run(args: Namespace) -> None:
    context, request = begin(args)
    # Imported while the JVM boots.
    from pipelines.stages.graphs import build_graphs
    from pipelines.stages.publish import publish_run
    from pipelines.stages.score import score
    from pipelines.stages.train import train

    built = build_graphs(context, request)
    train(context, built)
    score(context, built, [])
    publish_run(context, built, [], args.force)
    if built.inputs.synthetic:
        print("These bundles are of the synthetic sample store. Name a shop's files with --events.")
    print(f"MLflow: {context.tracker.how_to_open(built.tracking_id)}")
