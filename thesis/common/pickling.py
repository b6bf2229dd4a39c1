"""How our objects are pickled, so that later releases can open them.

An estimator's pickle names its public class, and none other of this package: it holds plain data, and the number of
its format. `thesis.tools.migrations` knows the older formats, and is loaded only when one is met.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any, TypeVar

FORMAT = 7  # format 0 is the first release's, which stored no number
_KEY = "_thesis_format"
_MIGRATIONS = "thesis.tools.migrations"

Class = TypeVar("Class", bound=type)


def public_in(module: str) -> Callable[[Class], Class]:
    """Pickles name this class by the public module that exports it, so that its file is free to move."""

    def rename(cls: Class) -> Class:
        cls.__module__ = module
        return cls

    return rename


class Versioned:
    """A mixin that stamps a pickle with its format. List it before `BaseEstimator`."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), _KEY: FORMAT}  # type: ignore[dict-item]

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop(_KEY, 0)
        if version > FORMAT:
            raise ValueError(f"This {type(self).__name__} was pickled in format {version}: upgrade fuse-thesis.")
        if version < FORMAT:
            import_module(_MIGRATIONS).upgrade(self, state, version)
        super().__setstate__(state)  # type: ignore[misc]


class _OldModules:
    """An import hook. Python asks it last, and so only for a module that does not exist, as an old pickle may name."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("thesis.") or name.startswith("thesis.tools"):
            return None
        return import_module(_MIGRATIONS).old_module(name)


def serve_old_modules() -> None:
    sys.meta_path.append(_OldModules())
