"""What a user needs to defend a selection: each column's status, the interactions, and the cost in held-out score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thesis.common.pickling import public_in
from thesis.tools.core import inputs
from thesis.tools.core.dataset import Dataset, make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.splits import default_folds
from thesis.tools.selection.explain import sentences
from thesis.tools.selection.explain.interactions import Interaction, find_interactions
from thesis.tools.selection.explain.resampling import resample
from thesis.tools.selection.explain.status import Verdicts, judge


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
    measure : str
        What those scores measure.
    beats_chance : bool
        As the selector's `beats_chance_`.
    notices : list of str
        As the selector's `notices_`.
    scores : DataFrame of `measure`, `score`, `low`, `high`
        The numbers to quote: AUC and average precision, or R², with 95% intervals. Boosted trees get the columns that
        a half-sample chose, and are scored on the other half. A model of all rows usually does a little better.
        With `include`, further rows have the scores of the included columns alone, and the gain over those.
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


def explain(selector: Any, data: inputs.Inputs, progress: bool) -> Explanation:
    """Explain a fitted `FuseSelector`, given the data of its fit."""
    n_rows, n_columns = data.table.shape
    seed = selector._state["seed"]
    target = inputs.target_as_numbers(data.y, n_rows, selector.task_)
    dataset = make_dataset(data, encode(data.table, identifiers=data.identifiers), target, seed)
    included = inputs.included_columns(selector.include, data.table)

    interactions = _interactions(selector, dataset)
    interacting = without_repeats(*(interaction.columns for interaction in interactions))
    resamples = resample(selector, dataset, data, seed, progress)
    verdicts = judge(selector, dataset, resamples.choices, included, interacting)

    names = np.fromiter(getattr(data.table, "columns", range(n_columns)), object)
    return Explanation(
        features=_feature_table(selector, names, verdicts, resamples.choices),
        interactions=_interaction_table(interactions, names),
        sizes=_size_table(selector.size_scores_),
        measure=_measure(selector),
        beats_chance=bool(selector.beats_chance_),
        notices=list(selector.notices_),
        scores=resamples.scores,
    )


def _interactions(selector: Any, dataset: Dataset) -> list[Interaction]:
    """The interactions among the selected columns, which here go by their position in the user's table."""
    selected = np.argsort(selector.ranking_)[: selector.support_.sum()]
    found_by_fit = [tuple(sorted(dataset.place[group].tolist())) for group in selector._state["found"]]
    splits = default_folds(dataset, np.arange(len(dataset.rows)))
    interactions = []
    for interaction in find_interactions(dataset, dataset.place[selected].tolist(), found_by_fit, splits):
        positions = sorted(dataset.columns[list(interaction.columns)].tolist())
        interactions.append(interaction._replace(columns=tuple(positions)))
    return interactions


def _feature_table(selector: Any, names: np.ndarray, verdicts: Verdicts, choices: np.ndarray) -> pd.DataFrame:
    stands_in_for = np.where(verdicts.status == "redundant", names[verdicts.closest], None)
    columns = {
        "feature": names.tolist(),
        "selected": selector.support_,
        "status": verdicts.status,
        "frequency": choices.mean(axis=0),
        "stands_in_for": pd.Series(stands_in_for, dtype=object),
        "rank": selector.ranking_,
        "score": selector.scores_,
    }
    return pd.DataFrame(columns)


def _interaction_table(interactions: list[Interaction], names: np.ndarray) -> pd.DataFrame:
    rows = []
    for interaction in interactions:
        features = tuple(names[list(interaction.columns)])
        rows.append((features, interaction.gain, interaction.p_value))
    return pd.DataFrame(rows, columns=["features", "gain", "p_value"])


def _size_table(size_scores: pd.DataFrame) -> pd.DataFrame:
    sizes = size_scores.drop(columns=["feature", "name"], errors="ignore")  # an old pickle's table has no names
    return sizes.assign(all_columns=size_scores.score.iloc[-1])


def _measure(selector: Any) -> str:
    """What the scores by size are, in words."""
    if selector.estimator is None and selector.scoring is None:
        return "the share of the target's variance that boosted trees explain"
    model = "histogram boosting" if selector.estimator is None else type(selector.estimator).__name__
    metric = selector.scoring if isinstance(selector.scoring, str) else "the score"
    return f"{metric} of {model}"
