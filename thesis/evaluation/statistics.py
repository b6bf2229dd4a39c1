"""Intervals and tests. Cross-validation folds share training rows, which the corrected versions allow for."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from thesis.data.named import OWN, STAND_IN

OVERLAP = 1 / 4  # test rows over training rows, in 5-fold cross-validation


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


def pivot(rows: pd.DataFrame, index: str, columns: str, cell: pd.Series) -> pd.DataFrame:
    """Spread cells grouped by (index, columns) into a table, in the order in which the rows name them."""
    table = cell.unstack().reindex(index=rows[index].unique(), columns=rows[columns].unique())
    return table.rename_axis(index=index, columns=None).reset_index()


def data_name(rows: pd.DataFrame) -> str:
    name = str(rows["data"].dropna().iloc[0])
    if name.startswith(OWN):  # matplotlib would read what lies between dollars as a formula
        return name.split("-", 2)[2].replace("$", r"\$")
    return (
        f"GENERATED stand-in for {name.removeprefix(STAND_IN).title()}" if name.startswith(STAND_IN) else name.title()
    )


def of_data(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[rows["data"].isin([name, STAND_IN + name])]
