"""FUSE feature selection and multiple-instance kernels, after Romaric Gaudel's 2010 thesis."""

from typing import TYPE_CHECKING

from thesis.common.lazy import lazy_attributes
from thesis.common.pickling import serve_old_modules

if TYPE_CHECKING:
    from thesis import bags, construction, data, report
    from thesis.bags.classifier import BagClassifier
    from thesis.common.warning_kinds import ChanceWarning, SelectionWarning
    from thesis.evaluation.curves import error_curves
    from thesis.runner.sweeps import sweep
    from thesis.search.api import search_subsets
    from thesis.studies.curves.newcomers import compare_rankers
    from thesis.tables.reader import read_table
    from thesis.tools.construction.estimator import FuseConstructor
    from thesis.tools.local.estimator import LocalSelector
    from thesis.tools.selection.estimator import FuseSelector
    from thesis.tools.selection.explain.explanation import Explanation

__all__ = [
    "BagClassifier",
    "ChanceWarning",
    "Explanation",
    "FuseConstructor",
    "FuseSelector",
    "LocalSelector",
    "SelectionWarning",
    "bags",
    "compare_rankers",
    "construction",
    "data",
    "error_curves",
    "read_table",
    "report",
    "search_subsets",
    "sweep",
]
__getattr__ = lazy_attributes(
    __name__,
    {
        "BagClassifier": "bags.classifier",
        "ChanceWarning": "common.warning_kinds",
        "Explanation": "tools.selection.explain.explanation",
        "FuseConstructor": "tools.construction.estimator",
        "FuseSelector": "tools.selection.estimator",
        "LocalSelector": "tools.local.estimator",
        "SelectionWarning": "common.warning_kinds",
        "bags": "bags",
        "compare_rankers": "studies.curves.newcomers",
        "construction": "construction",
        "data": "data",
        "error_curves": "evaluation.curves",
        "read_table": "tables.reader",
        "report": "report",
        "search_subsets": "search.api",
        "sweep": "runner.sweeps",
    },
)
serve_old_modules()


def __dir__() -> list[str]:
    return __all__
