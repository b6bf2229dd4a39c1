"""The one way in which this package compiles a function."""

import ast
import contextlib
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching

from thesis.common.home import source_files

_FILES = source_files()
_MODULES = {path: module for module, path in _FILES.items()}


@cache
def _code(source: Path) -> ast.Module:
    """A file's syntax tree, which holds no comments, without its docstrings."""
    tree = ast.parse(source.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0] = ast.Pass()
    return tree


@cache
def _imports(source: Path) -> frozenset[Path]:
    """The files of this package that a file imports, outside its functions."""
    package = _MODULES[source] if source.stem == "__init__" else _MODULES[source].rpartition(".")[0]
    names = set()
    waiting = list[ast.AST](_code(source).body)
    for node in waiting:
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.If | ast.Try):
            waiting.extend(ast.iter_child_nodes(node))
    return frozenset(_FILES[name] for name in names if name.startswith("thesis.") and name in _FILES)


@cache
def _source_digest(source: Path) -> str:
    """A digest of the code of a file and of all that it imports, however indirectly."""
    found = [source]
    for path in found:
        found.extend(sorted(_imports(path).difference(found)))
    return hashlib.sha256("".join(ast.dump(_code(path)) for path in found).encode()).hexdigest()[:8]


class _CacheFiles(caching.IndexDataCacheFile):
    """A file that is damaged, as after a power cut, counts as missing. Unpickling one can raise almost any error."""

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()  # type: ignore[misc]
        except Exception:
            return {}

    def load(self, key: Any) -> Any:
        try:
            return super().load(key)
        except Exception:
            return None


class _Cache(caching.FunctionCache):
    """Numba's cache on disk, kept under a digest of the code.

    Numba itself goes by the date of a function's own file. It would compile again after an edit to a comment, and
    keep code whose callees, constants or records have changed.
    """

    def __init__(self, function: Callable[..., Any], source: Path) -> None:
        super().__init__(function)
        self.stem = f"{source.stem}.{function.__name__}.{sys.implementation.cache_tag}"
        self.digest = _source_digest(source)
        self._cache_file = _CacheFiles(self.cache_path, f"{self.stem}.{self.digest}", self.digest)

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)
        for file in Path(self.cache_path).glob(f"{self.stem}.*"):
            if self.digest not in file.name:  # compiled from earlier code
                file.unlink(missing_ok=True)


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`: compiled on first use, and run without the GIL. The project's own functions are cached on disk.

    Compiled functions get no memory manager, so they cannot allocate and pay for no reference counts. With
    NUMBA_DISABLE_JIT=1 they run as plain Python, where a debugger can step through them. None is passed to another
    as a value, which would defeat the cache, so none needs the C wrapper that takes time to compile. A call
    copies every field of the records that it passes, so short functions on the search's path ask for `forceinline`.
    """
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, **options}

    def decorate(python: Callable[..., Any]) -> Any:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return np.errstate(all="ignore")(python)  # like compiled code, let integers wrap in silence
        dispatcher, source = numba.njit(**options)(python), Path(python.__code__.co_filename).resolve()
        if source in _MODULES:  # what other code depends on is not known, so its cache could be stale
            with contextlib.suppress(RuntimeError):  # numba found no writable folder: a read-only install and home
                dispatcher._cache = _Cache(python, source)
        return dispatcher

    return decorate if function is None else decorate(function)
