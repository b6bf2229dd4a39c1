"""FUSE feature selection and multiple-instance kernels, after Romaric Gaudel's 2010 thesis."""

import time
from typing import TYPE_CHECKING

from thesis.common.lazy import lazy_attributes
from thesis.common.pickling import serve_old_modules

if TYPE_CHECKING:
    from thesis import bags, construction, data, report
    from thesis.bags.classifier import BagClassifier
    from thesis.construction.estimator import FuseConstructor
    from thesis.core.notices import ChanceWarning, SelectionWarning
    from thesis.evaluation.curves import error_curves
    from thesis.local.estimator import LocalSelector
    from thesis.runner.sweeps import sweep
    from thesis.search.api import search_subsets
    from thesis.selection.estimator import FuseSelector
    from thesis.studies.reproduction.curves.newcomers import compare_rankers
    from thesis.tables.reader import read_table

__all__ = [
    "BagClassifier",
    "ChanceWarning",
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
        "ChanceWarning": "core.notices",
        "FuseConstructor": "construction.estimator",
        "FuseSelector": "selection.estimator",
        "LocalSelector": "local.estimator",
        "SelectionWarning": "core.notices",
        "bags": "bags",
        "compare_rankers": "studies.reproduction.curves.newcomers",
        "construction": "construction",
        "data": "data",
        "error_curves": "evaluation.curves",
        "read_table": "tables.reader",
        "report": "report",
        "search_subsets": "search.api",
        "sweep": "runner.sweeps",
    },
)
_IMPORTED_AT = time.time()  # a file that is saved later may not be what this process has loaded
serve_old_modules()


def __dir__() -> list[str]:
    return __all__
