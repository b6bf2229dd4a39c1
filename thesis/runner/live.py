"""A live function as tokens for its fingerprint.

The package's own code is only named here, and `definitions` reads it from the files. A user's function may have no
file, as in a notebook, so it is spelled from its bytecode and from the values that it refers to.
"""

import dis
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pickle import PicklingError
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from thesis.runner.definitions import EVERYTHING, Definitions, Name, Token

_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
_LOOK_UPS = {"getattr", "globals", "vars", "eval", "__dict__"}  # they reach names that the code does not spell out


class Speller:
    """Spells one function, and each thing that it uses once."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions = definitions
        self._spelled: dict[int, tuple[int, Any]] = {}  # by id: a number, and the value, so that its id is not reused

    def tokens(self, value: Any) -> Iterator[Token]:
        if value is None or isinstance(value, int | float | str | bytes):
            yield ascii(value)
        elif isinstance(value, tuple):
            yield from self.tokens(list(value))
        elif id(value) in self._spelled:
            yield f"as number {self._spelled[id(value)][0]}"
        else:
            self._spelled[id(value)] = len(self._spelled), value
            yield from self._object(value)

    def _object(self, value: Any) -> Iterator[Token]:
        if isinstance(value, list | dict):
            yield f"{len(value)} items"
            for item in value.items() if isinstance(value, dict) else value:
                yield from self.tokens(item)
        elif isinstance(value, set | frozenset):
            yield from sorted(ascii(list(Speller(self.definitions).tokens(item))) for item in value)
        elif isinstance(value, partial):
            yield from self.tokens([value.func, value.args, value.keywords])
        elif inspect.ismethod(value):
            yield from self.tokens([value.__func__, value.__self__])
        elif isinstance(value, property):
            yield from self.tokens(value.fget)
        elif isinstance(value, ModuleType):
            yield from self._module(value)
        elif isinstance(value, FunctionType) and self._is_users(value.__globals__.get("__name__")):
            yield from self._code(value.__code__, value.__globals__)
            yield from self.tokens([value.__defaults__, value.__kwdefaults__, _closure(value)])
        elif hasattr(value, "__wrapped__"):  # by a decorator, such as `cache` or `compiled`
            yield from self.tokens(value.__wrapped__)
        elif isinstance(value, type | FunctionType | BuiltinFunctionType):
            yield from self._class_or_function(value)
        else:
            yield from self._instance(value)

    def _module(self, module: ModuleType) -> Iterator[Token]:
        if module.__name__ in self.definitions:
            yield Name(module.__name__, EVERYTHING)
        elif self._is_users(module.__name__):
            yield from self.tokens({name: one for name, one in vars(module).items() if not name.startswith("__")})
        else:
            yield module.__name__

    def _class_or_function(self, value: Any) -> Iterator[Token]:
        module = getattr(value, "__module__", None) or ""
        if module in self.definitions:
            yield self.definitions.find(module, value.__qualname__.partition(".")[0])
            yield from self.tokens(_closure(value))
        elif isinstance(value, type) and self._is_users(module):
            members = {name: one for name, one in vars(value).items() if callable(one) or not name.startswith("__")}
            yield from self.tokens([value.__bases__, members])
        else:
            yield value.__qualname__

    def _instance(self, value: Any) -> Iterator[Token]:
        """An array, a table, a pipeline or another object: its content, and any code that it holds."""
        hasher = _Hasher(self)
        try:
            content = hasher.hash(value)
        except Exception:  # it cannot be pickled, as a lock cannot, though its attributes may hold settings
            yield from self.tokens([type(value), getattr(value, "__dict__", None)])
        else:
            yield content
            yield from self.tokens(hasher.code)

    def _code(self, code: CodeType, names: dict[str, Any]) -> Iterator[Token]:
        used = [names[name] for name in code.co_names if name in names]
        for step in dis.get_instructions(code):
            yield step.opname
            if step.opcode in dis.hasconst:
                constant = code.co_consts[step.arg or 0]
                yield from self._code(constant, names) if isinstance(constant, CodeType) else self.tokens(constant)
            else:
                yield str(step.argval if step.opcode in dis.hasname else step.arg)  # a local variable has a number
            if step.opname == "IMPORT_NAME":
                used += self._imported(step.argval, code.co_names)
        looks_up = not _LOOK_UPS.isdisjoint(code.co_names)
        if {"globals", "eval"} & set(code.co_names):
            used += [one for one in names.values() if isinstance(one, FunctionType) and one.__globals__ is names]
        for value in used:
            if isinstance(value, ModuleType) and not self.is_installed(value.__name__):
                attributes = [one for name in code.co_names if (one := getattr(value, name, None)) is not None]
                used.extend(one for one in attributes if not any(one is old for old in used))
                if attributes and not looks_up:  # only those count
                    continue
            yield from self.tokens(value)

    def _imported(self, module: str, names: tuple[str, ...]) -> list[ModuleType]:
        """What an import inside a function brings in, unless it is a library's."""
        with suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(module.partition(".")[0])
            is_library = spec is None or (spec.has_location and str(spec.origin).startswith(_INSTALLED))
            if module in self.definitions or not is_library:
                return [__import__(module, fromlist=[name for name in names if name.isidentifier()])]
        return []

    def is_installed(self, module: str | None) -> bool:
        """Whether a module belongs to Python or to a library, and not to this package or its user."""
        if module is None or module in self.definitions or module == "__main__" or module not in sys.modules:
            return False
        return (getattr(sys.modules[module], "__file__", None) or _INSTALLED[0]).startswith(_INSTALLED)

    def _is_users(self, module: str | None) -> bool:
        return not (module and module in self.definitions) and not self.is_installed(module)


class _Hasher(NumpyHasher):
    """Pickling gives a function by its name. This sets aside those that can be edited, to be spelled out."""

    def __init__(self, speller: Speller) -> None:
        super().__init__()
        self.speller, self.code = speller, list[Any]()

    def save(self, value: Any) -> None:
        is_code = isinstance(value, FunctionType | type) or (callable(value) and hasattr(value, "__wrapped__"))
        if is_code and not self.speller.is_installed(getattr(value, "__module__", None)):
            self.code.append(value)
            value = "code"
        try:
            super().save(value)
        except TypeError as error:  # joblib would take this for a dict with mixed keys, and pass over its items
            raise PicklingError from error


def _closure(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
