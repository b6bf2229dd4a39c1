"""The selector on data that misleads, and with the user's own model, metric, splitter and weights."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from thesis import ChanceWarning, FuseSelector, SelectionWarning
from thesis.data import generated
from thesis.tools.core import budget, holdout

X = np.random.default_rng(0).standard_normal((500, 10))
NOISE = np.random.default_rng(1).standard_normal(500)
TABLE = pd.DataFrame(X, columns=list("abcdefghij"))
SUM = X[:, 1] + X[:, 3] + X[:, 7] > 0


def fit(X, y, groups=None, sample_weight=None, **parameters):
    """The selector, its columns, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        selector = FuseSelector(**{"random_state": 0} | parameters).fit(X, y, groups, sample_weight)
    assert {warning.category for warning in caught} <= {ChanceWarning, SelectionWarning}
    return selector, selector.get_support(indices=True).tolist(), " ".join(str(w.message) for w in caught)


def times_exact(X, y, columns):
    """In how many of ten fits, each with its own folds and search, just these columns are kept."""
    return sum(fit(X, y, random_state=seed)[1] == columns for seed in range(10))


@pytest.mark.slow
@pytest.mark.parametrize("rows", [1, 3, 10])
def test_a_tiny_class_is_named_and_does_no_harm(rows):
    y = np.where(SUM, "yes", "no").astype(object)
    y[:rows] = "yse"
    assert f"'yse' ({rows})" in fit(X, y)[2]
    assert times_exact(X, y, [1, 3, 7]) >= 8


@pytest.mark.parametrize("repeated", [60, 200])
def test_duplicated_noise_is_still_noise(repeated):
    rows = np.r_[np.arange(200), np.arange(repeated)]
    selector, _, said = fit(X[rows], NOISE[rows] > 0)
    assert not selector.beats_chance_
    assert f"Duplicate rows: {repeated} " in said


@pytest.mark.slow
def test_cross_validation_keeps_duplicates_together():
    table, y = pd.concat([TABLE[:100]] * 2), pd.Series(np.tile(NOISE[:100] > 0, 2))
    assert holdout.cross_validate(FuseSelector(max_iter=8, random_state=0), table, y)["balanced error"].min() > 0.35


@pytest.mark.parametrize("y", [NOISE[:4] > 0, NOISE[:5], np.where(NOISE > 1.9, NOISE, 0)], ids=["4", "5", "zeros"])
def test_few_rows_and_few_events_are_not_confident(y):
    assert "Nothing beats chance" in fit(X[: len(y)], y)[2]


def test_random_walks():
    walks = np.random.default_rng(2).standard_normal((1000, 31)).cumsum(axis=0)
    assert "TimeSeriesSplit" in fit(walks[:, 1:], walks[:, 0], max_iter=8)[2]
    selector, _, said = fit(walks[:, 1:], walks[:, 0], cv=TimeSeriesSplit(), max_iter=8)
    assert not selector.beats_chance_
    assert "series" not in said


def test_a_time_aware_cv_still_finds_a_real_effect_in_a_series():
    selector, columns, _ = fit(X, X[:, 2] + 0.05 * NOISE.cumsum(), cv=TimeSeriesSplit())
    assert selector.beats_chance_
    assert columns == [2]


@pytest.mark.slow
@pytest.mark.parametrize(
    "y",
    [
        np.random.default_rng(3).poisson(np.exp(0.6 * (X[:, 0] + X[:, 1]))),
        np.clip(np.rint(10 + 3 * (X[:, 0] + X[:, 1])), 0, 19).astype(int),
        np.clip(np.rint(5 + 1.5 * (X[:, 0] + X[:, 1])), 0, 10) * 10,
    ],
    ids=["count", "score", "percentage"],
)
def test_whole_numbers_that_follow_the_columns_are_a_quantity(y):
    assert fit(X, y)[0].task_ == "regression"
    assert times_exact(X, y, [0, 1]) >= 7


@pytest.mark.parametrize("classes", [4, 10, 25])
def test_numbered_classes_stay_classes(classes):
    y = np.arange(500) % classes
    centres = np.random.default_rng(4).standard_normal((classes, 10))
    assert fit(X + centres[y], y, n_features_to_select=1)[0].task_ == "classification"


def test_numbers_as_text_are_numbers():
    table = TABLE.round(3).astype(str).astype(object)
    table.loc[17, "d"] = "?"
    _, columns, said = fit(table, SUM)
    assert columns == [1, 3, 7]
    assert "'?' in row 17" in said


