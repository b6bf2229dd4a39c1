"""The rivals on a table of classes whose columns have prices. Each is chosen on the training rows alone."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from thesis.common.optional import imported

from . import methods

_FOLDS = 4
_MOST_CHEAP = 8  # columns that a subset holds besides its dear ones
_MOST_ROUNDS = 300  # of boosting
_PATIENCE = 10  # rounds without a gain in held-out rows
_BOOSTING = {"objective": "multiclass", "num_leaves": 8, "min_data_in_leaf": 5, "lambda_l2": 1.0, "learning_rate": 0.15}
_QUIET = {"num_threads": 1, "verbose": -1, "deterministic": True, "force_col_wise": True}
# The shapes among which the decision tree's is cross-validated
_LEAF_SIZES = (2, 20)
_LEAF_COUNTS = (2, 3, 4, 6, 8, 12, 24)


class PricedTable(NamedTuple):
    X: np.ndarray
    y: np.ndarray  # class numbers from 0
    costs: np.ndarray
    seed: int

    def folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return list(StratifiedKFold(_FOLDS, shuffle=True, random_state=self.seed).split(self.X, self.y))

    def cheap(self) -> list[int]:
        return np.flatnonzero(self.costs == self.costs.min()).tolist()

    def dear_combinations(self) -> Iterator[list[int]]:
        """Every set of the columns that cost more than the least, with the empty one."""
        dear = np.flatnonzero(self.costs > self.costs.min()).tolist()
        for size in range(len(dear) + 1):
            yield from map(list, combinations(dear, size))


class Answers(NamedTuple):
    """What one method makes of the test rows."""

    chances: np.ndarray  # (rows, classes)
    cost: float  # the mean


def best_subset(table: PricedTable, limit: float, X_test: np.ndarray) -> tuple[list[int], Answers]:
    """Cross-validate boosted trees on every affordable set of dear columns, with each number of cheap ones."""
    trials = []
    for dear in table.dear_combinations():
        spare = limit - table.costs[dear].sum()
        if spare < 0:
            continue
        n_cheap = min(int(spare / table.costs.min()), _MOST_CHEAP)
        cheap = _cheap_by_importance(table, dear)[:n_cheap] if n_cheap else []
        for size in range(0 if dear else 1, n_cheap + 1):
            columns = [*dear, *cheap[:size]]
            loss, boosters = _cross_validated(table, columns)
            trials.append((loss, columns, boosters.best_iteration))
            if len(trials) > 2 and size > 2 and loss > trials[-3][0]:  # two more columns have not helped
                break

    _, columns, rounds = min(trials)
    lightgbm = imported("lightgbm")
    model = lightgbm.train(_settings(table), lightgbm.Dataset(table.X[:, columns], table.y), rounds)
    return columns, Answers(model.predict(X_test[:, columns]), table.costs[columns].sum())


def _settings(table: PricedTable) -> dict[str, Any]:
    return _BOOSTING | _QUIET | {"num_class": table.y.max() + 1, "seed": table.seed}


def _cross_validated(table: PricedTable, columns: list[int]) -> tuple[float, Any]:
    """The held-out log loss at the best number of rounds, and the folds' models."""
    lightgbm = imported("lightgbm")
    result = lightgbm.cv(
        _settings(table),
        lightgbm.Dataset(table.X[:, columns], table.y),
        _MOST_ROUNDS,
        folds=table.folds(),
        callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
        return_cvbooster=True,
    )
    return result["valid multi_logloss-mean"][-1], result["cvbooster"]


def _cheap_by_importance(table: PricedTable, dear: list[int]) -> list[int]:
    """The cheap columns, by what held-out rows lose when each is shuffled in a model that also has the `dear` ones."""
    cheap = table.cheap()
    columns = [*cheap, *dear]
    _, models = _cross_validated(table, columns)
    rng = np.random.default_rng(table.seed)
    losses = np.zeros(len(cheap))
    for model, (_, test) in zip(models.boosters, table.folds(), strict=True):
        for place in range(len(cheap)):
            shuffled = table.X[test][:, columns]
            shuffled[:, place] = rng.permutation(shuffled[:, place])
            losses[place] += log_loss(table.y[test], model.predict(shuffled, num_iteration=models.best_iteration))
    return [cheap[place] for place in np.argsort(-losses, kind="stable")]


def best_tree(table: PricedTable, limit: float, subset: list[int], X_test: np.ndarray) -> Answers:
    """Cross-validate the trees whose training rows cost no more than the limit on average.

    A tree knows no prices, so it is offered each set of the dear columns with all cheap ones, and also the `subset`.
    """
    offers = [subset, *([*dear, *table.cheap()] for dear in table.dear_combinations())]
    trials = []
    for columns, leaf_size in product(offers, _LEAF_SIZES):
        for n_leaves in _LEAF_COUNTS:
            shape = {"min_samples_leaf": leaf_size, "max_leaf_nodes": n_leaves}
            tree = _tree(table, shape).fit(table.X[:, columns], table.y)
            if methods.mean_cost(tree, table.X[:, columns], table.costs[columns]) > limit:
                break
            trials.append((_held_out_loss(table, shape, columns), columns, tree))
    _, columns, tree = min(trials, key=lambda trial: trial[0])
    test_values = X_test[:, columns]
    return Answers(tree.predict_proba(test_values), methods.mean_cost(tree, test_values, table.costs[columns]))


def _tree(table: PricedTable, shape: dict[str, int]) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="entropy", random_state=table.seed, **shape)


def _held_out_loss(table: PricedTable, shape: dict[str, int], columns: list[int]) -> float:
    """The Brier score, which a leaf without some class cannot make infinite."""
    X = table.X[:, columns]
    indicators = np.eye(table.y.max() + 1)[table.y]
    loss = 0.0
    for train, test in table.folds():
        chances = _tree(table, shape).fit(X[train], table.y[train]).predict_proba(X[test])
        loss += ((chances - indicators[test]) ** 2).sum()
    return loss


def judged(answers: Answers, ours: Answers, y: np.ndarray) -> dict[str, float]:
    """A method's cost, errors and mean AUC, with the standard errors of its differences from ours in the same rows."""
    is_wrong, our_is_wrong = (each.chances.argmax(axis=1) != y for each in (answers, ours))
    error_differences = is_wrong.astype(float) - our_is_wrong
    auc_differences = _auc_influences(y, answers.chances) - _auc_influences(y, ours.chances)
    return {
        "cost": round(answers.cost, 2),
        "errors": int(is_wrong.sum()),
        "errors_se": round(error_differences.std() * np.sqrt(len(y)), 1),
        "auc": methods.score(y, answers.chances),
        "auc_se": round(np.linalg.norm(auc_differences), 4),
    }


def _auc_influences(y: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """How far each row moves the mean AUC of the classes, by DeLong's method."""
    influences = np.zeros(len(y))
    for label, scores in enumerate(chances.T):
        is_member = y == label
        ranks = rankdata(scores)
        for side, sign in ((is_member, 1), (~is_member, -1)):
            others_below = (ranks[side] - rankdata(scores[side])) / (~side).sum()
            influences[side] += sign * (others_below - others_below.mean()) / side.sum()
    return influences / chances.shape[1]
