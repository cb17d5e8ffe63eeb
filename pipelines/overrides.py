"""What a user has set: flags or arguments, over a config file or what a warehouse remembers."""

from pipelines.config import Config, Layer, merge, read_file, validate

SOURCES = ("events", "catalog", "similar_items")


def given_settings(remembered: Layer, file: str | None, overrides: Layer) -> Layer:
    """A config file replaces the remembered settings, so that deleting a line has an effect.

    Only the remembered paths stay, where the file names no events.
    """
    if file:
        layer = read_file(file)
        names_events = validate(layer).events.path
        remembered = layer if names_events else merge(_paths(validate(remembered)), layer)
    config = validate(given := merge(remembered, overrides))
    return _only(merge(config.model_dump(mode="json"), _paths(config)), given)


def _paths(config: Config) -> Layer:
    return {name: {"path": path} for name in SOURCES if (path := getattr(config, name).absolute())}


def _only(settings: Layer, keys: Layer) -> Layer:
    """The validated values of the keys that were given."""
    return {
        key: _only(settings[key], value) if isinstance(value, dict) else settings[key]
        for key, value in ((str(key), value) for key, value in keys.items())
    }
