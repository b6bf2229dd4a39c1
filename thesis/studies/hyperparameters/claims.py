"""What slide 62 states: the best settings for each data set and heuristic, and that c and c' hardly matter."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import CORRECTED, REPEATS, Design, data_name, error_rate
from thesis.studies.hyperparameters.race import DRAWN_FINAL, FINAL
from thesis.studies.hyperparameters.settings import ANY_PAIR, HEURISTICS, MARGIN, NAMED, Setting, errors_of, is_named
from thesis.studies.verdicts import Finding, Rule, Statement, beats_guessing, points

_WILL_DO = 0.02  # twice the margin for "best"
_EXCEPTIONS = {"arcene": 0, "colon": 2}  # of the nine pairs: "any", and "almost any"


def _of(data: str, rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["data"].str.contains(data)]


def _best(data: str, search: str, rows: pd.DataFrame, design: Design) -> Finding:
    errors = errors_of(rows, data, search).dropna()
    named = np.array(is_named(errors, data, search), bool)
    if errors.empty or named.all() or not named.any():
        return Finding("No rows.")
    gaps = errors.loc[:, ~named].rsub(errors.loc[:, named].mean(axis=1), axis=0)
    gap, rival = design.interval(gaps), Setting(*gaps.mean().round(9).idxmax()).described(search)
    useful = beats_guessing(errors.loc[:, named].mean(axis=1), _of(data, rows), design)
    return Finding(f"Their error differs from that of the best rival ({rival}) by {points(gap)}.", gap, useful)


def _any_pair(data: str, rows: pd.DataFrame, design: Design) -> Finding:
    errors = errors_of(rows, data, "C-FUSE")
    if not set(ANY_PAIR[data]) <= set(errors.columns):
        return Finding("No rows.")
    errors = errors[ANY_PAIR[data]]
    gap = design.interval(errors.sub(errors.mean(axis=1), axis=0), rank=1 + _EXCEPTIONS[data])
    which = "third worst" if _EXCEPTIONS[data] else "worst"
    useful = beats_guessing(errors.mean(axis=1), _of(data, rows), design)
    return Finding(f"The {which} pair's error differs from the mean of the nine by {points(gap)}.", gap, useful)


def table(rows: pd.DataFrame) -> pd.DataFrame:
    """The single setting with the lowest error, and the median one, for each data set and heuristic."""
    found = []
    for data, own in rows.groupby("data", sort=False):
        for search in HEURISTICS:
            errors = errors_of(own, data, search)
            order = errors.mean().round(9).sort_values(kind="stable").index
            best, median = (error_rate(errors[order[i]], CORRECTED.overlap) for i in (0, len(order) // 2))
            found.append((data_name(own), search, Setting(*order[0]).described(search), best, median))
    return pd.DataFrame(found, columns=["data", "search", "best here", "its error", "median setting's error"])


def race_table(rounds: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """How many rivals ran in each round, from the grid to the final, and who did how well there."""
    found = []
    for data, search in NAMED:
        errors = [errors_of(rows, data, search) for rows in rounds]
        rivals = [own.drop(columns=NAMED[data, search], errors="ignore") for own in errors]
        named, best = errors[-1].drop(columns=rivals[-1].columns).mean(axis=1), rivals[-1].mean().round(9).idxmin()
        counts = " → ".join(str(own.shape[1]) for own in rivals)
        ours, theirs = (error_rate(REPEATS.units(own)) for own in (named, rivals[-1][best]))
        found.append((data.title(), search, counts, ours, Setting(*best).described(search), theirs))
    return pd.DataFrame(found, columns=["data", "search", "rivals", "named settings' error", "best rival", "its error"])


BEST_SETTINGS = [
    Statement(
        "hyperparameters",
        62,
        "The settings that the slide names are the best of its grid",
        Rule(
            "Their mean error is less than 1 point above that of each rival. Control: it beats guessing.",
            "their error minus the best rival's (points)",
            below=MARGIN,
            scale=100,
            others=(MARGIN / 2, 2 * MARGIN),
        ),
        FINAL,
        partial(_best, data, search),
        f"{data.title()}, {search}",
        DRAWN_FINAL if data == "madelon" else None,
        words="Best value",
    )
    for data, search in NAMED
]
ANY_BLEND = [
    Statement(
        "hyperparameters",
        62,
        "Any c and c' will do on Arcene, and almost any on Colon",
        Rule(
            "No pair's error is 2 points above the mean of the nine. On Colon, two pairs' may be. "
            "Control: the mean beats guessing.",
            "the worst pair that counts, minus the mean (points)",
            below=_WILL_DO,
            scale=100,
            others=(_WILL_DO / 2, 2 * _WILL_DO),
        ),
        FINAL,
        partial(_any_pair, data),
        data.title(),
        words="c, c' on Arcene: any (first row), almost any (second row). On Colon: almost any",
    )
    for data in ANY_PAIR
]
