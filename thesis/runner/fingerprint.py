"""A fingerprint of all the code that a function can reach. While it stays the same, so do the function's results."""

import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from thesis.runner.definitions import EVERYTHING, Definitions, Name, Token

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


LOADED = Definitions(_PACKAGE)  # what this process runs, whatever happens to the files later
_latest = LOADED


def on_disk() -> Definitions:
    """The package's code as it is now."""
    global _latest
    if not _latest.is_current():
        _latest = Definitions(_PACKAGE)
    return _latest


def fingerprint(function: Any, definitions: Definitions = LOADED) -> str:
    """A digest of a function, and of the functions, classes and constants that it uses, however indirectly.

    Those of installed libraries count by name alone.
    """
    return _digest(tuple(_tokens(function, definitions, [])), definitions)


def is_ours(function: Any) -> bool:
    """Whether a function, or the one that a partial wraps, is defined in this package."""
    return is_ours(function.func) if isinstance(function, partial) else getattr(function, "__module__", "") in LOADED


def reached(function: Any) -> list[Name]:
    """The package's definitions that go into a function's fingerprint."""
    return list(_numbered(tuple(_tokens(function, LOADED, [])), LOADED))


def _numbered(tokens: tuple[Token, ...], definitions: Definitions) -> dict[Name, int]:
    """Definitions are numbered as they are met, so that renaming or moving one changes nothing."""
    numbers: dict[Name, int] = {}
    waiting = [token for token in tokens if isinstance(token, Name)]
    for name in waiting:
        if name not in numbers:
            numbers[name] = len(numbers)
            waiting.extend(token for token in definitions.tokens(name) if isinstance(token, Name))
    return numbers


@lru_cache(maxsize=256)
def _digest(tokens: tuple[Token, ...], definitions: Definitions) -> str:
    numbers = _numbered(tokens, definitions)
    digest = hashlib.sha256()
    for part in (tokens, *map(definitions.tokens, numbers)):
        words = (f"#{numbers[token]}" if isinstance(token, Name) else token for token in part)
        digest.update(" ".join(words).encode() + b"\n")
    return digest.hexdigest()[:12]


def _tokens(value: Any, definitions: Definitions, seen: list[Any]) -> Iterator[Token]:
    """A live value. The package's code is taken from its files, and a user's own from the objects themselves."""
    if value is None or isinstance(value, int | float | str | bytes):
        yield ascii(value)
    elif any(value is other for other in seen):
        yield "again"
    elif isinstance(value, partial):
        yield from _tokens([value.func, value.args, value.keywords], definitions, seen)
    elif isinstance(value, list | tuple | dict):
        yield f"{len(value)} items"
        for item in value.items() if isinstance(value, dict) else value:
            yield from _tokens(item, definitions, [*seen, value])
    elif isinstance(value, set | frozenset):
        yield from sorted(map(ascii, value))
    elif isinstance(value, ModuleType):
        yield Name(value.__name__, EVERYTHING) if value.__name__ in definitions else value.__name__
    elif inspect.ismethod(value):
        yield from _tokens([value.__func__, value.__self__], definitions, seen)
    elif isinstance(value, property):
        yield from _tokens(value.fget, definitions, seen)
    elif isinstance(value, FunctionType) and _is_users(value.__globals__.get("__name__"), definitions):
        yield from _code_tokens(value.__code__, value.__globals__, definitions, [*seen, value])
        yield from _tokens([value.__defaults__, value.__kwdefaults__, _closure(value)], definitions, [*seen, value])
    elif hasattr(value, "__wrapped__"):  # by a decorator, such as `cache` or `compiled`
        yield from _tokens(value.__wrapped__, definitions, [*seen, value])
    elif callable(value) and hasattr(value, "__qualname__"):
        yield from _callable_tokens(value, definitions, [*seen, value])
    else:
        yield from _tokens(type(value), definitions, seen)
        if not _is_installed(type(value).__module__) and hasattr(value, "__dict__"):
            yield from _tokens(vars(value), definitions, [*seen, value])
        else:
            yield _content(value)


def _callable_tokens(value: Any, definitions: Definitions, seen: list[Any]) -> Iterator[Token]:
    """A class, or a function that is not the user's."""
    module = getattr(value, "__module__", None) or ""
    if module in definitions:
        yield definitions.find(module, value.__qualname__.partition(".")[0])
        yield from _tokens(_closure(value), definitions, seen)
    elif isinstance(value, type) and not _is_installed(module):
        members = {name: one for name, one in vars(value).items() if callable(one) or not name.startswith("__")}
        yield from _tokens([value.__bases__, members], definitions, seen)
    else:
        yield value.__qualname__


def _closure(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def _code_tokens(code: CodeType, names: dict[str, Any], definitions: Definitions, seen: list[Any]) -> Iterator[Token]:
    """A user's function may have no file, as in a notebook. Its bytecode stands for its text."""
    yield from (code.co_code.hex(), *code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_tokens(constant, names, definitions, seen)
        else:
            yield from _tokens(constant, definitions, seen)
    used = [names[name] for name in code.co_names if name in names]
    for value in used:
        if not isinstance(value, ModuleType):
            yield from _tokens(value, definitions, seen)
        elif not _is_installed(value.__name__):  # of a module, only the attributes that the function names
            attributes = (getattr(value, name, None) for name in code.co_names)
            used.extend(one for one in attributes if one is not None and not any(one is old for old in used))


def _is_installed(module: str | None) -> bool:
    """Whether a module belongs to Python or to a library, and not to this package or its user."""
    if module is None or module in LOADED or module == "__main__" or module not in sys.modules:
        return False
    return (getattr(sys.modules[module], "__file__", None) or _INSTALLED[0]).startswith(_INSTALLED)


def _is_users(module: str | None, definitions: Definitions) -> bool:
    return not (module and module in definitions) and not _is_installed(module)


def _content(value: Any) -> str:
    """Of an array, a table or another object of a library."""
    try:
        return joblib.hash(value)
    except Exception:  # what cannot be pickled, such as a lock or an open file, holds no setting
        return ""
