"""`gotogether personalize`."""

from argparse import Namespace

from pipelines.commands.options import overrides_from
from pipelines.config import merge
from pipelines.inputs.summary import counted
from pipelines.publishing.live import Live
from pipelines.stages import runs
from pipelines.warehouse.store import Warehouse

_COLUMNS = {
    "new.recall": "new: recall",
    "new.ndcg": "NDCG",
    "all.recall": "all: recall",
    "all.ndcg": "NDCG",
    "offered_new.recall": "offered: new",
    "offered_all.recall": "all",
}


def run(args: Namespace) -> None:
    live = Live(Warehouse(args.warehouse))
    paths = {x: {"path": path} for x in ("bundles", "interactions") if (path := vars(args)[x])}
    overrides = merge({"personal": paths} if paths else {}, overrides_from(args))
    context, request = runs.begin(
        live.warehouse, None, args.config, overrides, [], args.as_of, args.force, hold_out=False
    )
    from pipelines.personal.trial import TOP
    from pipelines.stages.personal import personalize

    result = personalize(context, request, live)
    if result.figures:
        print(f"{f'Top {TOP}':8}", *(f"{heading:>13}" for heading in _COLUMNS.values()))
    for method, figures in result.figures.items():
        print(f"{method:8}", *(f"{figures[name]:13.3f}" for name in _COLUMNS))
    origin = " of the synthetic sample store" if live.synthetic else ""
    print(
        f"Ranked bundles for {counted(result.customers, 'customer')}{origin}, by {result.method}."
    )
    print("The table `personal` holds their ids. `gotogether forget` removes a customer.")
    print(f"MLflow: {context.tracker.how_to_open(result.tracking_id)}")
