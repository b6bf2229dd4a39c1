"""Columns and arguments that once gave a wrong answer in silence, or a raw error."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from thesis import ChanceWarning, FuseConstructor, FuseSelector, LocalSelector, SelectionWarning
from thesis.construction import RelatedTables
from thesis.tools.core.budget import Budget
from thesis.tools.selection.proposers import tree

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 8))).add_prefix("x")
Y = (X.x1 + X.x2 + RNG.normal(size=400) > 0).to_numpy()
BY_LABEL = np.argsort(Y, kind="stable")
IDENTIFIERS = {
    "a counter": np.arange(400),
    "a counter with gaps": 1000 + np.cumsum(RNG.integers(1, 30, 400)),
    "a counter in tens": 10 * np.arange(400),
    "text": [f"S-{number}" for number in range(400)],
    "numbers as text": [f"{number:05}" for number in range(400)],
}


def kept(table, y, **options):
    return FuseSelector(random_state=0, **options).fit(table, y).get_feature_names_out().tolist()


@pytest.mark.parametrize("form", IDENTIFIERS)
def test_an_identifier_is_set_aside_unless_it_is_included(form):
    table = X.iloc[BY_LABEL].reset_index(drop=True).assign(sample=IDENTIFIERS[form]).sample(frac=1, random_state=0)
    y = Y[BY_LABEL][table.index]
    with pytest.warns(SelectionWarning, match="'sample' looks like a row number or an identifier, and was set aside"):
        assert kept(table, y) == ["x1", "x2"]
    with pytest.warns(SelectionWarning, match="set aside"):
        assert sorted(LocalSelector(random_state=0).fit(table, y).regions_.features[0]) == ["x1", "x2"]
    selector = FuseSelector(include=["sample"])
    assert selector._inputs(table, y, None, None).identifiers == ()


@pytest.mark.parametrize("values", [1600 + np.arange(400), 25 * np.arange(400), RNG.permutation(400) + 20])
def test_years_and_doses_are_not(values):
    assert kept(X.assign(when=values), values / values.std() + X.x0 + 0.3 * X.x7[::-1].to_numpy())[:2] == ["x0", "when"]


@pytest.mark.parametrize("name", ["t", "Day", "time_s"])
def test_nor_are_time_steps_from_zero(name):
    steps = np.arange(400)
    assert kept(X.assign(**{name: steps}), steps / 100 + X.x0 + 0.3 * X.x7[::-1].to_numpy())[:2] == ["x0", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("copy number", np.random.default_rng(1).integers(10**6, size=400)),
        ("NO", np.random.default_rng(2).integers(10**5, size=400)),
        ("class_rank", 1 + np.random.default_rng(3).permutation(400)),
        ("dose", 10 + 5 * np.arange(400)),
        ("animal", np.random.default_rng(4).choice(list("abcdefghij"), 400)),
        ("diagnosis_code", np.random.default_rng(5).integers(25, size=400).astype(str).astype(object) + "x"),
    ],
)
def test_nor_are_measurements_and_kinds_whose_name_or_values_only_resemble_one(name, values):
    _, level = np.unique(values, return_inverse=True)
    is_exact = name == "diagnosis_code"  # the others could not be told from a counter beside sorted labels
    y = level + (not is_exact) * level.std() * X.x0 > level.mean()
    with warnings.catch_warnings(action="ignore", category=SelectionWarning):  # it predicts suspiciously well
        assert name in kept(X.assign(**{name: values}), y)


@pytest.mark.parametrize(("name", "first"), [("case no", 1000), ("Unnamed: 0", 1000), ("sample", 0)])
def test_a_counter_along_a_sorted_quantity_is_set_aside(name, first):
    y = X.x1 + X.x2 + 0.5 * X.x7[::-1].to_numpy()
    with pytest.warns(SelectionWarning, match="set aside"):
        assert kept(X.assign(**{name: first + y.rank().astype(int)}), y) == ["x1", "x2"]


def test_a_shuffled_row_number_without_a_name_is_set_aside():
    number = np.random.default_rng(0).permutation(400)
    with pytest.warns(SelectionWarning, match="set aside"):
        assert kept(np.c_[X, number], Y | (number < 100)) == ["x1", "x2"]


def test_nor_are_other_measurements_in_whole_numbers():
    table = X.assign(x1=(1e6 * X.x1).round()).sort_values("x1", ignore_index=True)
    assert kept(table, Y[np.argsort(X.x1)]) == ["x1", "x2"]
    assert kept(X.rank(), Y) == ["x1", "x2"]


@pytest.mark.parametrize("shape", [(50, 300), (600, 60)])
def test_on_noise_one_column_is_kept(shape):
    table = np.random.default_rng(1).normal(size=shape)
    with pytest.warns(ChanceWarning):
        assert FuseSelector(random_state=0).fit_transform(table, np.arange(len(table)) % 2).shape[1] == 1


def test_many_weak_columns_together_are_no_noise():
    table, y = np.random.default_rng(1).normal(size=(40, 2000)), np.arange(40) % 2
    table[:, :200] += 0.5 * y[:, None]
    selector = FuseSelector(max_iter=8, random_state=0).fit(table, y)
    assert selector.beats_chance_
    assert selector.support_.sum() > 10


@pytest.mark.parametrize("written", ["{:,.0f}", "${:.0f}", "{:.0f}%", "<{:.0f}"])
@pytest.mark.parametrize("share", [0.02, 0.6])
def test_numbers_that_are_not_plain_are_refused(written, share):
    amounts = (1000 * np.exp(X.x1.abs())).round()
    text = amounts.map("{:.0f}".format).mask(X.index < share * 400, amounts.map(written.format))
    with pytest.raises(ValueError, match="'amount' holds numbers, but also"):
        kept(X.assign(amount=text), Y)
    orders = pd.DataFrame({"id": X.index, "amount": text})
    with pytest.raises(ValueError, match="holds numbers, but also"):
        FuseConstructor().fit(RelatedTables(pd.DataFrame({"id": X.index}), {"orders": orders}, "id"), Y)


def test_a_word_among_numbers_is_missing_and_a_few_ranges_are_levels():
    with pytest.warns(SelectionWarning, match="read as missing"):
        assert kept(X.assign(x1=X.x1.astype(str).mask(X.index < 5, "unknown")), Y) == ["x1", "x2"]
    ranges = pd.cut(X.x1, [-9, -1, 0, 1, 9], labels=["<5", "5-10", "10-20", ">20"]).astype(str)
    assert kept(X.assign(x1=ranges), Y) == ["x1", "x2"]


@pytest.mark.parametrize("levels", [["0", "1", "2", "3+"], [*map(str, range(400, 430)), "V57"]])
def test_an_odd_code_among_numbers_is_a_level(levels):
    codes = np.array(levels)[np.arange(400) % len(levels)]
    assert kept(X.assign(code=codes), (codes == levels[-1]) + 0.1 * X.x0) == ["x0", "code"]


def test_dates_in_text_keep_their_order():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(X.x1.rank(), "D")
    assert kept(X.assign(x1=days.dt.strftime("%Y-%m-%d")), Y) == ["x1", "x2"]


def test_times_of_day_keep_their_order():
    seconds = (X.x1.rank() * 200).astype(int)
    as_times = pd.to_datetime(seconds, unit="s").dt.time.mask(X.index < 3)
    as_durations = pd.to_timedelta(seconds, "s").mask(X.index < 3)
    first, second = (FuseSelector(random_state=0).fit(X.assign(x1=at), Y) for at in (as_times, as_durations))
    assert first.scores_.tolist() == second.scores_.tolist()
    assert first.get_feature_names_out().tolist() == ["x1", "x2"]


def test_whole_numbers_that_name_columns_are_names():
    table = X.set_axis(range(10, 2, -1), axis=1)
    selector = FuseSelector(3, include=[3], random_state=0).fit(table, Y)
    assert selector.get_support(indices=True).tolist() == [1, 2, 7]
    assert selector.explain(table, Y, progress=False).features.query("selected").feature.tolist() == [9, 8, 3]
    with pytest.raises(ValueError, match="include names 0, which is not a column"):
        FuseSelector(include=[0]).fit(table, Y)


@pytest.mark.parametrize("components", [3, 6])
def test_a_model_that_needs_several_columns_gets_the_size_that_was_asked_for(components):
    model = make_pipeline(PCA(components), LogisticRegression())
    assert len(kept(X, Y, n_features_to_select=6, estimator=model)) == 6


def test_a_model_that_names_a_column_is_told_that_it_gets_subsets():
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["c"]), remainder="passthrough"), LogisticRegression()
    )
    with pytest.raises(ValueError, match="It is given subsets of the columns"):
        kept(X.assign(c=np.where(X.x0 > 0, "a", "b")), Y, estimator=model)


@pytest.mark.filterwarnings("ignore::thesis.SelectionWarning")
def test_time_may_run_out_while_the_trees_are_planted(monkeypatch):
    start = tree._start

    def slow_start(*arguments):
        monkeypatch.setattr(Budget, "time_is_up", lambda *_: True)
        return start(*arguments)

    monkeypatch.setattr(tree, "_start", slow_start)
    assert kept(X, Y, n_features_to_select=2, max_iter=100) == ["x1", "x2"]
