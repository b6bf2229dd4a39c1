"""Which members the reference lists, and how it shows them."""

import re
from importlib import import_module
from inspect import isroutine
from typing import Any

from sphinx.application import Sphinx


def is_described_elsewhere(app: Sphinx, owner: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """A field is described with its class, and what scikit-learn gives every estimator is in its own manual."""
    is_method = isroutine(member) or isinstance(member, property)
    is_field = owner != "module" and not is_method
    is_from_scikit_learn = str(getattr(member, "__module__", "")).startswith("sklearn")
    return skip or is_field or is_from_scikit_learn


def drop_map_of_files(app: Sphinx, kind: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """After its first line, a package's docstring maps its files, which are internal."""
    if kind == "module":
        lines[1:] = [""]


def elide_unwritable_defaults(
    app: Sphinx, kind: str, name: str, member: Any, options: Any, signature: str | None, returns: str | None
) -> tuple[str | None, str | None]:
    """A default such as `<class 'bool'>` tells a reader nothing."""
    return signature and re.sub(r"=<[^<>]*>", "=...", signature), returns


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", elide_unwritable_defaults)
    app.connect("autodoc-process-docstring", drop_map_of_files)
    for package in map(import_module, ("thesis.evaluation", "thesis.fuse", "thesis.runner")):
        vars(package).update({name: getattr(package, name) for name in package.__all__})  # autodoc sees no lazy name
    app.connect("autodoc-skip-member", is_described_elsewhere)