def test_subjects_with_one_label_each():
    subject = np.random.default_rng(5).permutation(400) % 40
    selector, columns, said = fit(np.c_[X[:400], subject % 2 + NOISE[:400]], subject % 2, subject)
    assert (selector.beats_chance_, columns, said) == (True, [10], "")


def test_an_effect_within_a_few_sites_beats_chance_and_one_between_them_does_not():
    site = np.random.default_rng(5).permutation(500) % 4
    assert fit(X, X[:, 2] + site + NOISE, site)[0].beats_chance_
    assert not fit(X + site[:, None], site + NOISE, site, max_iter=8)[0].beats_chance_


def test_included_columns_are_adjusted_for():
    random = np.random.default_rng(6)
    population = random.integers(0, 2, 1500)
    snps = random.binomial(2, np.where(np.arange(12) < 6, 0.2 + 0.5 * population[:, None], 0.4))
    table, luck = pd.DataFrame(snps).add_prefix("snp").assign(pop=population), random.standard_normal(1500)
    selector, _, said = fit(table, 2 * population + luck, include=["pop"], max_iter=8)
    assert "beyond the included columns" in said
    assert selector.scores_[:12].max() < 3.5
    selector, columns, _ = fit(table, 2 * population + 0.4 * snps[:, 9] + luck, include=["pop"])
    assert (selector.beats_chance_, columns, selector.scores_[:12].argmax()) == (True, [9, 12], 9)


def test_a_row_number_and_a_leak_are_named():
    order = np.argsort(SUM)
    assert "'row' looks like a row number" in fit(TABLE.iloc[order].assign(row=np.arange(500)), SUM[order])[2]
    boat = np.where(SUM ^ (NOISE > 2.2), np.random.default_rng(7).choice(list("ABCDEFGHIJKL"), 500), None)
    assert "'boat' alone explains" in fit(TABLE.assign(boat=boat), SUM)[2]
    assert fit(TABLE, SUM)[2] == ""


def test_groups_and_weights_arrive_by_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FuseSelector(random_state=0).set_fit_request(groups=True), LinearRegression())
        with pytest.raises(ValueError, match="groups has one value"):  # which proves that they arrived
            cross_validate(
                pipeline, X, X[:, 0], cv=GroupKFold(2), params={"groups": np.arange(500) % 2}, error_score="raise"
            )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((X, [*np.where(SUM[1:], "yes", "no"), np.nan]), "y is missing"),
        ((X, np.rec.fromarrays([SUM, NOISE], names="event,time")), "survival"),
        ((X, np.c_[SUM, SUM]), "several targets"),
        ((X, pd.Series(zip(SUM, NOISE, strict=True))), "several values"),
        (([X[:3], X[:5], X[:2]], [0, 1, 0]), "bags"),
        ((X, SUM, None, -np.ones(500)), "not negative"),
        ((X, SUM, None, SUM * 1.0), "one class"),
    ],
)
def test_what_is_not_supported_is_said(data, cause):
    with pytest.raises(ValueError, match=cause):
        FuseSelector().fit(*data)


def test_a_budget_that_is_too_short_is_said():
    selector, columns, said = fit(X, X[:, 0] * X[:, 1] > 0, max_time=1e-6)
    assert "hardly ran" in said
    assert columns
    assert sorted(selector.ranking_) == list(range(1, 11))


def test_compiling_is_announced_once_and_kept_off_the_clock(capsys, monkeypatch):
    ticks = iter(range(100))
    monkeypatch.setattr(budget.time, "perf_counter", lambda: next(ticks))
    monkeypatch.setattr(budget.Budget, "announced", False)
    clock = budget.Budget(5)
    for step in (clock.on_start, clock.on_start, clock.on_end):
        step(None)
        [next(ticks) for _ in range(10)]
    clock.on_end(None)
    assert clock.elapsed() == 2
    assert capsys.readouterr().err.count("compiling") == 1


def test_weights_decide_which_rows_count():
    y, first = np.where(np.arange(500) < 250, X[:, 2], X[:, 5]) + 0.5 * NOISE, np.arange(500) < 250
    assert fit(X, y, sample_weight=first * 1.0)[1] == fit(X[first], y[first])[1]
    assert fit(X, y, sample_weight=first * 1.0)[1] == [2]
    assert fit(X, y, sample_weight=np.where(first, 0.01, 1))[1] == [5]


