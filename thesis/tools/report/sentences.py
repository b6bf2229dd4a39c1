"""An explanation in sentences: the same for the terminal, the notebook and the report."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from thesis.common.spelling import escape_controls

CHANCE = "Nothing beats chance: noise would give as good a subset. Do not trust this selection."
_LISTED = 12  # names in one list
_ITEMS = 4  # interactions, or families of stand-ins, in one sentence
_STEADY = 0.7  # the mean frequency of the kept columns, below which the list itself is unstable


def _listed(names: Iterable[Any], most: int = _LISTED) -> str:
    shown = [escape_controls(name) if isinstance(name, str) else f"column {name}" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def keep(names: pd.Series, columns: int) -> str:
    if names.empty:
        return f"None of the {columns:,} columns can be claimed at this false discovery rate."
    return f"Keep {len(names):,} of {columns:,} columns: {_listed(names)}."


def p_value(p: float) -> str:
    return f"{p:.0e}" if p > 1e-99 else "below 1e-99"


def _scores(scores: pd.DataFrame) -> Iterator[str]:
    if len(scores):
        parts = [f"{row.measure} is {row.score:.2f} ({row.low:.2f} to {row.high:.2f})" for row in scores.itertuples()]
        yield (
            f"On rows that chose nothing, the {' and the '.join(parts)}. These are the scores, with 95% intervals, of "
            "boosted trees on the columns that the other half of the rows chose."
        )


def _cost(explanation: Any, kept: int) -> str:
    sizes = explanation.sizes.set_index("size").round(12).add(0.0)  # so that a score of 0 is not shown as 1e-16
    own, everything = sizes.score.iloc[[abs(sizes.index - kept).argmin(), -1]]
    start = f"In the cross-validation that guided the choice, {explanation.measure} is {own:.2g}"
    if kept == len(explanation.features):
        return f"{start}. No smaller set could be shown to do as well."
    return f"{start} with {kept:,} column{'s' * (kept > 1)}, and {everything:.2g} with all of them."


def _together(interactions: pd.DataFrame) -> str:
    if interactions.empty:
        return "No interaction was found among them."
    parts = [
        f"{_listed(row.features)} (gain {row.gain:.2f}, p-value {p_value(row.p_value)})"
        for row in interactions.head(_ITEMS).itertuples()
    ]
    more = f"; and {len(interactions) - _ITEMS} more groups" if len(interactions) > _ITEMS else ""
    return f"These explain more together than apart: {'; '.join(parts)}{more}."


def _interchangeable(features: pd.DataFrame, kept: pd.DataFrame) -> Iterator[str]:
    others = features[features.status == "redundant"]
    families = [(name, others.feature[others.stands_in_for == name]) for name in kept.feature]
    parts = [f"{_listed(family, _ITEMS)} for {_listed([name])}" for name, family in families if len(family)]
    if parts:
        more = f"; and others for {len(parts) - _ITEMS} more" if len(parts) > _ITEMS else ""
        yield f"These were left out, and could stand in for a kept column: {'; '.join(parts[:_ITEMS])}{more}."


def _stability(kept: pd.DataFrame) -> str:
    doubtful, again = kept.feature[kept.status != "confirmed"], kept.frequency.mean()
    if again < _STEADY:
        start = f"The list is unstable: on half of the rows, a kept column is chosen again {again:.0%} of the time."
    else:
        start = f"On half of the rows, a kept column is chosen again {again:.0%} of the time."
    if len(doubtful) in (0, len(kept)):
        return f"{start} {'None is' if len(doubtful) else 'All are'} confirmed."
    if 2 * len(doubtful) > len(kept):
        return f"{start} Confirmed: {_listed(kept.feature[kept.status == 'confirmed'])}. The others are tentative."
    return f"{start} Only tentative: {_listed(doubtful)}. The others are confirmed."


def answer(explanation: Any) -> list[str]:
    """What to keep, how well that predicts, what interacts, what is interchangeable, and what is unstable."""
    features = explanation.features.sort_values("rank")
    kept = features[features.selected]
    if kept.empty:
        return [keep(kept.feature, len(features)), f"The best guess is {_listed(features.feature[:1])}."]
    if not explanation.beats_chance:
        return [CHANCE, f"The best guess is {_listed(kept.feature)}.", *_scores(explanation.scores)]
    return [
        keep(kept.feature, len(features)),
        *_scores(explanation.scores),
        _cost(explanation, len(kept)),
        _together(explanation.interactions),
        *_interchangeable(features, kept),
        _stability(kept),
    ]


def regions(local: Any) -> list[str]:
    """Of a `LocalSelector`: a heading, and a line for each region."""
    count = len(local.regions_)
    lines = [f"{count} region{'s' * (count > 1)}, at a mean cost of {local.mean_cost_:.3g} for a row:"]
    for row in local.regions_.itertuples():
        where = f"where {row.rule} ({row.share:.0%} of the rows)" if count > 1 else "in all rows"
        lines.append(f"{where}: {', '.join(map(str, row.features)) or 'nothing'}")
    return lines
