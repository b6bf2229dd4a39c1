"""The constructor and its peers on the same folds. Each builds its features anew inside a training fold."""

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.utils import _safe_indexing

from thesis.data import related
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.construction import VERSION, evidence

from . import problems

PROBLEMS = Knob("problems", (*related.RULES, "mutagenesis", "musk1", "musk2", "elephant"), ("XOR", "mutagenesis"))
FOLDS = Knob("construction_folds", 5, 2, least=2)
REPEATS = Knob("construction_repeats", 2, 1)  # of the cross-validation on the real sets, which are small
OURS, PLAIN = "FuseConstructor", "plain aggregates"
FEW = 20  # the constructor's most features, which one variant of Featuretools is cut down to


def _problems(scale: Scale) -> list[Row]:
    generated, real = {"customers": problems.CUSTOMERS(scale), "repeats": 1}, {"repeats": REPEATS(scale)}
    return [
        {"problem": name, "folds": FOLDS(scale), **(generated if name in related.RULES else real)}
        for name in PROBLEMS(scale)
    ]


def _splits(unit: Row, y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    splitter = RepeatedStratifiedKFold(n_splits=unit["folds"], n_repeats=unit["repeats"], random_state=unit["seed"])
    return list(splitter.split(y, y))


def _ours(unit: Row, seed: int) -> list[Row]:
    data = problems.load(unit)
    X, (train, test) = problems.joined(data), _splits(unit, data.y)[unit["fold"]]
    plain = evidence.plain_aggregates(X[train], X)
    error = problems.forest_error(plain[train], data.y[train], plain[test], data.y[test])
    given = problems.as_given(data)
    training, testing = (_safe_indexing(given, rows) for rows in (train, test))
    return [
        {"method": OURS, **problems.construct_and_judge(training, data.y[train], testing, data.y[test])},
        {"method": PLAIN, "error": error, "features": plain.shape[1]},
    ]


def _featuretools(unit: Row) -> list[Row]:
    """A forest on all the features, and another on those that the first found most important."""
    data = problems.load(unit)
    train, test = _splits(unit, data.y)[unit["fold"]]
    X = problems.run_peer("featuretools", data, train=train.tolist())[0].to_numpy()
    forest = problems.forest().fit(X[train], data.y[train])
    best = X[:, np.argsort(-forest.feature_importances_)[:FEW]]
    error = problems.forest_error(best[train], data.y[train], best[test], data.y[test])
    return [
        {"method": "Featuretools", "error": round(1 - forest.score(X[test], data.y[test]), 6), "features": X.shape[1]},
        {"method": f"Featuretools, best {FEW}", "error": error, "features": FEW},
    ]


def _khiops(unit: Row) -> list[Row]:
    data = problems.load(unit)
    tests = [test.tolist() for _, test in _splits(unit, data.y)]
    answers = problems.run_peer("khiops", data, y=data.y.tolist(), tests=tests)[0]
    return answers.round(6).assign(method="Khiops").to_dict("records")


_PEERS = {"featuretools": _featuretools, "khiops": _khiops}


def _plan_ours(scale: Scale) -> list[Row]:
    return [{**unit, "fold": fold} for unit in _problems(scale) for fold in range(unit["folds"] * unit["repeats"])]


def _is_quick(unit: Row) -> bool:
    return unit["problem"] == "mutagenesis"


def _plan_peers(scale: Scale) -> list[Row]:
    units = {"featuretools": _plan_ours(scale), "khiops": _problems(scale)}
    return [{**unit, "peer": peer} for peer in _PEERS for unit in units[peer]]


def _compute_peers(unit: Row, seed: int) -> list[Row]:
    return _PEERS[unit["peer"]](unit)


CONSTRUCTOR = Study(
    "construction-folds",
    VERSION,
    _plan_ours,
    _ours,
    checks=1,
    tolerance=problems.TOLERANCE,
    checkable=_is_quick,
)
PEERS = Study("construction-peers", 1, _plan_peers, _compute_peers, checks=0)  # the peers are not installed with us
