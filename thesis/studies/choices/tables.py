"""Statements judged again, under each other value of one of our choices."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from thesis.evaluation.statistics import REPEATS, Interval
from thesis.studies.choices.units import OURS
from thesis.studies.curves.claims import FUSE
from thesis.studies.effort.speedup import RIVAL, speedup, times
from thesis.studies.verdicts import STATED, UNTESTABLE, Finding, Statement, shown

MARGINS = (0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3)  # of error, from the noise of a curve to nearly a coin's


def sweep(
    statements: Sequence[Statement], values: Iterable[Any], judge: Callable[[Statement, Any], Finding]
) -> pd.DataFrame:
    """A row for each value and statement: `choice`, `statement`, the `finding`, its interval and its `outcome`."""
    judged = [(value, statement, judge(statement, value)) for value in values for statement in statements]
    rows = [(value, s, f, *f.interval, f.outcome) for value, s, f in judged if f.outcome != UNTESTABLE]
    return pd.DataFrame(rows, columns=["choice", "statement", "finding", *Interval._fields, "outcome"])


def table(swept: pd.DataFrame, form: str = "{:+.2f}", label: str = "{}") -> pd.DataFrame:
    """A row for each choice, with the quantity of each case, and its verdict if the slide states it."""
    rows: dict[Any, dict[str, str]] = {}
    for row in swept.itertuples():
        case, rule = row.statement.case, row.statement.rule
        interval = row.finding.interval
        value = times(interval, "") if rule.log else shown(Interval(*(rule.scale * x for x in interval)), form)
        verdict = {f"verdict on {case}": row.outcome} if row.statement.kind == STATED else {}
        rows.setdefault(label.format(row.choice), {}).update({case: value} | verdict)
    return pd.DataFrame.from_dict(rows, orient="index").reset_index(names="choice")


def by_size(statements: Sequence[Statement], curves: pd.DataFrame) -> pd.DataFrame:
    """At one number of features at a time. One feature alone cannot be redundant, so they start at two."""
    return sweep(statements, sorted(set(curves["size"]) - {1}), lambda s, size: s.judge(curves[curves["size"] == size]))


def by_last_size(statements: Sequence[Statement], curves: pd.DataFrame) -> pd.DataFrame:
    """Over the curve from one feature up to each size."""
    return sweep(statements, sorted(set(curves["size"])), lambda s, size: s.judge(curves[curves["size"] <= size]))


def by_margin(statements: Sequence[Statement], effort: pd.DataFrame) -> pd.DataFrame:
    """The speed-up, for each margin in points within which a search has arrived."""
    return sweep(statements, [100 * near for near in MARGINS], lambda s, near: s.judge(effort, near=near / 100))


def by_top(statements: Sequence[Statement], effort: pd.DataFrame, tops: pd.DataFrame) -> pd.DataFrame:
    """The most visited path, against other numbers of features taken from the ranking."""
    ranked = effort.method.str.endswith("^R")
    paths, rankings = effort[~ranked], pd.concat([effort[ranked], tops])
    sizes = sorted(set(rankings["size"]))
    return sweep(statements, sizes, lambda s, size: s.judge(pd.concat([paths, rankings[rankings["size"] == size]])))


def on_arcene(statements: Sequence[Statement], choices: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Under each choice in the search, against the baselines of the same splits."""
    baselines = curves[~curves.method.isin(FUSE) & curves.split.isin(choices.split)]
    rows = {choice: pd.concat([own, baselines]) for choice, own in choices.groupby("choice", sort=False)}
    return sweep(statements, rows, lambda statement, choice: statement.judge(rows[choice]))


def on_madelon(statements: Sequence[Statement], choices: pd.DataFrame) -> pd.DataFrame:
    """The speed-up of the top 20, to come within one probe of the best count. RAND^R shares any change of reward.

    These rows have no error, so the control is the main study's to pass.
    """
    rows = choices.assign(iterations=choices.snapshot)
    rand = rows[rows.method == RIVAL]

    def judge(statement: Statement, choice: str) -> Finding:
        method = statement.case.split(",")[0]
        own = rows[(rows.choice == choice) & (rows.method == method)]
        rival = rand[rand.choice == (choice if choice in set(rand.choice) else OURS)]
        ratio = speedup(pd.concat([own, rival]), method, REPEATS, loss="probes", near=1)
        return statement.rule.applied(Finding("", ratio))

    return sweep(statements, rows.choice.unique(), judge)
