"""From flags to settings."""

from argparse import Namespace

from pipelines.config import Config, Layer, merge, parse_assignments, validate
from pipelines.overrides import SOURCES, given_settings


def config_from(args: Namespace) -> Config:
    return validate(given_settings({}, vars(args).get("config"), overrides_from(args)))


def overrides_from(args: Namespace) -> Layer:
    paths = {name: {"path": path} for name in SOURCES if (path := vars(args).get(name))}
    return merge(paths, parse_assignments(args.set))
