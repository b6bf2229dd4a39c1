"""One selection from start to end: the search proposes, and held-out rows decide."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.scoring import BoostedCV, SubsetScorer
from thesis.tools.core.splits import make_splits
from thesis.tools.core.terms import Comparison
from thesis.tools.selection import notices
from thesis.tools.selection.proposers import Discovery, Proposer
from thesis.tools.selection.ranking import evidence
from thesis.tools.selection.ranking.orders import led_by, rank, signal_first
from thesis.tools.selection.ranking.size import SizeCurve
from thesis.tools.selection.request import FitRequest
from thesis.tools.selection.user_scorer import UserCV

_USUAL_RATE, _USUAL_CLAIMS = 0.05, 20  # without `fdr`, claims only serve the scores, and a few will do
_SPENT = 0.5  # of `fdr`. Each test is given the other claims, which Benjamini and Hochberg's proof does not cover
_MOST_CLAIMS = 256  # their time grows with their cube


class Selection(NamedTuple):
    """Columns go by their place in the user's table."""

    orders: list[np.ndarray]  # all columns, best first: for each fold, and last for all rows
    size: int
    scores: np.ndarray  # (d,) z-scores
    by_size: list[tuple[int, float, float]]  # size, cross-validated score, standard error; the last is for all columns
    notices: list[str]
    discovery: Discovery


def select(
    dataset: Dataset, data: Inputs, request: FitRequest, proposers: Sequence[Proposer], budget: Budget
) -> Selection:
    """Fit the model, propose groups and test them, rank the columns, weigh their evidence, and choose a size."""
    included = sorted(dataset.place[request.included].tolist())
    cv = BoostedCV(dataset, make_splits(dataset, request.cv, data), budget, included)
    has_own_model = request.estimator is not None or request.scoring is not None
    scorer: SubsetScorer = UserCV(cv, request.estimator, request.scoring, data) if has_own_model else cv

    discovery = Discovery(cv, request, data.table)
    for found_before in request.state["found"]:  # by the earlier fits of a warm start
        discovery.test([tuple(dataset.place[found_before].tolist())])
    for proposer in proposers:
        for groups in proposer(discovery):
            discovery.test(groups)
    kept = [term.columns for term in discovery.terms if not isinstance(term.columns, Comparison)]
    request.state["found"] = [dataset.columns[list(group)] for group in kept]

    (*orders, order), is_late = rank(discovery, scorer)

    def most() -> int:
        return _MOST_CLAIMS if request.fdr else _USUAL_CLAIMS * (not budget.is_overdue())

    rate = request.fdr * _SPENT if request.fdr else _USUAL_RATE
    found = evidence.weigh(dataset, included, discovery.given, discovery.terms, order, rate, most)
    order = led_by(included + (found.claimed if request.fdr else []), signal_first(order, is_late, found))
    curve = SizeCurve(discovery, scorer, [*orders, order])
    size = len(included) + len(found.claimed) if request.fdr else request.wanted or curve.choose(found)
    size = min(size, request.most)

    said = notices.about(discovery, data, order[len(included) : size].tolist())
    orders = [dataset.columns[own] for own in (*orders, order)]
    return Selection(orders, size, found.z_scores[dataset.place], curve.rows(size), said, discovery)
