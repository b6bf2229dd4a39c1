"""The one way in which this package compiles a function."""

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

_ROOT = Path(__file__).resolve().parents[2]  # the folder that holds the package


@cache
def _imports(source: Path) -> frozenset[Path]:
    """The files of this package that a file imports, outside its functions."""
    names, waiting = set(), list[ast.AST](ast.parse(source.read_bytes()).body)
    for node in waiting:
        if isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.If | ast.Try):
            waiting.extend(ast.iter_child_nodes(node))
    stems = [_ROOT.joinpath(*name.split(".")) for name in names if name.startswith("thesis.")]
    return frozenset(
        path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.exists()
    )


@cache
def _source_digest(source: Path) -> str:
    """A digest of a file and of all that it imports, however indirectly."""
    found = [source]
    for path in found:
        found.extend(sorted(_imports(path).difference(found)))
    return hashlib.sha256(b"".join(path.read_bytes() for path in found)).hexdigest()[:8]


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`: compiled on first use, cached on disk where possible, and run without the GIL.

    Compiled functions get no memory manager, so they cannot allocate and pay for no reference counts. With
    NUMBA_DISABLE_JIT=1 they run as plain Python, where a debugger can step through them. None is passed to another
    as a value, which would defeat the cache, so none needs the C wrapper that takes time to compile. A call
    copies every field of the records that it passes, so short functions on the search's path ask for `forceinline`.
    """
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, **options}

    def decorate(python: Callable[..., Any]) -> Any:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return np.errstate(all="ignore")(python)  # like compiled code, let integers wrap in silence
        # Numba watches only a function's own file. It would keep code whose callees, constants or records have
        # changed, so the name under which it is cached covers those too.
        python.__qualname__ += "_" + _source_digest(Path(python.__code__.co_filename).resolve())
        try:
            return numba.njit(cache=True, **options)(python)
        except RuntimeError:  # numba found no writable folder: a read-only install and home
            return numba.njit(**options)(python)

    return decorate if function is None else decorate(function)
