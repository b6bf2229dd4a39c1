"""Replicates and series are found in the columns and held out together, and ordinary tables are not taken for them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold, TimeSeriesSplit

from thesis import FuseSelector, LocalSelector
from thesis.tools.core import holdout, series
from thesis.tools.core.dataset import make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.identifiers import names_subjects, with_identifiers_found
from thesis.tools.core.inputs import check_inputs, target_as_numbers
from thesis.tools.selection.evidence.shuffling import beats_shuffles

pytestmark = pytest.mark.filterwarnings("ignore::thesis.ChanceWarning", "ignore::thesis.SelectionWarning")


def dataset_of(X, y, seed=0):
    data = with_identifiers_found(check_inputs(X, y), np.arange(0))
    target = target_as_numbers(data.y, len(data.y), "auto")
    return make_dataset(data, encode(data.table, identifiers=data.identifiers), target, seed)


def patients(rng, form="shuffled"):
    """No column says anything of the label, which each patient has in all rows."""
    patient = np.repeat(np.arange(80), rng.integers(3, 10, 80))
    label = rng.integers(2, size=80)
    patient = np.sort(patient) if form == "in order" else rng.permutation(patient)
    if form == "cases first":
        patient = patient[np.lexsort((patient, label[patient]))]
    X = rng.normal(size=(80, 24))[patient] + 0.45 * rng.normal(size=(len(patient), 24))
    if form == "static columns":
        X = np.c_[rng.normal(size=(80, 4))[patient], rng.normal(size=(len(patient), 20))]
    if form == "nearly static columns":
        X = rng.normal(size=(len(patient), 30))
        X[:, :10] = rng.normal(size=(80, 10))[patient] + 0.1 * X[:, :10]
    X = pd.DataFrame(X).add_prefix("x")
    if form == "named":
        X = pd.DataFrame(rng.normal(size=X.shape)).add_prefix("x").assign(patient_id=[f"P{p}" for p in patient])
    return X, label[patient], patient


def noisy_series(rng, memory=0.95):
    values = lfilter([1], [1, -memory], rng.normal(size=(500, 21)), axis=0)
    return values[:, 1:], values[:, 0] + 3 * rng.normal(size=500)


@pytest.mark.parametrize(
    "form", ["in order", "cases first", "shuffled", "static columns", "nearly static columns", "named"]
)
def test_the_subjects_are_found(form):
    X, y, patient = patients(np.random.default_rng(0), form)
    dataset = dataset_of(X, y)
    assert adjusted_rand_score(patient[dataset.source], dataset.groups) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    "design", ["in order", "shuffled", "loose", "a noisy series", "random walks", "forward splits"]
)
def test_noise_is_seldom_claimed(design):
    n_runs = 40 if design in ("a noisy series", "forward splits") else 10  # these come nearest to the rate
    claims = 0
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        if design in ("in order", "shuffled", "loose"):
            X, y, _ = patients(rng, design)
            X += (design == "loose") * 0.8 * rng.normal(size=X.shape)
        else:
            X, y = noisy_series(rng, 1 if design == "random walks" else 0.95)
        cv = TimeSeriesSplit() if design == "forward splits" else None
        claims += FuseSelector(fdr=0.1, cv=cv, random_state=0).fit(X, y).support_.any()
    assert claims <= 0.1 * n_runs


@pytest.mark.parametrize("seed", range(2))
def test_of_long_random_walks_only_the_cause_is_claimed(seed):
    rng = np.random.default_rng(seed)
    walks = rng.normal(size=(10_000, 9)).cumsum(axis=0)
    X = np.c_[rng.normal(size=10_000), walks[:, 1:]]
    selector = FuseSelector(fdr=0.1, random_state=0).fit(X, walks[:, 0] + 10 * X[:, 0])
    assert selector.get_support(indices=True).tolist() == [0]


def test_a_true_column_is_still_claimed_among_dependent_rows():
    rng = np.random.default_rng(0)
    X, _, patient = patients(rng)
    y = X.x2 + 0.7 * rng.normal(size=80)[patient]
    assert FuseSelector(fdr=0.1, random_state=0).fit(X, y).get_feature_names_out().tolist() == ["x2"]
    X, noise = noisy_series(rng)
    assert FuseSelector(fdr=0.1, random_state=0).fit(X, 2 * X[:, 4] + noise).get_support(indices=True).tolist() == [4]


@pytest.mark.parametrize("cv", [None, 3, KFold(4, shuffle=True, random_state=0)])
def test_replicates_give_no_score_to_noise(cv):
    X, y, _ = patients(np.random.default_rng(1))
    selector = FuseSelector(cv=cv, random_state=0).fit(X, y)
    assert not selector.beats_chance_
    assert "replicates of about" in selector.notices_[0]
    assert selector.explain(X, y, progress=False).scores.low[0] < 0.5


def test_the_local_selector_and_the_second_opinion_hold_replicates_out_too():
    X, y, patient = patients(np.random.default_rng(2))
    assert LocalSelector(random_state=0).fit(X, y).regions_.features.tolist() == [[]]
    splits = holdout.splits_for(FuseSelector(), X, pd.Series(y)).splits
    assert np.mean([np.isin(patient[test], patient[train]).mean() for train, test in splits]) < 0.05


def test_the_second_opinion_weighs_the_rows_of_a_sample():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(120_000, 2))), pd.Series(rng.random(120_000) < 0.05)
    folds = holdout.splits_for(FuseSelector(), X, y)
    tested = np.concatenate([test for _, test in folds.splits])
    assert y[tested].mean() > 2 * y.mean()
    assert np.average(y[tested], weights=folds.weight[tested]) == pytest.approx(y.mean())


def test_the_second_opinion_takes_a_selector_that_refuses_weights():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4))).add_prefix("x")
    selector = FuseSelector(published=True, max_iter=200, n_features_to_select=2, random_state=0)
    assert holdout.cross_validate(selector, X, X.x0 > 0).AUC.min() > 0.9


def test_subjects_are_known_by_their_names_whichever_comes_first():
    subject = pd.Series(["control", *(f"s{number}" for number in range(9))] * 5, name="subject")
    y = pd.Series(np.arange(50) % 2)
    assert names_subjects(subject, y)
    assert names_subjects(subject[::-1], y)


def test_the_seed_has_no_part_in_finding_the_subjects():
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.arange(600) // 4)
    X = rng.normal(size=(150, 600))[patient] + 1.5 * rng.normal(size=(600, 600))
    first, *others = (dataset_of(X, patient % 2, seed) for seed in range(3))
    assert first.has_replicates
    for other in others:
        assert adjusted_rand_score(*(data.groups[np.argsort(data.source)] for data in (first, other))) == 1


def drifting(rng, memory):
    """A short, wide table in which the columns and the classes drift, each on their own."""
    values = lfilter([1], [1, -memory], rng.normal(size=(70, 601)), axis=0)
    return values[:, 1:], values[:, 0] > np.median(values[:, 0])


@pytest.mark.parametrize("memory", [0.6, 0.9, 1])
def test_drift_alone_does_not_beat_the_shuffles(memory):
    datasets = [dataset_of(*drifting(np.random.default_rng(seed), memory)) for seed in range(30)]
    series = [dataset for dataset in datasets if dataset.times is not None]
    assert len(series) >= 20
    assert sum(beats_shuffles(dataset, []) for dataset in series) <= 1


def test_many_weak_columns_beat_the_shuffles_in_a_series_too():
    X, y = drifting(np.random.default_rng(0), 0.7)
    X[:, :200] += 0.8 * y[:, None]
    dataset = dataset_of(X, y)
    assert dataset.times is not None
    assert beats_shuffles(dataset, [])


def test_a_shuffled_series_is_known_by_a_column_of_time_steps():
    rng = np.random.default_rng(0)
    X, y = noisy_series(rng)
    order = rng.permutation(500)
    dataset = dataset_of(pd.DataFrame(X[order]).add_prefix("x").assign(week=order), y[order])
    assert dataset.times.tolist() == order[dataset.source].tolist()


def test_a_shuffled_series_is_known_by_its_dates():
    rng = np.random.default_rng(0)
    X, y = noisy_series(rng)
    order = rng.permutation(500)
    table = pd.DataFrame(X).add_prefix("x").assign(day=pd.date_range("2020-01-01", periods=500))
    dataset = dataset_of(table.iloc[order].reset_index(drop=True), y[order])
    assert dataset.times.tolist() == order[dataset.source].tolist()


@pytest.mark.parametrize("keys", [["y"], ["x0"], ["site", "x0"], ["label"]])
def test_sorted_rows_are_still_independent(keys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(800, 1)) + 0.7 * rng.normal(size=(800, 12))).add_prefix("x")
    table["site"] = rng.integers(2, size=800)
    table["y"] = table.x0 + table.x1 + table.site + 0.5 * rng.normal(size=800)
    table["label"] = table.y > 0
    table = table.sort_values(keys, ignore_index=True)
    dataset = dataset_of(table.drop(columns=["y", "label"]), table["label" if keys == ["label"] else "y"])
    assert (dataset.times, dataset.groups) == (None, None)


@pytest.mark.parametrize("keys", [["a", "b", "c", "d"], ["region", "a"], ["b", "region", "x0"], ["outside"]])
@pytest.mark.parametrize("ascending", [True, False])
def test_so_are_rows_sorted_by_several_factors_or_by_what_the_table_lacks(keys, ascending):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(3, size=(900, 4)), columns=list("abcd"))
    region = rng.integers(20, size=900)
    table["region"] = pd.Series([f"r{number}" for number in region]).mask(rng.random(900) < 0.03)
    table["x0"] = rng.normal(size=900)
    table["x1"] = rng.normal(size=20)[region] + table.a * table.b / 2 + rng.normal(size=900)
    table["outside"] = table.x0 + table.x1
    table["y"] = table[list("abcd")].sum(axis=1) + table.outside + rng.normal(size=900)
    table = table.sort_values(keys, ascending=ascending, ignore_index=True)
    assert dataset_of(table.drop(columns=["y", "outside"]), table.y).times is None


def test_columns_that_only_rise_are_a_series_beside_a_target_that_drifts():
    rng = np.random.default_rng(0)
    X, y = noisy_series(rng)
    assert dataset_of(np.abs(X).cumsum(axis=0), y).times is not None


def test_numbered_classes_that_come_in_turn_and_drift_are_still_classes():
    rng = np.random.default_rng(0)
    y = np.arange(120) // 12
    X = rng.normal(size=(10, 60))[y] + lfilter([1], [1, -0.8], rng.normal(size=(120, 60)), axis=0) / 2
    selector = FuseSelector(random_state=0).fit(X, y)
    assert (selector.task_, selector.beats_chance_) == ("classification", True)


def test_columns_that_only_follow_a_drifting_target_are_no_series():
    assert dataset_of(*load_breast_cancer(return_X_y=True)).times is None


def test_the_parts_of_a_date_do_not_hide_it():
    X, y = noisy_series(np.random.default_rng(0))
    date = pd.date_range("2020-01-01", periods=len(X), freq="31h")
    parts = {"year": date.year, "month": date.month, "day": date.day, "hour": date.hour, "date": date}
    order = np.random.default_rng(1).permutation(len(X))
    table = pd.DataFrame(parts).join(pd.DataFrame(X).add_prefix("x")).iloc[order].reset_index(drop=True)
    dataset = dataset_of(table, y[order])
    assert dataset.times.tolist() == order[dataset.source].tolist()


def test_a_series_that_holds_its_year_and_month_is_still_one():
    X, y = noisy_series(np.random.default_rng(0))
    days = pd.date_range("2020-01-01", periods=len(X))
    assert dataset_of(np.c_[days.year, days.month, X], y).times is not None


@pytest.mark.parametrize("load", [load_iris, load_digits, load_breast_cancer])
def test_the_clusters_of_real_tables_are_no_subjects(load):
    assert not dataset_of(*load(return_X_y=True)).has_replicates


def test_a_table_that_is_sorted_by_class_and_drifts_a_little_keeps_its_claims():
    assert FuseSelector(fdr=0.1, random_state=0).fit(*load_wine(return_X_y=True)).support_.sum() >= 3


def test_a_factorial_design_in_standard_order_is_no_series():
    X = np.array(list(product(range(4), repeat=5)))
    y = X[:, 0] + X[:, 1] + X[:, 4] + np.random.default_rng(0).normal(size=len(X))
    assert FuseSelector(fdr=0.1, random_state=0).fit(X, y).get_support(indices=True).tolist() == [0, 1, 4]


def test_a_patients_name_is_set_aside_though_the_target_varies_and_a_shops_is_not():
    rng = np.random.default_rng(0)
    X, _, patient = patients(rng, "named")
    X.loc[0, "patient_id"] = None
    y = rng.normal(size=80)[patient] + 0.4 * rng.normal(size=len(X))
    assert not FuseSelector(random_state=0).fit(X, y).beats_chance_
    shops = X.rename(columns={"patient_id": "shop_id"})
    assert FuseSelector(random_state=0).fit(shops, y).get_feature_names_out().tolist() == ["shop_id"]


def test_two_groups_give_a_wide_interval():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, 5))
    y, groups = X[:, 0] + rng.normal(size=240) > 0, np.arange(240) % 2
    scores = FuseSelector(random_state=0).fit(X, y, groups).explain(X, y, groups, progress=False).scores
    assert scores.high[0] - scores.low[0] > 0.1


def test_tight_classes_are_no_subjects():
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(400) % 40)
    X = rng.normal(size=(40, 30))[y] + 0.3 * rng.normal(size=(400, 30))
    selector = FuseSelector(5, random_state=0).fit(X, y)
    assert (selector.task_, selector.beats_chance_, selector.notices_) == ("classification", True, [])


def test_bartletts_formula_gives_the_variance_of_products():
    rng = np.random.default_rng(0)
    first, second = lfilter([1], [1, -0.8], rng.normal(size=(2, 20_000, 1)), axis=1)
    assert series.shift_covariance(first, second)[0, 0] == pytest.approx((1 + 0.64) / (1 - 0.64), rel=0.1)
