"""Runs any study: its store of rows, its workers, its scale, and the notebooks that draw it."""

from thesis.common.lazy import lazy_attributes

__all__ = ["Chapter", "Knob", "Run", "Study", "read_parameters"]
__getattr__ = lazy_attributes(
    __name__,
    {"Chapter": "notebook", "Knob": "profiles", "Run": "run", "Study": "study", "read_parameters": "parameters"},
)
