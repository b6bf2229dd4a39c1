"""One selection from start to end: the search proposes, and held-out rows decide."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.core.budget import Budget
from thesis.core.dataset import Dataset
from thesis.core.inputs import Inputs
from thesis.core.scoring import BoostedCV, SubsetScorer
from thesis.core.splits import make_splits
from thesis.core.user_scorer import UserCV
from thesis.selection import notices
from thesis.selection.proposers import Discovery, Proposer
from thesis.selection.ranking import evidence
from thesis.selection.ranking.orders import rank
from thesis.selection.ranking.size import SizeCurve
from thesis.selection.request import FitRequest


class Selection(NamedTuple):
    """Columns go by their place in the user's table."""

    orders: list[np.ndarray]  # all columns, best first: for each fold, and last for all rows
    size: int
    scores: np.ndarray  # (d,) z-scores
    by_size: list[tuple[int, float, float]]  # size, held-out score, standard error; the last is for all columns
    notices: list[str]
    discovery: Discovery


def select(
    dataset: Dataset, data: Inputs, request: FitRequest, proposers: Sequence[Proposer], budget: Budget
) -> Selection:
    """Fit the model, propose groups and test them, rank the columns, and choose a size."""
    included = sorted(dataset.place[request.included].tolist())
    cv = BoostedCV(dataset, make_splits(dataset, request.cv, data), budget, included)
    has_own_model = request.estimator is not None or request.scoring is not None
    scorer: SubsetScorer = UserCV(cv, request.estimator, request.scoring, data) if has_own_model else cv

    discovery = Discovery(cv, request)
    for proposer in proposers:
        for groups in proposer(discovery):
            discovery.test(groups)

    own = evidence.own_z_scores(dataset, discovery.effects[-1], discovery.outputs)
    scores = evidence.scores(cv, discovery.model, own)
    orders = rank(discovery, scorer)
    curve = SizeCurve(discovery, scorer, orders)
    size = request.wanted or curve.choose(own, scores)

    said = notices.about(discovery, data, orders[-1][len(included) : size].tolist())
    orders = [dataset.columns[order] for order in orders]
    return Selection(orders, size, scores[dataset.place], curve.rows(size), said, discovery)
