"""The numbers that a user quotes: p-values, claims at a false discovery rate, interactions and scores."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from thesis import FuseSelector
from thesis.benchmarks.designs import ADDITIVE, PUBLISHED
from thesis.benchmarks.peers.selectors import fuse_selector
from thesis.benchmarks.selector.common import fit_and_score
from thesis.tools.core.dataset import make_dataset, plain_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.inputs import check_inputs
from thesis.tools.core.splits import half_samples
from thesis.tools.selection.evidence.additive import Additive, indicators

pytestmark = pytest.mark.filterwarnings("ignore::thesis.ChanceWarning", "ignore::thesis.SelectionWarning")
X = np.random.default_rng(0).standard_normal((500, 10))
NOISE = np.random.default_rng(1).standard_normal(500)


def drawn(name, seed, rows=None):
    design, usual = (ADDITIVE | PUBLISHED)[name]
    return design(np.random.default_rng(seed), rows or usual)


def kept(X, y, **parameters):
    return FuseSelector(random_state=0, **parameters).fit(X, y).get_support(indices=True).tolist()


def test_the_test_is_pearsons_where_no_cell_is_rare():
    random = np.random.default_rng(2)
    level, y = random.integers(0, 4, 20_000), random.choice(3, 20_000, p=[0.5, 0.3, 0.2])
    dataset = plain_dataset(level[:, None], y)
    log_p = Additive(dataset).test(indicators(level)[None])[0]
    assert np.exp(log_p) == pytest.approx(stats.chi2_contingency(pd.crosstab(level, y)).pvalue, abs=0.01)


def test_residuals_leave_one_row_out():
    dataset = plain_dataset(X[:30], X[:30, 0] + NOISE[:30])
    x, y = np.c_[np.ones(30), X[:30, :2]], dataset.outputs[:, 0]
    left = [y[i] - x[i] @ np.linalg.lstsq(np.delete(x, i, 0), np.delete(y, i))[0] for i in range(30)]
    assert Additive(dataset, [X[:30, :2].T]).residuals[:, 0] == pytest.approx(left)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["a sum", "a small class", "flags that raise the variance", "3% positives, rare flags"]
)
def test_noise_beside_signal_seldom_passes_bonferronis_bar(name):
    passed = 0
    for seed in range(8):
        table, y, true = drawn(name, seed)
        scores = fuse_selector(seed, n_features_to_select=1).fit(table, y).scores_
        passed += scores[true:].max() > -special.ndtri(0.025 / len(scores))
    assert passed <= 1


def test_a_column_that_matters_only_beside_another_has_evidence():
    scores = FuseSelector(random_state=0).fit(X, X[:, 0] * (2 + X[:, 1]) + 0.5 * NOISE).scores_
    assert scores[:2].min() > 5 > 3 > scores[2:].max()


@pytest.mark.slow
def test_claims_keep_their_rate_among_correlated_neighbours():
    rates, powers = [], []
    for seed in range(6):
        table, y, true = drawn("bumps, a number", seed)
        claimed = np.array(kept(table, y, fdr=0.1))
        rates.append(np.mean(claimed >= true))
        powers.append(np.sum(claimed < true) / true)
    assert np.mean(rates) <= 0.1
    assert np.mean(powers) > 0.71  # what IPSS's authors report for it


def test_nothing_need_be_claimed():
    table = pd.DataFrame(X).add_prefix("c")
    selector = FuseSelector(fdr=0.1, random_state=0).fit(table, NOISE)
    assert selector.transform(table).shape == (500, 0)
    assert str(selector.explain(table, NOISE, progress=False)).startswith("None of the 10 columns can be claimed")
    assert kept(table, NOISE, fdr=0.1, include=["c4"]) == [4]


def test_a_limit_keeps_the_strongest_and_a_copy_is_not_claimed_twice():
    y = X[:, :4] @ [1, 4, 2, 3] + NOISE
    assert kept(X, y, max_features=2) == kept(X, y, fdr=0.1, max_features=2) == [1, 3]
    assert kept(X, y, max_features=9) == [0, 1, 2, 3]
    assert sorted(np.r_[:10, 1][kept(np.c_[X, X[:, 1]], y, fdr=0.01)]) == [0, 1, 2, 3]
    assert kept(X, X[:, 2] * X[:, 5] > 0, fdr=0.01) == [2, 5]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"fdr": 10}, "fdr must be a number above 0 and below 1"),
        ({"fdr": 0}, "fdr must be a number above 0 and below 1"),
        ({"fdr": 0.1, "n_features_to_select": 3}, "use max_features"),
        ({"fdr": 0.1, "published": True}, "fdr is not part"),
        ({"max_features": 0.5}, "max_features must be"),
        ({"max_features": 1, "include": [0, 1]}, "include is more"),
        ({"max_features": 1, "n_features_to_select": 2}, "n_features_to_select is more"),
    ],
)
def test_a_rate_or_limit_that_cannot_hold_is_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        FuseSelector(**parameters).fit(X, NOISE > 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ordered logit", "product of positives", "100 shops"])
def test_no_interaction_is_invented(name):
    table, y, _ = drawn(name, 0)
    assert fuse_selector(0).fit(table, y).explain(table, y, progress=False).interactions.empty


@pytest.mark.slow
@pytest.mark.parametrize(("name", "ceiling"), [("3% positives", 0.10), ("log-normal target", 0.17)])
def test_scores_are_of_the_users_own_target(name, ceiling):
    """The ceiling is the share of the variance that the true model explains."""
    table, y, _ = drawn(name, 0, 10_000)
    selector = fuse_selector(0).fit(table, y)
    best = selector.size_scores_.iloc[0]
    assert ceiling / 2 < best.score < ceiling + 2 * best.standard_error
    quoted = selector.explain(table, y, progress=False).scores.set_index("measure")
    if y.dtype == bool:
        truth = stats.mannwhitneyu(table[y, 0], table[~y, 0]).statistic / y.sum() / (~y).sum()
        assert quoted.low["AUC"] < truth < quoted.high["AUC"]
        assert y.mean() < quoted.score["average precision"] < 0.3
    else:
        assert quoted.low["R²"] < ceiling < quoted.high["R²"]


def test_a_half_sample_is_told_nothing_that_all_rows_found():
    """Beside 300 noise columns, 120 rows show this noisy pair, and 60 often do not."""
    random = np.random.default_rng(3)
    table = random.standard_normal((120, 300))
    y = np.sign(table[:, 0] * table[:, 1]) + 0.8 * random.standard_normal(120)
    selector = FuseSelector(2, random_state=0).fit(table, y)
    explanation = selector.explain(table, y, progress=False)
    assert selector.get_support(indices=True).tolist() == [0, 1]
    assert explanation.features.frequency[:2].max() < 0.7  # so neither is confirmed
    assert explanation.scores.low[0] < 0.1
    seed = selector._state["seed"]
    dataset = make_dataset(check_inputs(table, y), encode(table), y, seed)
    halves = [dataset.source[half] for half, _ in half_samples(dataset, 5, seed)]
    afresh = [FuseSelector(2, cv=3, random_state=seed + k).fit(table[h], y[h]).support_ for k, h in enumerate(halves)]
    assert explanation.features.frequency.tolist() == np.mean(afresh, axis=0).tolist()


@pytest.mark.slow
def test_the_interval_holds_on_few_rows_among_many_columns():
    held = 0
    for seed in range(10):
        table, y, _ = drawn("a sum among 500 columns", seed, 3050)
        selector = fuse_selector(seed)
        fresh = fit_and_score(selector, table[:50], y[:50], table[50:], y[50:])["AUC"]
        held += selector.explain(table[:50], y[:50], progress=False).scores.low[0] <= fresh
    assert held >= 9
