"""`gotogether check`: say what is in the inputs, without building."""

from argparse import Namespace

from pipelines.commands.options import config_from
from pipelines.inputs.load import survey
from pipelines.onboarding.inspection import describe_carts, dropped_examples, require_usable
from pipelines.spark.session import start_spark


def run(args: Namespace) -> None:
    config = config_from(args)
    spark = start_spark(config.events.is_small(), with_workers=True, only_reads=True).result()
    found = survey(spark, config, args.as_of, keep_written=True)
    summary = found.inputs.summary
    print(*summary.lines(), *describe_carts(found.inputs.events.rows()), sep="\n")
    read = (f"{role} from {field.name}" for role, field in found.lines.fields.items())
    print(f"Read {', '.join(read)}")
    if summary.dropped:
        for reason, examples in dropped_examples(found).items():
            print(f"Rows {reason.phrase}:", *examples, sep="\n  ")
    require_usable(summary, config)
