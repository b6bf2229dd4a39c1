"""Statements judged again, under each other value of one of our choices."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from thesis.evaluation.statistics import Interval
from thesis.studies.reproduction.choices.units import OURS
from thesis.studies.reproduction.curves.claims import FUSE
from thesis.studies.reproduction.effort.claims import FASTER
from thesis.studies.reproduction.verdicts import UNTESTABLE, Finding, Statement, shown

MARGINS = (0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3)  # of error, from the noise of a curve to nearly a coin's


def sweep(
    statements: Sequence[Statement], values: Iterable[Any], judge: Callable[[Statement, Any], Finding]
) -> pd.DataFrame:
    """A row for each value and statement: `choice`, `statement`, `estimate`, `low`, `high` and `verdict`."""
    judged = [(value, statement, judge(statement, value)) for value in values for statement in statements]
    rows = [(value, s, *found.interval, found.verdict) for value, s, found in judged if found.verdict != UNTESTABLE]
    return pd.DataFrame(rows, columns=["choice", "statement", *Interval._fields, "verdict"])


def table(swept: pd.DataFrame, form: str, label: str = "{}") -> pd.DataFrame:
    """A row for each choice, with the quantity and the verdict for both heuristics."""
    rows: dict[Any, dict[str, str]] = {}
    for row in swept.itertuples():
        case, rule = row.statement.case, row.statement.rule
        value = shown(Interval(*(rule.scale * x for x in (row.estimate, row.low, row.high))), form)
        rows.setdefault(label.format(row.choice), {}).update({case: value, f"verdict on {case}": row.verdict})
    return pd.DataFrame.from_dict(rows, orient="index").reset_index(names="choice")


def by_size(statements: Sequence[Statement], curves: pd.DataFrame) -> pd.DataFrame:
    """At one number of features at a time. One feature alone cannot be redundant, so they start at two."""
    return sweep(statements, sorted(set(curves["size"]) - {1}), lambda s, size: s.judge(curves[curves["size"] == size]))


def by_last_size(statements: Sequence[Statement], curves: pd.DataFrame) -> pd.DataFrame:
    """Over the curve from one feature up to each size."""
    return sweep(statements, sorted(set(curves["size"])), lambda s, size: s.judge(curves[curves["size"] <= size]))


def by_margin(effort: pd.DataFrame, statements: Sequence[Statement] = FASTER) -> pd.DataFrame:
    """The speed-up, for each margin in points within which a search has arrived."""
    return sweep(statements, [100 * near for near in MARGINS], lambda s, near: s.judge(effort, near=near / 100))


def by_top(statements: Sequence[Statement], effort: pd.DataFrame, tops: pd.DataFrame) -> pd.DataFrame:
    """Slide 61 with other numbers of features taken from the ranking. The paths are those of the same splits."""
    ranked = effort.method.str.endswith("^R")
    paths, rankings = effort[~ranked], pd.concat([effort[ranked], tops])
    sizes = sorted(set(rankings["size"]))
    return sweep(statements, sizes, lambda s, size: s.judge(pd.concat([paths, rankings[rankings["size"] == size]])))


def on_arcene(statements: Sequence[Statement], choices: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Under each choice in the search, against the baselines of the same splits."""
    baselines = curves[~curves.method.isin(FUSE) & curves.split.isin(choices.split)]
    rows = {choice: pd.concat([own, baselines]) for choice, own in choices.groupby("choice", sort=False)}
    return sweep(statements, rows, lambda statement, choice: statement.judge(rows[choice]))


def on_madelon(choices: pd.DataFrame) -> pd.DataFrame:
    """The speed-up over RAND^R, to come within one probe of its final count. RAND^R shares any change of reward."""
    rows = choices.assign(iterations=choices.snapshot)
    rand = rows[rows.method == "RAND^R"]

    def judge(statement: Statement, choice: str) -> Finding:
        own = rows[(rows.choice == choice) & (rows.method == statement.case)]
        rival = rand[rand.choice == (choice if choice in set(rand.choice) else OURS)]
        return statement.judge(pd.concat([own, rival]), loss="probes", near=1)

    return sweep(FASTER, rows.choice.unique(), judge)


def of_paths(effort: pd.DataFrame) -> pd.DataFrame:
    """The speed-up of the most visited path, in place of the ranking's, for each margin."""
    ranked = effort.method.isin(FUSE)
    paths = effort[~ranked].replace({"method": {method.removesuffix("^R"): method for method in FUSE}})
    claim = "The same, for the most visited path in place of the ranking"
    return by_margin(paths, [s._replace(claim=claim, case=s.case.removesuffix("^R")) for s in FASTER])