def test_the_users_model_and_metric_decide():
    y = 2 * X[:, 0] + np.abs(X[:, 1]) + 0.3 * NOISE
    assert fit(TABLE, y)[1] == [0, 1]
    assert fit(TABLE, y, estimator=LinearRegression(), sample_weight=np.ones(500))[1] == [0]  # it cannot use a V
    neighbours = make_pipeline(StandardScaler(), KNeighborsRegressor())
    selector, columns, _ = fit(X, y, estimator=neighbours, scoring="neg_mean_absolute_error", cv=KFold(3))
    assert columns == [0, 1]
    assert (selector.size_scores_.score < 0).all()
    assert fit(X[:, :2], y > 1, scoring="roc_auc", cv=2)[0].size_scores_.score.max() > 0.95


def test_scores_by_size_are_held_out():
    wide = np.random.default_rng(8).standard_normal((60, 1000))
    assert fit(wide, np.arange(60) % 2, max_iter=8, n_features_to_select=8)[0].size_scores_.score.max() < 0.15


@pytest.mark.parametrize("problem", [generated.union(800, 200), generated.masked()])
def test_terms_add_up(problem):
    assert fit(problem["X"], problem["y"])[1] == sorted(problem["relevant"])


@pytest.mark.slow
def test_a_parity_of_five_is_exact_whatever_the_seed():
    problem = generated.parity(1000, 20, 5)
    assert times_exact(problem["X"], problem["y"], sorted(problem["relevant"])) >= 8


def test_polars_with_include_and_only_kept_columns_decide_the_type():
    table = TABLE.assign(when=pd.to_datetime(np.arange(500) * 7 % 30, unit="D"), note=np.where(NOISE > 0, "u", "v"))
    for frame in (table, pl.from_pandas(table)):
        selector, columns, _ = fit(frame, SUM, include=["a"])
        assert columns == [0, 1, 3, 7]
        assert selector.transform(frame).dtype == float


def test_two_dates_that_restate_the_target_are_found_and_named():
    random = np.random.default_rng(9)
    arrival = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 800, 500), unit="D")
    status = arrival + pd.to_timedelta(np.where(SUM, -random.integers(0, 50, 500), random.integers(1, 8, 500)), "D")
    table = TABLE.assign(arrival=arrival, status=status)
    selector, columns, said = fit(table, SUM)
    assert columns == [10, 11]
    assert "Which of 'arrival' and 'status' is the larger explains 100%" in said
    assert selector.explain(table, SUM, progress=False).scores.score.min() > 0.99


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "order"), [(1600, 3), (300, 4), (60, 6)])
def test_parities_are_found_beyond_the_screens(columns, order):
    problem = generated.parity(1000, columns, order)
    assert fit(problem["X"], problem["y"])[1] == sorted(problem["relevant"])


@pytest.mark.slow
def test_near_copies_come_before_noise_and_exact_copies_after_it():
    problem = generated.madelon(1500, 100)
    selector = fit(problem["X"], problem["y"], n_features_to_select=18)[0]
    assert set(selector.get_support(indices=True)) <= set(problem["relevant"])
    ranking = fit(np.c_[X, X[:, 1] + 0.1 * NOISE, 2 * X[:, 3]], SUM)[0].ranking_
    assert ranking[[1, 7, 10]].max() <= 4
    assert sorted(ranking[[3, 11]])[1] == 12


@pytest.mark.slow
def test_the_automatic_size_does_not_hang_on_the_seed():
    y = np.arange(60) % 2
    wide = np.random.default_rng(1).standard_normal((60, 300)) + 0.8 * (np.arange(300) < 60) * y[:, None]
    sizes = [len(fit(wide, y, random_state=seed)[1]) for seed in range(5)]
    assert max(sizes) <= 2 * min(sizes)


def test_a_wide_table_of_two_classes_is_searched_and_its_trees_are_not_kept():
    y = np.arange(40) % 2
    wide = np.random.default_rng(1).standard_normal((40, 41)) + 3 * (np.arange(41) == 7) * y[:, None]
    selector = fit(wide, y)[0]
    assert (selector.n_iter_, selector.path_[0], selector._state["trees"]) == (6 * 400 * 41, 7, [])
    assert selector.set_params(warm_start=True, max_iter=6).fit(wide, y).n_iter_ == 6 * 400 * 41 + 6
