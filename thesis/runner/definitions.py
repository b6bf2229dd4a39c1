"""The package's code as a graph: what each top-level name is, and which others it uses.

A definition is spelled as a list of tokens. Comments, docstrings, annotations, the messages of errors, the names of
local variables and the file that it lies in are left out, since none of them can change a result. The tokens are the
same in every version of Python.
"""

import ast
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WITHOUT_EFFECT = {"annotation", "returns", "type_comment", "kind", "ctx"}  # fields of a node
EVERYTHING = "*"  # in place of a name: all of a module

Scope = dict[str, str]  # from each local name to its token


class Name(NamedTuple):
    """A name at the top level of one of the package's modules."""

    module: str
    name: str


Token = str | Name


class _Module:
    """The top-level statements of a file, by the names that they define or change."""

    def __init__(self, name: str, source: bytes, is_package: bool) -> None:
        tree = ast.parse(source, name)
        self.imports = dict(_imports(tree, name if is_package else name.rpartition(".")[0]))
        self.body = [statement for statement in tree.body if _has_effect(statement)]
        self.defining: dict[str, list[ast.stmt]] = defaultdict(list)
        self.calls = []  # statements that define nothing, and so might change anything
        for statement in self.body:
            changed = list(dict.fromkeys(_changed_by(statement)))
            for one in changed:
                self.defining[one].append(statement)
            if not changed:
                self.calls.append(statement)
        for statement in self.body:  # a decorator may register its function with something that it names
            for decorator in getattr(statement, "decorator_list", []):
                for node in ast.walk(decorator):
                    if isinstance(node, ast.Name) and node.id in self.defining:
                        self.defining[node.id].append(statement)


class Definitions:
    """The code of a package, as it was on disk when this was made."""

    def __init__(self, files: dict[str, Path]) -> None:
        self._dates = {path: os.path.getmtime(path) for path in files.values()}
        self._files = {module: (path.read_bytes(), path.stem == "__init__") for module, path in files.items()}
        self._modules: dict[str, _Module] = {}
        self._tokens: dict[Name, list[Token]] = {}

    def __contains__(self, module: str) -> bool:
        return module in self._files

    def is_current(self) -> bool:
        """Whether no file has been saved since."""
        return all(os.path.exists(path) and os.path.getmtime(path) == date for path, date in self._dates.items())

    def find(self, module: str, name: str) -> Name:
        """The definition of that name, or all of the module if it has none, as for a lambda."""
        home = self._module(module).imports.get(name, "").rpartition(".")[0]
        if home in self and name not in self._module(module).defining:  # a public class gives its public module
            return self.find(home, name)
        return Name(module, name if name in self._module(module).defining else EVERYTHING)

    def tokens(self, name: Name) -> list[Token]:
        """What a name is defined as. Other definitions that it uses appear as `Name`s."""
        if name not in self._tokens:
            module = self._module(name.module)
            if name.name == EVERYTHING:
                tokens = [token for one in sorted(module.defining) for token in (one, Name(name.module, one))]
            else:
                tokens = list(self._spell(module.defining[name.name], name.module, []))
            self._tokens[name] = [*tokens, *self._spell(module.calls, name.module, [])]
        return self._tokens[name]

    def _module(self, name: str) -> _Module:
        if name not in self._modules:
            self._modules[name] = _Module(name, *self._files[name])
        return self._modules[name]

    def _resolve(self, module: str, path: list[str]) -> Iterator[Token]:
        """What a dotted name, such as `baselines.lasso`, means in a module."""
        if not path or path[0] == "globals":
            yield Name(module, EVERYTHING)
            return
        first, *rest = path
        code = self._module(module)
        imported = code.imports.get(first)
        if first in code.defining:
            yield Name(module, first)
            yield from rest
        if imported and imported != f"{module}.{first}":
            yield from self._resolve_import([*imported.split("."), *rest])
        elif first not in code.defining:
            yield from path  # a builtin

    def _resolve_import(self, path: list[str]) -> Iterator[Token]:
        for length in range(len(path), 0, -1):
            module, rest = ".".join(path[:length]), path[length:]
            if module in self:
                yield from self._resolve(self._lazy_home(module, rest), rest)
                return
        yield from path  # another library's

    def _lazy_home(self, module: str, path: list[str]) -> str:
        """A package with a `__getattr__` serves names that one of its modules defines."""
        code = self._module(module)
        if not path or "__getattr__" not in code.defining or path[0] in code.defining or path[0] in code.imports:
            return module
        inner = (one for one in sorted(self._files) if one.startswith(f"{module}."))
        return next((one for one in inner if path[0] in self._module(one).defining), module)

    def _spell(self, node: object, module: str, scopes: list[Scope]) -> Iterator[Token]:
        if isinstance(node, list):
            for item in node:
                if not _is_inert_text(item):
                    yield from self._spell(item, module, scopes)
                    yield ","
        elif isinstance(node, ast.Constant):
            yield ascii(node.value)
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            yield from self._spell(ast.Raise(node.exc.func), module, scopes)  # without its message
        elif path := _dotted(node):
            local = next((scope[path[0]] for scope in reversed(scopes) if path[0] in scope), None)
            yield from [local, *path[1:]] if local else self._resolve(module, path)
        elif isinstance(node, ast.AST):
            yield from self._spell_fields(node, module, scopes)
        else:
            yield ascii(node)

    def _spell_fields(self, node: ast.AST, module: str, scopes: list[Scope]) -> Iterator[Token]:
        fields = {name: value for name, value in ast.iter_fields(node) if name not in _WITHOUT_EFFECT}
        inner = [*scopes, _scope(node, len(scopes))] if isinstance(node, _FUNCTIONS + _COMPREHENSIONS) else scopes
        yield f"{type(node).__name__}("
        if isinstance(node, _COMPREHENSIONS):  # its first iterable is read in the scope around it
            first, *others = node.generators
            yield from self._spell(first.iter, module, scopes)
            fields["generators"] = [first.target, first.ifs, *others]
        if isinstance(node, ast.Lambda):
            fields["args"] = [len(inner[-1]), node.args.defaults, node.args.kwonlyargs, node.args.kw_defaults]
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node in self._module(module).body:
            del fields["name"]  # its users refer to it by number
        for name, value in sorted(fields.items()):
            if value is not None and value != []:  # later versions of Python add fields, which are empty here
                outside = isinstance(node, _FUNCTIONS) and name != "body"  # defaults and decorators
                yield name
                yield from self._spell(value, module, scopes if outside else inner)
        yield ")"


