"""An explanation in sentences: the same for the terminal, the notebook and the report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from thesis.common.spelling import escape_controls
from thesis.tools.selection.explain.quoting import GAIN, OF_INCLUDED

if TYPE_CHECKING:
    from thesis.tools.selection.explain.explanation import Explanation

CHANCE = "Nothing beats chance: noise would give as good a subset. Do not trust this selection."
_MOST_NAMES = 12  # in one list
_MOST_ITEMS = 4  # interactions, or families of stand-ins, in one sentence
_STABLE_FREQUENCY = 0.7  # the mean frequency of the kept columns, below which the list itself is unstable


def _name(column: Any) -> str:
    """A column that has no name is known by its index."""
    return escape_controls(column) if isinstance(column, str) else f"column {column}"


def _listed(columns: Iterable[Any], most: int = _MOST_NAMES) -> str:
    """As in `a, b and c`, or `a, b and 7 more`."""
    names = [_name(column) for column in columns]
    if len(names) > most:
        shown = names[: most - 1]
        names = [*shown, f"{len(names) - len(shown):,} more"]
    *others, last = names
    if not others:
        return last
    return f"{', '.join(others)} and {last}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}s" if count > 1 else f"{count} {noun}"


def keep(names: pd.Series, columns: int) -> str:
    """The sentence that names the kept columns, out of so many."""
    if names.empty:
        return f"None of the {columns:,} columns can be claimed at this false discovery rate."
    return f"Keep {len(names):,} of {columns:,} columns: {_listed(names)}."


def p_value(p: float) -> str:
    return f"{p:.0e}" if p > 1e-99 else "below 1e-99"


def _scores_in_words(scores: pd.DataFrame) -> str:
    parts = []
    for row in scores.itertuples():
        parts.append(f"the {row.measure} is {row.score:.2f} ({row.low:.2f} to {row.high:.2f})")
    return " and ".join(parts)


def _held_out_scores(scores: pd.DataFrame) -> str | None:
    """The scores on rows that were not used to choose the columns, if any could be measured."""
    if scores.empty:
        return None
    is_of_included = scores.measure.str.endswith(OF_INCLUDED.format(""))
    is_gain = scores.measure.str.startswith(GAIN.format(""))
    text = (
        f"On rows that were not used to choose the columns, {_scores_in_words(scores[~is_of_included & ~is_gain])}. "
        "These are the scores, with 95% intervals, of boosted trees on the columns that were chosen "
        "from the other half of the rows."
    )
    if not is_gain.any():
        return text
    return (
        f"{text} Without the other columns, {_scores_in_words(scores[is_of_included].head(1))}, "
        f"so {_scores_in_words(scores[is_gain])}."
    )


def _subset_against_all(explanation: Explanation, n_kept: int) -> str:
    """The cross-validated score of the size nearest to the subset's, beside that of all columns."""
    sizes = explanation.sizes
    scores = sizes.score.round(12) + 0.0  # so that a score of 0 is shown neither as 1e-16 nor as -0
    nearest = (sizes["size"] - n_kept).abs().argmin()
    with_subset = scores.iloc[nearest]
    with_all = scores.iloc[-1]
    start = f"In the cross-validation that guided the choice, {explanation.measure} is {with_subset:.2g}"
    if n_kept == len(explanation.features):
        return f"{start}. No smaller set could be shown to do as well."
    return f"{start} with {_counted(n_kept, 'column')}, and {with_all:.2g} with all of them."


def _interactions(interactions: pd.DataFrame) -> str:
    if interactions.empty:
        return "No interaction was found among them."
    parts = []
    for row in interactions.head(_MOST_ITEMS).itertuples():
        parts.append(f"{_listed(row.features)} (gain {row.gain:.2f}, p-value {p_value(row.p_value)})")
    if len(interactions) > _MOST_ITEMS:
        parts.append(f"and {len(interactions) - _MOST_ITEMS} more groups")
    return f"These explain more together than apart: {'; '.join(parts)}."


def _stand_ins(features: pd.DataFrame, kept: pd.DataFrame) -> str | None:
    """The columns that were left out because a kept one says much the same, if there are any."""
    redundant = features[features.status == "redundant"]
    parts = []
    for column in kept.feature:
        family = redundant.feature[redundant.stands_in_for == column]
        if len(family):
            parts.append(f"{_listed(family, _MOST_ITEMS)} for {_name(column)}")
    if not parts:
        return None
    if len(parts) > _MOST_ITEMS:
        parts = [*parts[:_MOST_ITEMS], f"and others for {len(parts) - _MOST_ITEMS} more"]
    return f"These were left out, and could stand in for a kept column: {'; '.join(parts)}."


def _confirmation(kept: pd.DataFrame) -> str:
    """Which of the kept columns are confirmed. It lists those or the tentative ones, whichever are fewer."""
    is_confirmed = kept.status == "confirmed"
    confirmed = kept.feature[is_confirmed]
    tentative = kept.feature[~is_confirmed]
    if tentative.empty:
        return "All are confirmed."
    if confirmed.empty:
        return "None is confirmed."
    if len(confirmed) < len(tentative):
        return f"Confirmed: {_listed(confirmed)}. The others are tentative."
    return f"Only tentative: {_listed(tentative)}. The others are confirmed."


def _stability(kept: pd.DataFrame) -> str:
    frequency = kept.frequency.mean()
    start = "The list is unstable: on" if frequency < _STABLE_FREQUENCY else "On"
    repeats = f"{start} half of the rows, a kept column is chosen again {frequency:.0%} of the time."
    return f"{repeats} {_confirmation(kept)}"


def answer(explanation: Explanation) -> list[str]:
    """What to keep, how well that predicts, what interacts, what is interchangeable, and what is unstable."""
    features = explanation.features.sort_values("rank")
    kept = features[features.selected]
    verdict = keep(kept.feature, len(features))
    if kept.empty:
        return [verdict, f"The best guess is {_name(features.feature.iloc[0])}."]
    scores = _held_out_scores(explanation.scores)
    if explanation.beats_chance:
        sentences = [
            verdict,
            scores,
            _subset_against_all(explanation, len(kept)),
            _interactions(explanation.interactions),
            _stand_ins(features, kept),
            _stability(kept),
        ]
    else:
        sentences = [CHANCE, f"The best guess is {_listed(kept.feature)}.", scores]
    return [sentence for sentence in sentences if sentence is not None]
