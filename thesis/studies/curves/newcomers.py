"""New rankers among the thesis's six, on the splits of the stored results."""

from collections.abc import Mapping
from itertools import combinations, product
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from thesis.common.checks import check_count
from thesis.common.style import caption
from thesis.evaluation.curves import error_curves
from thesis.evaluation.rankers import Ranker
from thesis.evaluation.statistics import OVERLAP, REPEATS, p_value
from thesis.runner.run import Run
from thesis.studies.curves.plots import plot
from thesis.studies.curves.tables import by_split
from thesis.studies.curves.units import CURVES, METHODS, SIZES
from thesis.studies.protocol import DATA, SPLITS, dataset


class Comparison(NamedTuple):
    rows: pd.DataFrame
    figure: Figure
    tests: pd.DataFrame


def compare_rankers(
    data: str, rankers: Mapping[str, Ranker], *, splits: int = 50, n_jobs: int | None = None, verbose: bool = False
) -> Comparison:
    """Run rankers on the stored splits of one of the thesis's data sets, and compare them with its six methods.

    Parameters
    ----------
    data : "madelon", "arcene" or "colon"
    rankers : dict
        From a name to a function `(X, y) -> indices, best first`. It sees the training rows only.
    splits : int
        The first so many of the 50. Ten, which are two whole repeats, are the fewest that give an interval.
    n_jobs, verbose
        As in `error_curves`.

    Returns
    -------
    Comparison
        A named tuple. `rows` has every `method`, `split`, `size` and `error`, and `figure` draws them. `tests` has the
        paired `difference` in error between a new `method` and each `other`, at each `size` and over "all" sizes. Its
        95% interval (`low`, `high`) and its `p` speak of these data, and `p_corrected` of new data. The p-values do not
        allow for the number of tests.
    """
    if not isinstance(data, str) or (data := data.lower()) not in DATA:
        raise ValueError(f"data must be one of {', '.join(DATA)}. error_curves takes any other table.")
    check_count(splits, "splits", most=SPLITS.thesis)
    if not isinstance(rankers, Mapping) or set(rankers) & set(METHODS):
        raise ValueError(f"rankers must be a dict from a name to a function. {', '.join(METHODS)} are taken.")
    table, stored = dataset(data), Run().rows(CURVES[data])
    new = error_curves(table.X, table.y, rankers, sizes=SIZES[data], splits=splits, n_jobs=n_jobs, verbose=verbose)
    rows = pd.concat([stored[stored.split < splits], new.round(6).assign(data=data)], ignore_index=True)
    tests = []
    for size in (None, *SIZES[data]):
        errors = by_split(rows, size=size)
        for method, other in [*product(rankers, METHODS), *combinations(rankers, 2)]:
            gap = errors[method] - errors[other]
            p_values = (
                p_value(repeats) if len(repeats := REPEATS.units(gap)) > 1 else float("nan"),
                p_value(gap, OVERLAP),
            )
            tests.append((method, other, size or "all", *REPEATS.interval(gap), *p_values))
    columns = ["method", "other", "size", "difference", "low", "high", "p", "p_corrected"]
    figure = plot(rows)
    caption(figure, f"{figure.get_label()} The iterations are those of the stored searches.")
    return Comparison(rows[new.columns], figure, pd.DataFrame(tests, columns=columns))
