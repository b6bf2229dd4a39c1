"""The one reader of a notebook's parameters, whether they come from papermill, `make`, `thesis figures` or Python.

A notebook declares each type in its cell of parameters, as in `splits: int = None`. A choice of types is written
`float or str`, since papermill does not understand `float | str`.
"""

import ast
import inspect
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_UNDECLARED = "float or bool or str"  # how text is read for a parameter without a type
_INJECTED = "# Parameters\n"  # begins the cell that papermill adds
_PAIR = re.compile(r"""\s*(\w+)=('[^']*'|"[^"]*"|.*?)(?=\s+\w+=|\s*$)""", re.DOTALL)


def _number(value: Any) -> int | float:
    """A whole number stays one, so that a unit's key is the same however its parameters were given."""
    if isinstance(value, str):
        value = int(value) if re.fullmatch(r"\s*[+-]?\d+\s*", value) else float(value)
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise ValueError
    return int(value) if isinstance(value, Integral) else float(value)


def _whole_number(value: Any) -> int:
    number = _number(value)
    if number % 1 != 0:
        raise ValueError
    return int(number)


def _truth(value: Any) -> bool:
    return _TRUTH[str(value).strip().lower()]


def _text(value: Any) -> str:
    """Papermill turns what looks like a number into one."""
    if not isinstance(value, str | Real | os.PathLike):
        raise ValueError
    return str(value)


def _structure(text: str) -> Any:
    """A list or a mapping, in YAML. All its values stay text, so that a column "no" does not become false."""
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError from error


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return list(_structure(value)) if value.lstrip().startswith("[") else re.split(r"\s*,\s*", value.strip())
    if isinstance(value, Mapping):
        raise ValueError
    return list(value) if hasattr(value, "__iter__") else [value]


def _whole_numbers(value: Any) -> list[int]:
    """Papermill prints a tuple or an array as text: "(3, 7)" or "[3 7]"."""
    if isinstance(value, str) and re.search(r",0\d", value):  # 1,000 is not 1 and 0
        raise ValueError
    items = value.strip().strip("[]()").replace(",", " ").split() if isinstance(value, str) else _items(value)
    return [_whole_number(item) for item in items]


def _texts(value: Any) -> list[str]:
    return [_text(item) for item in _items(value)]


def _reader_options(value: Any) -> dict[str, Any]:
    """The only mapping that a notebook takes: options of `read_table`, each by the type that it has there."""
    from thesis.tables.reader import read_table

    options = _structure(value) if isinstance(value, str) else value
    if not isinstance(options, Mapping):
        raise ValueError
    parameters = inspect.signature(read_table).parameters.values()
    types = {one.name: one.annotation for one in parameters if one.kind == one.KEYWORD_ONLY}
    found = dict(options)
    for name, option in options.items():
        if name not in types:
            raise ValueError(f"The reader has no option {name!r}. It has: {', '.join(types)}.")
        if types[name] is bool:
            found[name] = read(name, option, "bool")
        elif types[name] == int | None:
            found[name] = read(name, option, "int")
        elif types[name] == str | None and option in ("null", "None"):
            found[name] = None
    return found


_TYPES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "int": (_whole_number, "a whole number"),
    "float": (_number, "a number"),
    "bool": (_truth, "true or false"),
    "str": (_text, "text"),
    "list[int]": (_whole_numbers, "a list of whole numbers, as in 3,7"),
    "list[str]": (_texts, "a list of names, as in a,b"),
    "dict": (_reader_options, "a mapping, as in {transpose: true}"),
}


def read(name: str, value: Any, kind: str) -> Any:
    """A value as the type that `kind` names. None, which asks for the default, may be given as text too."""
    kinds = kind.split(" or ")
    if hasattr(value, "tolist"):  # one of NumPy's
        value = value.tolist()
    nothing = ("", "None") if kinds[0] == "str" else ("", "None", "null")
    if value is None or (isinstance(value, str) and value in nothing):
        return None
    if isinstance(value, str) and value.startswith("["):
        kinds.sort(key=lambda one: not one.startswith("list"))
    detail = ""
    for one in kinds:
        try:
            return _TYPES[one][0](value)
        except (ValueError, KeyError) as error:
            detail = f" {error}".rstrip() if one == "dict" else ""
    wanted = " or ".join(_TYPES[one][1] for one in kinds)
    raise ValueError(f"{name} must be {wanted}, not {value!r}.{detail}")


def declared(cell: str) -> dict[str, str | None]:
    """The names that a cell assigns, each with its type if that is one of ours."""
    try:
        statements = ast.parse(cell).body
    except SyntaxError:
        return {}
    kinds: dict[str, str | None] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign):
            kinds |= {target.id: None for target in statement.targets if isinstance(target, ast.Name)}
        elif isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            kind = ast.unparse(statement.annotation)
            kinds[statement.target.id] = kind if set(kind.split(" or ")) <= _TYPES.keys() else None
    return kinds


def _refuse_unknown(given: Mapping[str, Any], known: Mapping[str, Any]) -> None:
    """Papermill only warns of a misspelt parameter."""
    if unknown := [name for name in given if name not in known and not name.startswith("PAPERMILL_")]:
        raise ValueError(f"Unknown parameter {', '.join(unknown)}. This notebook takes: {', '.join(sorted(known))}.")


def _read_all(given: Mapping[str, Any], kinds: Mapping[str, str | None]) -> dict[str, Any]:
    values = dict(given)
    for name, value in given.items():
        if kind := kinds[name]:
            values[name] = read(name, value, kind)
        elif isinstance(value, str) or hasattr(value, "item"):
            values[name] = read(name, value, _UNDECLARED)
    return values


def declared_in(notebook: Path) -> dict[str, str | None]:
    cells = json.loads(notebook.read_bytes())["cells"]
    tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    return declared("".join(tagged[0]["source"])) if tagged else {}


def for_notebook(notebook: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """These parameters, as the notebook will read them."""
    kinds = declared_in(notebook)
    _refuse_unknown(given, kinds)
    return _read_all(given, kinds)


def pairs(text: str) -> dict[str, str]:
    """From `a=1 b='two words'`. A value runs up to the next `NAME=`, unless it is in quotes."""
    found, position = {}, 0
    while text[position:].strip():
        if not (match := _PAIR.match(text, position)):
            raise ValueError(f"Parameters are given as NAME=VALUE, and {text[position:].strip()!r} is not.")
        name, value = match.groups()
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        found[name], position = value[1:-1] if is_quoted else value, match.end()
    return found


def _this_kernel() -> tuple[dict[str, Any], dict[str, str | None], dict[str, str | None]]:
    """Its variables, and the names in its last cell of parameters and in any that papermill added after that."""
    from IPython import get_ipython

    shell = get_ipython()
    variables, injected = shell.user_ns if shell else {}, dict[str, str | None]()
    for cell in reversed(variables.get("In", [])):
        names = declared(cell)
        if cell.startswith(_INJECTED):
            injected = injected or names
        elif {"profile", "seed", "output"} <= names.keys():
            return variables, names, injected
    return variables, {}, {}


def refuse_unknown_parameters() -> None:
    _, known, injected = _this_kernel()
    _refuse_unknown(injected, known)


def read_parameters() -> None:
    """In a notebook, give each parameter the type that is declared for it, or say why it cannot have it."""
    variables, kinds, injected = _this_kernel()
    _refuse_unknown(injected, kinds)
    given = {name: variables[name] for name, kind in kinds.items() if kind or name in injected}
    variables.update(_read_all(given, kinds))
