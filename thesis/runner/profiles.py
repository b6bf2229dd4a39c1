"""How large a run is. Each study declares its own knobs, and a notebook's parameters override them by name."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

PROFILES = ("thesis", "quick")
T = TypeVar("T")


@dataclass(frozen=True)
class Scale:
    profile: str = "thesis"
    overrides: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Knob(Generic[T]):
    """A size of a study, with its value in each profile. Call it with a scale to get the value in force."""

    name: str
    thesis: T
    quick: T
    least: int = 1  # of a whole number

    def __call__(self, scale: Scale) -> T:
        kind: Any = type(self.thesis)
        value = scale.overrides.get(self.name, getattr(self, scale.profile))
        if kind is int and (type(value) is not int or value < self.least):
            raise ValueError(f"{self.name} must be a whole number of at least {self.least}, not {value!r}.")
        if kind is float and (type(value) not in (int, float) or not 0 < value < float("inf")):
            raise ValueError(f"{self.name} must be a positive number, not {value!r}.")
        if kind is tuple and not isinstance(value, list | tuple):  # papermill's -p gives a list as text
            try:
                value = json.loads(f"[{str(value).strip('[]')}]")
            except json.JSONDecodeError:
                raise ValueError(f"{self.name} must be a list of values, as in 3,7, not {value!r}.") from None
        return kind(value)
