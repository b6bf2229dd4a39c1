"""Intervals and tests. Cross-validation folds share training rows, which the corrected versions allow for."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from thesis.data.named import OWN, STAND_IN
from thesis.evaluation.splits import FOLDS

OVERLAP = 1 / 4  # test rows over training rows, in 5-fold cross-validation
_PLAUSIBLE = 2000  # draws, of which 50 lie beyond each end of an interval


class Interval(NamedTuple):
    """An estimate with its 95% interval. It is NaN without data, and unbounded with too little."""

    estimate: float
    low: float
    high: float


NO_DATA = Interval(np.nan, np.nan, np.nan)


def largest_of(means: ArrayLike, standard_errors: ArrayLike, count: int, rank: int = 1) -> Interval:
    """For the largest of several means, each of `count` values; or the second largest, if `rank` is 2, and so on.

    For the largest to be below a bound, all must be, which needs no correction. For it to be above, one is enough, so
    that end has Bonferroni's.
    """
    mean, error = np.atleast_1d(means), np.atleast_1d(standard_errors)
    if mean.size < rank or np.isnan(mean).any():
        return NO_DATA
    if count < 2:
        return Interval(np.sort(mean)[-rank], -np.inf, np.inf)
    down, up = -special.stdtrit(count - 1, [0.025 / (mean.size - rank + 1), 0.025 / rank])  # Student's t
    return Interval(*np.sort([mean, mean - down * error, mean + up * error])[:, -rank])


def mean_interval(values: ArrayLike, overlap: float = 0.0, rank: int = 1) -> Interval:
    """For the mean of some values, or the largest mean among a table's columns. Rows with NaN are left out."""
    x = np.c_[np.asarray(values, float)]
    x = x[~np.isnan(x).any(axis=1)]
    if len(x) == 0:
        return NO_DATA
    deviations = x.std(axis=0, ddof=1 if len(x) > 1 else 0)
    return largest_of(x.mean(axis=0), deviations * np.sqrt(1 / len(x) + overlap), len(x), rank)


class Design(NamedTuple):
    """Which results count as independent. Its methods take a Series or a table with a row for each split."""

    name: str
    folds: int = 1  # consecutive splits that are averaged into one unit
    overlap: float = 0.0

    def units(self, values: Any) -> Any:
        """A row for each unit. An unfinished one is left out, unless there is no other."""
        values = values.dropna()
        if self.folds == 1 or values.empty:
            return values
        units = values.groupby(values.index // self.folds)
        whole = units.size() == self.folds
        return units.mean()[whole] if whole.any() else values.groupby(np.zeros(len(values))).mean()

    def interval(self, values: Any, rank: int = 1) -> Interval:
        return mean_interval(self.units(values), self.overlap, rank)

    def plausible_means(self, units: ArrayLike) -> np.ndarray:
        """Many rows that the true means of a table of `units` could be, from Student's distribution.

        Each column spreads as `interval` says, and the columns vary together as the units do. One unit gives no rows.
        """
        x = np.asarray(units, float)
        count, rng = len(x), np.random.default_rng(0)
        if count < 2:
            return x[:0]
        deviations = rng.standard_normal((_PLAUSIBLE, count)) @ (x - x.mean(axis=0))
        scale = np.sqrt((1 / count + self.overlap) / rng.chisquare(count - 1, (_PLAUSIBLE, 1)))
        return x.mean(axis=0) + scale * deviations


REPEATS = Design("whole repeats of the five folds", folds=FOLDS)  # would these data give the same result again?
CORRECTED = Design("the folds, corrected for their overlap", overlap=OVERLAP)  # would new data?
INDEPENDENT = Design("independent runs")  # seeds, or freshly drawn problems


def share_interval(successes: float, trials: int) -> Interval:
    """Wilson's interval for a proportion, which stays sound at 0 and 1."""
    if trials == 0:
        return NO_DATA
    return Interval(successes / trials, *stats.binomtest(round(successes), trials).proportion_ci(method="wilson"))


def margin(values: ArrayLike, overlap: float = 0.0) -> float:
    """Half the width of a 95% interval for the mean; with `overlap`, Nadeau and Bengio's (2003) corrected one."""
    x = np.asarray(values, float)
    if len(x) < 2:
        return np.nan
    return float(stats.t.ppf(0.975, len(x) - 1) * x.std(ddof=1) * np.sqrt(1 / len(x) + overlap))


def p_value(differences: ArrayLike, overlap: float = 0.0) -> float:
    """Of the two-sided paired t-test."""
    x = np.asarray(differences, float)
    if len(x) < 2 or x.std() == 0:
        return 1.0
    return float(2 * stats.t.sf(abs(x.mean()) / (x.std(ddof=1) * np.sqrt(1 / len(x) + overlap)), len(x) - 1))


def percent(values: ArrayLike, overlap: float = 0.0, digits: int = 1) -> str:
    """The mean and its 95% interval."""
    mean, half = 100 * np.mean(np.asarray(values, float)), 100 * margin(values, overlap)
    return f"{mean:.{digits}f}%" + (f" ± {half:.{digits}f}" if np.isfinite(half) else "")


def error_rate(values: ArrayLike, overlap: float = 0.0) -> str:
    """Like `percent`, for a rate. Its interval stays within 0 and 100%, and needs at least one round of the folds."""
    x = np.asarray(values, float)
    mean, low, high = np.clip(mean_interval(x, overlap), 0, 1)
    if len(x) < (FOLDS if overlap else 2):
        return f"{mean:.1%}"
    return f"{mean:.1%} ({100 * low:.1f} to {100 * high:.1f})" if low == 0 or high == 1 else percent(x, overlap)


def pivot(rows: pd.DataFrame, index: str, columns: str, cell: pd.Series) -> pd.DataFrame:
    """Spread cells grouped by (index, columns) into a table, in the order in which the rows name them."""
    table = cell.unstack().reindex(index=rows[index].unique(), columns=rows[columns].unique())
    return table.rename_axis(index=index, columns=None).reset_index()


def data_name(rows: pd.DataFrame) -> str:
    if "data" not in rows:  # those of `error_curves`
        return "Your data"
    name = str(rows["data"].dropna().iloc[0])
    if name.startswith(OWN):
        return name.split("-", 2)[2]
    return (
        f"GENERATED stand-in for {name.removeprefix(STAND_IN).title()}" if name.startswith(STAND_IN) else name.title()
    )


def of_data(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[rows["data"].isin([name, STAND_IN + name])]
