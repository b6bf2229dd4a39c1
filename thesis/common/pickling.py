"""Versions of pickled estimators. `thesis.migrations` upgrades old ones, and is loaded only when one is met."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

FORMAT = 1  # format 0 is the first release's, which stored no number
_KEY = "_thesis_format"
_MIGRATIONS = "thesis.migrations"
# Modules that pickles of format 0 name, and that no longer exist.
_MOVED = {f"thesis.fuse.{name}" for name in ("selector", "team", "prepare", "guide", "problem", "settings")}


class Versioned:
    """A mixin that stamps an estimator's pickle with its format. List it before `BaseEstimator`."""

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


class _MovedModules:
    """An import hook, asked last, that fills a module which no longer exists with its stand-in classes."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(import_module(_MIGRATIONS).MOVED_CLASSES[module.__name__])


def serve_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())
