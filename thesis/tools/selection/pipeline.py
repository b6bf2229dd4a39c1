"""One selection from start to end: the search proposes, and held-out rows decide."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.scoring import BoostedCV, SubsetScorer
from thesis.tools.core.splits import make_splits
from thesis.tools.core.terms import ComparedPair
from thesis.tools.selection import notices
from thesis.tools.selection.evidence.weighing import ColumnEvidence, weigh
from thesis.tools.selection.proposers import Proposer
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking.orders import Orders, led_by, rank, signal_first
from thesis.tools.selection.ranking.size import SizeCurve, SizeScore
from thesis.tools.selection.ranking.user_scorer import UserCV
from thesis.tools.selection.request import FitRequest

# Each test is given the other claims, which Benjamini and Hochberg's proof does not cover. So the bars are set for
# only this share of `fdr`.
_SHARE_OF_FDR = 0.5
_MOST_CLAIMS = 256  # their time grows with their cube
# Without `fdr`, the claims only serve the scores, and a few will do.
_USUAL_RATE = 0.05
_USUAL_CLAIMS = 20


class Selection(NamedTuple):
    """The result of `select`. Columns go by their position in the user's table."""

    orders: list[np.ndarray]  # all columns, best first: for each fold, and last for all rows
    size: int  # so many of the first columns are selected
    scores: np.ndarray  # (d,) z-scores
    by_size: list[SizeScore]  # the last is for all columns
    notices: list[str]
    discovery: Discovery


def select(
    dataset: Dataset, data: Inputs, request: FitRequest, proposers: Sequence[Proposer], budget: Budget
) -> Selection:
    """Fit a model, search for what it misses, rank the columns, weigh their evidence, and choose how many to keep."""
    included = sorted(dataset.place[request.included].tolist())
    cv = BoostedCV(dataset, make_splits(dataset, request.cv, data), budget, included)
    scorer = _scorer(cv, data, request)

    discovery = Discovery(cv, request, data.table)
    _find_terms(discovery, proposers)
    orders = rank(discovery, scorer)
    evidence = _weigh_evidence(discovery, orders)
    order = _final_order(discovery, orders, evidence)
    curve = SizeCurve(discovery, scorer, orders.of_folds, order)
    size = _choose_size(discovery, evidence, curve)

    found_notices = notices.about(discovery, data, kept=order[len(included) : size].tolist())
    return Selection(
        orders=[dataset.columns[columns] for columns in (*orders.of_folds, order)],
        size=size,
        scores=evidence.z_scores[dataset.place],
        by_size=curve.scores_around(size),
        notices=found_notices,
        discovery=discovery,
    )


def _scorer(cv: BoostedCV, data: Inputs, request: FitRequest) -> SubsetScorer:
    """What judges the order and the size: the built-in trees, unless the user gave a model or a metric."""
    if request.estimator is None and request.scoring is None:
        return cv
    return UserCV(cv, request.estimator, request.scoring, data)


def _find_terms(discovery: Discovery, proposers: Sequence[Proposer]) -> None:
    """Test the groups that the earlier fits of a warm start found, and then those of each proposer."""
    dataset = discovery.dataset
    state = discovery.request.state
    for columns in state["found"]:
        discovery.test([tuple(dataset.place[columns].tolist())])
    for proposer in proposers:
        for groups in proposer(discovery):
            discovery.test(groups)
    # A comparison is more than its columns, so it is not stored. Its proposer will find it again.
    terms = [term for term in discovery.terms if not isinstance(term.columns, ComparedPair)]
    state["found"] = [dataset.columns[list(term.columns)] for term in terms]


def _weigh_evidence(discovery: Discovery, orders: Orders) -> ColumnEvidence:
    fdr = discovery.request.fdr

    def most_claims() -> int:
        if fdr:
            return _MOST_CLAIMS
        return 0 if discovery.budget.is_overdue() else _USUAL_CLAIMS

    return weigh(
        discovery.dataset,
        orders.of_all_rows,
        included=discovery.cv.included,
        given=discovery.included_effects,
        terms=discovery.terms,
        rate=fdr * _SHARE_OF_FDR if fdr else _USUAL_RATE,
        most_claims=most_claims,
        table=discovery.table if fdr else None,
    )


def _final_order(discovery: Discovery, orders: Orders, evidence: ColumnEvidence) -> np.ndarray:
    """The included columns, then the claimed ones if `fdr` is given, and then signal before noise."""
    leaders = list(discovery.cv.included)
    if discovery.request.fdr:
        leaders += evidence.claimed
    return led_by(leaders, signal_first(orders, evidence))


def _choose_size(discovery: Discovery, evidence: ColumnEvidence, curve: SizeCurve) -> int:
    request = discovery.request
    if request.fdr:
        size = len(request.included) + len(evidence.claimed)
    elif request.n_wanted:
        size = request.n_wanted
    elif discovery.beats_chance:
        size = curve.choose(evidence)
    else:
        size = max(len(request.included), 1)  # one, so that a pipeline still runs
    return min(size, request.max_features)
