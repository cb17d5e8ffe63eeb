"""The ways to rank go-togethers. Every module here is one, under the module's name."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Literal

from pipelines.ranking.method import Method


def _defined_in(name: str) -> type[Method]:
    module = import_module(f"{__name__}.{name}")
    classes = (x for x in vars(module).values() if isinstance(x, type) and issubclass(x, Method))
    return next(method for method in classes if method.__module__ == module.__name__)


_found = {module.name: _defined_in(module.name) for module in iter_modules(__path__)}
METHODS = dict(sorted(_found.items(), key=lambda item: item[1].rung))

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[tuple(METHODS)]
