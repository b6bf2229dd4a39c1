"""What a user needs to defend a selection: each column's status, the interactions, and the cost in held-out score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from thesis.common.pickling import public_in
from thesis.tools.core import inputs
from thesis.tools.core.dataset import Dataset, make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.fold import sums_by
from thesis.tools.core.splits import default_folds
from thesis.tools.report import sentences
from thesis.tools.selection.additive import shapes
from thesis.tools.selection.explain.interactions import find_interactions
from thesis.tools.selection.explain.resampling import resample
from thesis.tools.selection.ranking import evidence

_STABLE = 0.7  # of the resamples; stability selection uses 0.6 to 0.9 (Meinshausen and Bühlmann, 2010)
_CONTENDER = 0.5  # of the resamples, for a column that the whole table left out
_LEVEL = 0.05  # of the test of a column's score, after Bonferroni's correction
_RELATED = 0.5  # the association that accounts for leaving out a column that does bear on the target
_MOST_COMPARED = 64  # chosen columns, best first, for which stand-ins are sought


@public_in("thesis")
@dataclass(frozen=True, repr=False)
class Explanation:
    """The result of `FuseSelector.explain`. Print it for the answer in sentences.

    Columns go by name, or by index where X has no names.

    Attributes
    ----------
    features : DataFrame with a row for each column, in order
        `feature`, `selected`, `status`, `frequency`, `stands_in_for`, and the selector's `rank` and `score`.
        `frequency` is the share of ten half-samples in which the column was chosen. The status is one of:
        "confirmed": selected, significant, and chosen (or a near copy of it) in at least 7 of the half-samples;
        "tentative": selected without that; or left out, and yet significant or chosen in half of them;
        "redundant": left out because the selected column in `stands_in_for` says much the same;
        "rejected": left out, with no sign that it matters.
    interactions : DataFrame of `features` (a tuple), `gain`, `p_value`
        Groups that explain more than their separate effects do. `gain` is the share of the target's variance that a
        group adds in held-out rows. `p_value` is corrected for all groups of that size in the table.
    sizes : DataFrame of `size`, `score`, `standard_error`, `all_columns`
        The cross-validated score of the best columns, beside that of all columns. It chose the size.
    measure : what those scores are.
    beats_chance : as the selector's `beats_chance_`.
    notices : as the selector's `notices_`.
    scores : DataFrame of `measure`, `score`, `low`, `high`
        The numbers to quote: AUC and average precision, or R², with 95% intervals. Boosted trees get the columns that
        a half-sample chose, and are scored on the other half. A model of all rows usually does a little better.
    """

    features: pd.DataFrame
    interactions: pd.DataFrame
    sizes: pd.DataFrame
    measure: str
    beats_chance: bool
    notices: list[str]
    scores: pd.DataFrame

    def __repr__(self) -> str:
        return "\n".join(sentences.answer(self))


def _explained_by_levels(level: np.ndarray, values: np.ndarray) -> float:
    """The root of the share of the variance of `values` (n, any) that the levels' means explain, beyond chance."""
    values = values - values.mean(axis=0)
    counts = np.bincount(level)
    between = (sums_by(level, values, len(counts)) ** 2 / np.maximum(counts, 1)[:, None]).sum()
    left = (
        (1 - between / max((values**2).sum(), 1e-300))
        * (len(level) - 1)
        / max(len(level) - np.count_nonzero(counts), 1)
    )
    return float(np.sqrt(max(1 - left, 0.0))) if np.count_nonzero(counts) < len(level) / 2 else 0.0


def associations(dataset: Dataset, chosen: list[int]) -> np.ndarray:
    """(d, chosen) from 0 to 1: the correlation of numbers, and the correlation ratio where a category takes part."""
    found = np.zeros((len(dataset.columns), len(chosen)))
    for k, g in enumerate(chosen):
        values = shapes(dataset, [g])[0][0, :_MOST_COMPARED].T
        centred = values - values.mean(axis=0)
        shared = (dataset.linear_effects(centred) ** 2).sum(axis=1) / (len(values) * max((centred**2).sum(), 1e-9))
        found[:, k] = np.sqrt(np.minimum(shared, 1.0))
        for f, level in dataset.categories.items():
            found[f, k] = _explained_by_levels(level, values)
    return found


def _measure(selector: Any) -> str:
    if selector.estimator is None and selector.scoring is None:
        return "the share of the target's variance that boosted trees explain"
    model = "histogram boosting" if selector.estimator is None else type(selector.estimator).__name__
    return f"{selector.scoring if isinstance(selector.scoring, str) else 'the score'} of {model}"


def explain(selector: Any, data: inputs.Inputs, by_size: pd.DataFrame, progress: bool) -> Explanation:
    """For a fitted selector, whose held-out scores are `by_size`."""
    (n, d), seed = data.table.shape, selector._state["seed"]
    target = inputs.target(data.y, n, selector.task_)
    dataset = make_dataset(data, encode(data.table), target, seed)
    user, place = dataset.columns, dataset.place
    selected, included = selector.support_, inputs.included(selector.include, data.table)
    kept = np.argsort(selector.ranking_)[: selected.sum()]

    found = [tuple(sorted(place[term].tolist())) for term in selector._state["found"]]
    splits = default_folds(dataset, np.arange(len(dataset.rows)))
    interactions = find_interactions(dataset, place[kept].tolist(), found, splits)
    compared = np.argsort(selector.ranking_)[: np.clip(len(kept), 1, _MOST_COMPARED)]
    association = associations(dataset, place[compared].tolist())[place]
    scores = selector.scores_
    significant = scores > -special.ndtri(_LEVEL / (2 * d))
    significant[user[[f for interaction in interactions for f in interaction.columns]]] = True

    choices, quoted = resample(selector, dataset, data, seed, progress)
    frequency = choices.mean(axis=0)
    with_copies = frequency.copy()
    for k, f in enumerate(compared):
        copies = (association[:, k] >= evidence.NEAR_COPY) & ~selected
        with_copies[f] = (choices[:, f] | choices[:, copies].any(axis=1)).mean()
    by_chance = np.sqrt(2 * np.log(association.size + 1) / len(dataset.rows))
    bar = np.maximum(np.where(significant, _RELATED, evidence.LOOK_ALIKE), min(by_chance, evidence.NEAR_COPY))
    redundant = ~selected & (association.max(axis=1) >= bar) & selected.any()
    trusted = np.full(d, bool(selector.beats_chance_))
    trusted[included] = True
    status = np.select(
        [
            selected & trusted & significant & (with_copies >= _STABLE),
            redundant,
            selected | (trusted & (significant | (frequency >= _CONTENDER))),
        ],
        ["confirmed", "redundant", "tentative"],
        "rejected",
    )

    names = np.asarray(getattr(selector, "feature_names_in_", np.arange(d)), object)
    closest = np.where(redundant, names[compared[association.argmax(axis=1)]], None)
    features = pd.DataFrame({"feature": names.tolist(), "selected": selected, "status": status, "frequency": frequency})
    features = features.assign(stands_in_for=pd.Series(closest, dtype=object), rank=selector.ranking_, score=scores)
    rows = [(tuple(names[np.sort(user[list(columns)])]), gain, p) for columns, gain, p in interactions]
    return Explanation(
        features,
        pd.DataFrame(rows, columns=["features", "gain", "p_value"]),
        by_size.drop(columns=["feature", "name"], errors="ignore").assign(all_columns=by_size.score.iloc[-1]),
        _measure(selector),
        bool(selector.beats_chance_),
        list(selector.notices_),
        quoted,
    )