def _imports(tree: ast.Module, package: str) -> Iterator[tuple[str, str]]:
    """Each imported name, with its full path."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            parents = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            for alias in node.names:
                yield alias.asname or alias.name, ".".join(filter(None, [*parents, node.module, alias.name]))


def _is_inert_text(node: object) -> bool:
    """A docstring."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _has_effect(statement: ast.stmt) -> bool:
    for_types = isinstance(statement, ast.If) and _dotted(statement.test) == ["TYPE_CHECKING"]
    return not (for_types or _is_inert_text(statement) or isinstance(statement, ast.Import | ast.ImportFrom))


def _dotted(node: object) -> list[str]:
    """The parts of a name such as `np.random.default_rng`; none for any other expression."""
    if isinstance(node, ast.Attribute) and (path := _dotted(node.value)):
        return [*path, node.attr]
    return [node.id] if isinstance(node, ast.Name) else []


def _within(node: ast.AST) -> Iterator[ast.AST]:
    """A node, and those below it that are in its scope, in the order of the text."""
    yield node
    if not isinstance(node, (ast.ClassDef, *_FUNCTIONS, *_COMPREHENSIONS)):
        for child in ast.iter_child_nodes(node):
            yield from _within(child)


def _changed_by(statement: ast.stmt) -> Iterator[str]:
    """The names that a top-level statement assigns to, or whose items or attributes it does."""
    for node in _within(statement):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            yield from _dotted(node)


def _scope(node: ast.AST, depth: int) -> Scope:
    """Local variables are numbered. The parameters of a `def` keep their names, since a call may give those."""
    inside = [one for child in ast.iter_child_nodes(node) for one in _within(child)]
    parameters = [one.arg for one in inside if isinstance(one, ast.arg)]
    assigned = [one.id for one in inside if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)]
    shared = {name for one in inside if isinstance(one, ast.Global | ast.Nonlocal) for name in one.names}
    variables = [name for name in dict.fromkeys(parameters + assigned) if name not in shared]
    scope = {name: f"{depth}.{number}" for number, name in enumerate(variables)}
    if isinstance(node, ast.FunctionDef):
        scope |= {name: f"{depth}.{name}" for name in parameters}
    return scope
