"""The whole config, and how a file and `--set` flags are laid over the defaults."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, ValidationError, create_model

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.restricted import RestrictedConfig
from pipelines.errors import UsageError
from pipelines.evaluation.config import EvaluationConfig
from pipelines.gates.config import GateConfig
from pipelines.graphs.config import CartConfig, GraphConfig
from pipelines.inputs.config import InputConfig
from pipelines.inputs.exposure_source import ExposureSource
from pipelines.personal.config import PersonalConfig
from pipelines.ranking.config import ModelConfig, RankingConfig
from pipelines.ranking.method import Method
from pipelines.ranking.methods import METHODS, MethodName

Layer = dict[str, Any]


class Config(InputConfig):
    """Every setting of a run."""

    method: MethodName = "seal"
    """One of best_sellers, attribute_rules, co_cart, padded, seal_edges or seal."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds training. The same input and seed give the same bundles."""
    carts: CartConfig = CartConfig()
    graphs: GraphConfig = GraphConfig()
    ranking: RankingConfig = RankingConfig()
    model: ModelConfig = ModelConfig()
    bundles: BundleConfig = BundleConfig()
    restricted: RestrictedConfig = RestrictedConfig()
    gates: GateConfig = GateConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    personal: PersonalConfig = PersonalConfig()
    exposures: ExposureSource = ExposureSource()
    model_name: str | None = None
    """The model's name in MLflow's registry. By default, each warehouse has its own."""
    retention_days: float = Field(default=7, ge=0)
    """Runs and table versions older than this are removed, except the live and previous runs.
    Keep it well above the time that a build takes."""

    def ranker(self, name: str | None = None) -> Method:
        """The method of this name, or else `method`, with its settings."""
        method = METHODS[name or self.method]
        return method(self.ranking, method.section and getattr(self, method.section[0]))


_SECTIONS: Layer = {
    x.section[0]: (type(x.section[1]), x.section[1]) for x in METHODS.values() if x.section
}
Config = create_model("Config", __base__=Config, __module__=__name__, **_SECTIONS)  # type: ignore[misc]


def validate(layer: Layer) -> Config:
    """Lay `layer` over the defaults, or say which key is wrong."""
    try:
        return Config.model_validate(merge(Config().model_dump(), layer))
    except ValidationError as error:
        raise UsageError("\n".join(map(_describe, error.errors()))) from None


def merge(*layers: Layer) -> Layer:
    """Combine nested settings; later layers win, key by key."""
    merged: Layer = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            nested = isinstance(value, dict) and isinstance(below, dict)
            merged[key] = merge(merged[key], value) if nested and value else value
    return merged


def read_file(name: str) -> Layer:
    """Read a YAML file, or the preset of that name that comes with gotogether."""
    preset = files("pipelines.conf") / f"{Path(name).stem}.yaml"
    names_preset = Path(name).parent in (Path(), Path("conf")) and preset.is_file()
    source = preset if names_preset and not Path(name).is_file() else Path(name)
    try:
        layer = yaml.safe_load(source.read_bytes()) or {}
    except OSError as error:
        raise UsageError(f"Cannot read the config file {name}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{name} is not valid YAML: {error}") from None
    if not isinstance(layer, dict):
        raise UsageError(f"{name} must hold `key: value` lines.")
    return layer


def parse_assignments(assignments: Iterable[str]) -> Layer:
    """Turn `a.b=c` flags into nested settings. Values stay text unless they are YAML lists."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not {assignment!r}.")
        try:
            value = yaml.safe_load(text) if text == "null" or text[:1] in ("[", "{") else text
        except yaml.YAMLError:
            raise UsageError(f"--set {key}: {text!r} is not a valid list or mapping.") from None
        values[key.strip()] = value
    return nested(values)


def nested(settings: Mapping[str, Any]) -> Layer:
    """Settings under dotted keys, as nested ones."""
    layers = []
    for key, value in settings.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return merge(*layers)


def flatten(settings: Layer | BaseModel, prefix: str = "") -> Layer:
    """Settings under the dotted keys that `--set` takes."""
    if isinstance(settings, BaseModel):
        settings = settings.model_dump(mode="json")
    flat: Layer = {}
    for key, value in settings.items():
        if isinstance(value, dict) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"Setting {key}: {problem['msg']}, not {problem['input']!r}."
    if isinstance(problem["input"], dict):
        key = next(iter(flatten({key: problem["input"]})))
    close = get_close_matches(key, flatten(Config()), n=1)
    hint = f"Did you mean {close[0]}?" if close else "docs/config.md lists them all."
    return f"There is no setting {key}. {hint}"
