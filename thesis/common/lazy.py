"""Names that are imported on first use, since scikit-learn and numba take seconds to load."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

FIRST_IMPORT = time.time()  # `import thesis` starts here. A file that is saved later may not be what is loaded


def lazy_attributes(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for a package. `modules` gives each name's module, or the name itself for a subpackage."""

    def attribute(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{modules[name]}")
        return module if modules[name] == name else getattr(module, name)

    return attribute
