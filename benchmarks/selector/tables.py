"""The rows of the selector's studies as tables."""

import pandas as pd

from thesis.data import public

from .ablation import REAL


def _count(outcomes: pd.Series) -> str:
    return f"{int(outcomes.sum())} of {len(outcomes)}"


def subset_losses(rows: pd.DataFrame) -> pd.DataFrame:
    """For each table: the columns kept, both scores, and their difference with its standard error over the splits."""
    wide = rows.pivot(index=["table", "split"], columns="columns", values=["count", "score"])
    loss = (wide["score", "all"] - wide["score", "selected"]).groupby("table")
    means = wide.groupby("table").mean()
    table = pd.DataFrame({
        "group": ["test" if name in public.TEST_GROUP else "development" for name in means.index],
        "columns": means["count", "all"].astype(int),
        "kept": means["count", "selected"].round().astype(int),
        "score, all": means["score", "all"],
        "score, kept": means["score", "selected"],
        "loss": loss.mean(),
        "standard error": loss.sem(),
    })  # fmt: skip
    return table.sort_values(["group", "columns"]).reset_index()


def subsets_summary(losses: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "tables": f"{group} ({len(part)})",
            "mean loss": f"{part.loss.mean():.4f}",
            "worst loss": f"{part.loss.max():.3f} ({part.table[part.loss.idxmax()]})",
            "median share of columns kept": f"{(part.kept / part['columns']).median():.0%}",
        }
        for group, part in [*losses.groupby("group"), ("all", losses)]
    ]
    return pd.DataFrame(rows)


def known_table(rows: pd.DataFrame) -> pd.DataFrame:
    runs = rows.groupby("case", sort=False)
    table = {"right": runs.right.agg(_count), "fewest columns": runs.selected.min(), "most": runs.selected.max()}
    return pd.DataFrame(table).rename_axis("problem").reset_index()


def noise_table(rows: pd.DataFrame) -> pd.DataFrame:
    counts = rows.groupby("kind", sort=False).confident.agg(_count)
    return pd.DataFrame([*counts.items(), ("all", _count(rows.confident))], columns=["noise", "confident runs"])


def calibration_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Only the first run of each few is explained, so the last four columns have fewer."""
    table = [
        {
            "design": design,
            "rows": count,
            "noise with p < 5%": f"{runs.passed.mean():.1%}",
            "runs with noise past Bonferroni's bar": _count(runs["any passed"]),
            "with an interaction": _count(runs.invented.dropna()),
            "interval holds or is below": _count(runs.held.dropna()),
            "quoted": "" if design == "all" else f"{runs.quoted.mean():.2f}",
            "fresh rows": "" if design == "all" else f"{runs.fresh.mean():.2f}",
        }
        for (design, count), runs in [*rows.groupby(["design", "rows"], sort=False), (("all", ""), rows)]
    ]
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
        result = f"{runs.loss.mean():.3f}" if problem in REAL else _count(runs.recovered)
        name = f"{problem.title()}, 1 - AUC at {REAL[problem]}" if problem in REAL else problem
        cells.setdefault(without, {})[name] = f"{result} ({runs.seconds.mean():.1f} s)"
    return pd.DataFrame.from_dict(cells, orient="index").rename_axis("without").reset_index()
