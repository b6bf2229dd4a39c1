"""What a program can rely on, as plain data. Each surface.json in released/ holds this module's output."""

import argparse
import ast
import inspect
import json
import re
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import thesis.cli

HOME = Path(thesis.__file__).parents[1]
PUBLIC = ("bags", "construction", "data", "evaluation", "fuse", "report", "runner", "tables.reader")


def _signature(function):
    parameters = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in parameters]


def names():
    """Each public name, with the signature of a function, or of a class and its own methods."""
    found = {}
    for module in map(import_module, ("thesis", *(f"thesis.{name}" for name in PUBLIC))):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            has_signature = inspect.isfunction(value) or hasattr(value, "fit")
            found[path] = _signature(value) if has_signature else []
            if hasattr(value, "fit"):
                methods = inspect.getmembers(value, inspect.isfunction)
                found |= {f"{path}.{m}": _signature(f) for m, f in methods if not m.startswith(("_", "set_"))}
    return found


def flags():
    """For each command, its arguments and their choices."""
    with patch.object(argparse.ArgumentParser, "parse_args", autospec=True) as parse:
        thesis.cli.main([])
    commands = parse.call_args.args[0]._actions[-1].choices
    return {
        name: sorted(
            f"{flag} {choice}".strip()
            for action in parser._actions
            for flag in action.option_strings or [action.dest]
            for choice in ["", *(action.choices or [])]
        )
        for name, parser in commands.items()
    }


def make():
    text = (HOME / "Makefile").read_text()
    variables = set(re.findall(r"\$\((?:value )?(\w+)\)", text)) - {"BIN", "FLAGS", "GIVEN"}
    return {"targets": re.findall(r"^(\w+):", text, re.MULTILINE), "variables": sorted(variables)}


def notebooks():
    found = {}
    for path in sorted((HOME / "notebooks").glob("*.ipynb")):
        cells = json.loads(path.read_text("utf-8"))["cells"]
        (cell,) = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
        lines = ast.parse("".join(cell["source"])).body
        found[path.name] = [f"{line.target.id} = {ast.unparse(line.value)}" for line in lines]
    return found
