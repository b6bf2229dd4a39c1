"""The rows of the selector's studies as tables."""

import pandas as pd

from ..comparison.real import GROUPS, group_of
from .ablation import REAL


def _count(outcomes: pd.Series) -> str:
    """The number of true outcomes, as in "9 of 10"."""
    return f"{int(outcomes.sum())} of {len(outcomes)}"


def subset_losses(rows: pd.DataFrame) -> pd.DataFrame:
    """For each table: the columns kept, both scores, and their difference with its standard error over the splits."""
    wide = rows.pivot(index=["table", "split"], columns="columns", values=["count", "score"])
    loss = (wide["score", "all"] - wide["score", "selected"]).groupby("table")
    means = wide.groupby("table").mean()
    columns = {
        "group": pd.Categorical(means.index.map(group_of), GROUPS),
        "columns": means["count", "all"].astype(int),
        "kept": means["count", "selected"].round().astype(int),
        "score, all": means["score", "all"],
        "score, kept": means["score", "selected"],
        "loss": loss.mean(),
        "standard error": loss.sem(),
    }
    return pd.DataFrame(columns).sort_values(["group", "columns"]).reset_index()


def subsets_summary(losses: pd.DataFrame) -> pd.DataFrame:
    """The `subset_losses` of each group of tables, and of all."""
    rows = []
    for group, tables in [*losses.groupby("group", observed=True), ("all", losses)]:
        worst = tables.loc[tables.loss.idxmax()]
        share_kept = tables.kept / tables["columns"]
        row = {
            "tables": f"{group} ({len(tables)})",
            "mean loss": f"{tables.loss.mean():.4f}",
            "worst loss": f"{worst.loss:.3f} ({worst.table})",
            "median share of columns kept": f"{share_kept.median():.1%}",
        }
        rows.append(row)
    return pd.DataFrame(rows)


def known_table(rows: pd.DataFrame) -> pd.DataFrame:
    runs = rows.groupby("case", sort=False)
    columns = {
        "right": runs.right.agg(_count),
        "fewest columns": runs.selected.min(),
        "most": runs.selected.max(),
    }
    return pd.DataFrame(columns).rename_axis("problem").reset_index()


def noise_table(rows: pd.DataFrame) -> pd.DataFrame:
    by_kind = rows.groupby("kind", sort=False).confident.agg(_count)
    total = ("all", _count(rows.confident))
    return pd.DataFrame([*by_kind.items(), total], columns=["noise", "confident runs"])


def _error_rates(runs: pd.DataFrame) -> dict[str, str]:
    return {
        "noise with p < 5%": f"{runs.passed.mean():.1%}",
        "runs with noise past Bonferroni's bar": _count(runs["any passed"]),
        "with an interaction": _count(runs.invented.dropna()),
        "interval holds or is below": _count(runs.held.dropna()),
    }


def calibration_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Only the first run of each unit is explained, so the last four columns rest on fewer runs."""
    table = []
    for (design, n_rows), runs in rows.groupby(["design", "rows"], sort=False):
        scores = {"quoted": f"{runs.quoted.mean():.2f}", "fresh rows": f"{runs.fresh.mean():.2f}"}
        table.append({"design": design, "rows": n_rows, **_error_rates(runs), **scores})
    table.append({"design": "all", "rows": "", **_error_rates(rows), "quoted": "", "fresh rows": ""})
    return pd.DataFrame(table)


def explained_table(rows: pd.DataFrame) -> pd.DataFrame:
    table = [
        {
            "problem": case,
            "true columns confirmed": f"{runs.confirmed_true.sum()} of {runs.true.sum()}",
            "noise confirmed": int((runs.confirmed - runs.confirmed_true).sum()),
            "exactly the true groups": _count(runs.groups_right),
            "cost, in fits": f"{runs.seconds.sum() / runs.fit_seconds.sum():.1f}",
        }
        for case, runs in rows.groupby("case", sort=False)
    ]
    return pd.DataFrame(table)


def ablation_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The runs that rank the true columns first, with their mean CPU seconds, and the losses on real tables."""
    cells: dict[str, dict[str, str]] = {}
    for (without, problem), runs in rows.groupby(["without", "problem"], sort=False):
        if problem in REAL:
            name = f"{problem.title()}, 1 - AUC at {REAL[problem]}"
            result = f"{runs.loss.mean():.3f}"
        else:
            name = problem
            result = _count(runs.recovered)
        cells.setdefault(without, {})[name] = f"{result} ({runs.seconds.mean():.1f} s)"
    return pd.DataFrame.from_dict(cells, orient="index").rename_axis("without").reset_index()
