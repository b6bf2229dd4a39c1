"""The scores that `explain` quotes: their measures, their intervals, and what included columns account for."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import average_precision_score, r2_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

from thesis import FuseSelector
from thesis.tools.core import dataset
from thesis.tools.selection.explain import measures

pytestmark = pytest.mark.filterwarnings("ignore::thesis.SelectionWarning")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (measures.auc, roc_auc_score),
        (measures.average_precision, average_precision_score),
        (measures.r_squared, r2_score),
    ],
)
def test_the_measures_are_scikit_learns(ours, theirs):
    rng = np.random.default_rng(0)
    y = rng.random(200) < 0.3
    guesses = (y + rng.normal(size=200)).round(1)  # with ties
    weights = rng.exponential(size=(3, 200))
    truth = y.astype(float) if theirs is r2_score else y
    assert ours(truth, guesses, weights) == pytest.approx([theirs(y, guesses, sample_weight=w) for w in weights])


def rare_class(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    return X, rng.random(rows) < expit(1.2 * X[:, 0] - 3.5)


def test_a_sample_of_many_rows_keeps_the_true_shares_of_the_classes(monkeypatch):
    monkeypatch.setattr(dataset, "MOST_ROWS", 3000)
    X, y = rare_class(30_000)
    selector = FuseSelector(random_state=0).fit(X, y)
    quoted = selector.explain(X, y, progress=False).scores.set_index("measure").loc["average precision"]
    assert 0.7 < quoted.score / average_precision_score(y, X[:, 0]) < 1  # of the true model's
    assert selector.size_scores_.score[0] == pytest.approx(r2_score(y, expit(1.2 * X[:, 0] - 3.5)), abs=0.03)


def test_so_does_a_users_model_that_takes_no_weights(monkeypatch):
    monkeypatch.setattr(dataset, "MOST_ROWS", 3000)
    X, y = rare_class(30_000)
    selector = FuseSelector(1, estimator=GaussianNB(), scoring="average_precision", random_state=0).fit(X, y)
    assert selector.size_scores_.score[0] == pytest.approx(average_precision_score(y, X[:, 0]), abs=0.06)


@pytest.mark.parametrize("effect", [0, 1.5])
@pytest.mark.filterwarnings("ignore::thesis.ChanceWarning")
def test_included_columns_get_their_own_score_and_the_others_their_gain(effect):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(800, 10))).add_prefix("g").assign(batch=rng.integers(2, size=800))
    y = rng.random(800) < expit(3 * X.batch - 1.5 + effect * X.g0)
    explanation = FuseSelector(2, include=["batch"], random_state=0).fit(X, y).explain(X, y, progress=False)
    scores = explanation.scores.set_index("measure")
    alone, gain = scores.loc["AUC of the included columns"], scores.loc["gain in AUC"]
    assert alone.score == pytest.approx(roc_auc_score(y, X.batch), abs=0.01)
    assert gain.score == pytest.approx(scores.score["AUC"] - alone.score)
    assert (gain.low > 0) == (effect > 0)
    assert f"the AUC of the included columns is {alone.score:.2f}" in repr(explanation)


@pytest.mark.slow
def test_the_width_of_an_interval_hardly_hangs_on_the_seed():
    X, y = load_breast_cancer(return_X_y=True)
    X, y = X[:333, [1, 4, 8, 9, 11, 14]], y[:333]  # weak columns, so that no interval is cut off at 1
    widths = []
    for seed in range(4):
        scores = FuseSelector(random_state=seed).fit(X, y).explain(X, y, progress=False).scores
        widths.append(scores.high - scores.low)
    assert (np.max(widths, axis=0) < 4 / 3 * np.min(widths, axis=0)).all()
