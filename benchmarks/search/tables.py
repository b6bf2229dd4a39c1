"""What the searches' rows say. A table is the unit of evidence: its splits and its two rewards are averaged."""

import pandas as pd

from thesis.evaluation.statistics import percent

from ..comparison.real_tables import groups, standing, with_interval
from .variants import OURS


def _means(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows.pivot_table(column, ["table", "model"], "method", sort=False)


def ranks(rows: pd.DataFrame) -> pd.DataFrame:
    """Each table's ranks by the best reward found. 1 is best."""
    return _means(rows, "reward").round(9).rank(axis=1, ascending=False).groupby("table").mean()


def gaps(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """For each table, each other method's value minus ours."""
    means = _means(rows, column).groupby("table").mean()
    return means.drop(columns=OURS).sub(means[OURS], axis=0)


def parts(rows: pd.DataFrame) -> dict[tuple[int, str], pd.DataFrame]:
    """For each budget, the rows of each group of tables, and of each reward on all the tables."""
    by_model = {f"all, {model}": own for model, own in rows.groupby("model", sort=False)}
    named = (groups(rows) | by_model).items()
    return {(n, name): own[own.evaluations == n] for n in sorted(set(rows.evaluations)) for name, own in named}


def _tabled(cells: dict[tuple[int, str], pd.Series]) -> pd.DataFrame:
    return pd.DataFrame(cells).T.reset_index(names=["evaluations", "tables"])


def rank_table(rows: pd.DataFrame) -> pd.DataFrame:
    return _tabled({key: ranks(own).apply(with_interval) for key, own in parts(rows).items()})


def gap_table(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """In points, with 95% intervals across tables."""
    cells = {key: gaps(own, column).apply(percent) for key, own in parts(rows).items()}
    return _tabled({key: row.str.replace("%", "") for key, row in cells.items()})


def verdict(rows: pd.DataFrame, column: str) -> str:
    """Whom the search beats or trails in reward or in error, by the interval of the paired difference."""
    leads = gaps(rows, column) * (1 if column == "error" else -1)
    return standing(dict(leads.items()))
