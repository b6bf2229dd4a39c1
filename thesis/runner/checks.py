"""Checking a study: which of its stored units are computed again, and whether their rows agree."""

import math
from typing import Any

from thesis.runner.store import Row
from thesis.runner.study import Study

_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples follow no period of a plan


class RowsDifferError(ValueError):
    """The code no longer computes a stored row."""


def spread(study: Study, units: list[Row]) -> list[Row]:
    """As many of these units as the study checks, from all over its plan; or one for each value that it covers."""
    if study.cover:
        values = dict.fromkeys(unit[study.cover] for unit in units)
        parts = [[unit for unit in units if unit[study.cover] == value] for value in values]
        return [part[int(i * _GOLDEN % 1 * len(part))] for i, part in enumerate(parts)]
    count = min(study.checks, len(units))
    return [units[int((i + i * _GOLDEN % 1) * len(units) / count)] for i in range(count)]


def confirms(study: Study, stored: list[Row], computed: list[Row]) -> bool:
    """Whether a check gave the stored rows. A shortened unit need only give some of them."""
    if not study.shortened:
        return same_rows(stored, computed, study)
    return bool(computed) and all(any(same_rows(old, new, study) for old in stored) for new in computed)


def same_rows(old: Any, new: Any, study: Study) -> bool:
    """Whether two results agree, but for the study's tolerance and its volatile columns."""
    if isinstance(old, dict) and isinstance(new, dict):
        names = (old.keys() | new.keys()) - set(study.volatile)
        return all(same_rows(old.get(name), new.get(name), study) for name in names)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(same_rows(a, b, study) for a, b in zip(old, new, strict=True))
    if isinstance(old, float) and isinstance(new, float):
        return abs(old - new) <= study.tolerance or (math.isnan(old) and math.isnan(new))
    return bool(old == new)
