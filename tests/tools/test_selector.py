import _thread
import pickle
import signal
import threading
import warnings
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from thesis import ChanceWarning, FuseSelector, SelectionWarning
from thesis.data import generated
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.tools.selection.proposers import tree
from thesis.tools.selection.request import make_request

X = np.random.default_rng(0).standard_normal((600, 20))
XOR = X[:, 3] * X[:, 7] > 0


def fitted(X, y, groups=None, **parameters):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", SelectionWarning)
        return FuseSelector(random_state=0, **parameters).fit(X, y, groups)


def chosen(*args, **parameters):
    return fitted(*args, **parameters).get_support(indices=True).tolist()


@pytest.mark.filterwarnings("ignore::thesis.ChanceWarning", "ignore::thesis.SelectionWarning")
@parametrize_with_checks([FuseSelector(max_iter=16)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("heuristic", ["discrete", "continuous"])
def test_finds_parity_and_keeps_its_evidence(heuristic):
    data = generated.parity(1000, 50, 3)
    selector = fitted(data["X"], data["y"], heuristic=heuristic, max_iter=2000)
    assert set(selector.get_support(indices=True)) == set(data["relevant"])
    assert sorted(selector.ranking_) == list(range(1, 51))
    assert set(np.argsort(-selector.scores_)[:3]) == set(data["relevant"])
    scores = selector.size_scores_.set_index("size").score.round(2)
    assert (scores[2], scores.idxmax()) == (0, 3)
    assert selector.history_.iteration.iloc[-1] == selector.n_iter_ == 2000
    assert tuple(selector.path_[:2]) in set(selector.tree_.path)


def test_a_fit_that_grows_no_tree_shows_none():
    selector = fitted(X, XOR)
    searched = fitted(X, XOR, max_iter=100)
    assert selector.history_.iteration.tolist() == [0]
    assert selector.tree_.empty
    assert not searched.tree_.empty
    assert list(selector.tree_.columns) == ["path", "visits", "mean_reward"]
    assert selector.tree_.dtypes.equals(searched.tree_.dtypes)
    assert sorted(selector.path_) == [3, 7]


def test_a_request_has_the_selectors_defaults():
    defaults = {name: parameter.default for name, parameter in signature(make_request).parameters.items()}
    del defaults["data"], defaults["resumes"]
    assert defaults.items() <= FuseSelector().get_params().items()


@pytest.mark.parametrize(
    ("done", "total", "goals"),
    [([0, 0, 0], 7, [3, 2, 2]), ([3, 2, 2], 9, [3, 3, 3]), ([10, 0, 0], 15, [10, 3, 2])],
)
def test_trees_share_their_iterations_evenly_unless_one_is_ahead(done, total, goals):
    assert tree._even_goals(done, total) == goals


@pytest.mark.parametrize(
    "y",
    [
        np.where(XOR, "sick", "well"),
        pd.Categorical(2 * (X[:, 3] > 0) + (X[:, 7] > 0)),
        X[:, 3] * X[:, 7],
        np.exp(5 * X[:, 3] * X[:, 7]),
    ],
    ids=["strings", "four classes", "regression", "heavy-tailed regression"],
)
def test_targets(y):
    assert chosen(X, y) == [3, 7]


def test_a_two_percent_minority():
    Z = np.random.default_rng(1).standard_normal((2000, 30))
    product = Z[:, 4] * Z[:, 9]
    assert chosen(Z, product > np.quantile(product, 0.98)) == [4, 9]


def test_columns_of_every_kind():
    random = np.random.default_rng(2)
    table = pd.DataFrame(X[:, 10:] * 1e9).add_prefix("noise ")
    table["heavy"] = np.where(random.random(600) < 0.05, np.nan, np.sinh(6 * X[:, 3]) * 1e-12)
    table["city"] = np.where(X[:, 7] > 0, random.choice(["Ayr", "Ely"], 600), random.choice(["Bath", "Rye"], 600))
    table["flag"] = pd.array(np.where(X[:, 0] > 1, None, X[:, 1] > 0), "boolean")
    table["many"] = pd.Categorical(random.integers(0, 40, 600))
    table["when"] = pd.to_datetime(random.integers(0, 1000, 600), unit="D")
    table["constant"], table["empty"] = 1, np.nan
    selector = fitted(table, XOR)
    assert selector.get_feature_names_out().tolist() == ["heavy", "city"]
    assert min(selector.ranking_[-2:]) == table.shape[1] - 1
    assert selector.transform(table).shape == (600, 2)
    pd.testing.assert_frame_equal(selector.set_output(transform="pandas").transform(table), table[["heavy", "city"]])


def test_missingness_itself_can_be_the_signal():
    Z = X.copy()
    Z[XOR, 12] = np.nan
    assert chosen(Z[:, 8:], XOR) == [4]


def test_genotypes_where_most_distances_tie():
    data = generated.epistasis(1600, 20)
    assert chosen(data["X"], data["y"]) == sorted(data["relevant"])


def test_sparse_input_gives_the_dense_result():
    Z = X * (np.abs(X) > 0.3)
    assert np.array_equal(fitted(sparse.csr_matrix(Z), XOR).ranking_, fitted(Z, XOR).ranking_)


def test_one_member_of_each_family_of_copies():
    noise = 0.3 * np.random.default_rng(3).standard_normal((600, 2))
    family = np.r_[np.arange(20), 3, 7, 3, 7]
    assert sorted(family[chosen(np.c_[X, X[:, [3, 7]], X[:, [3, 7]] + noise], XOR)]) == [3, 7]


@pytest.mark.parametrize("shape", [(600, 20), (40, 1000)])
@pytest.mark.parametrize("levels", [None, 3])
def test_noise_gets_a_warning(shape, levels):
    random = np.random.default_rng(4)
    Z = random.integers(0, levels, shape) if levels else random.standard_normal(shape)
    with pytest.warns(ChanceWarning, match="Nothing beats chance"):
        assert not FuseSelector(random_state=0).fit(Z, np.arange(shape[0]) % 2).beats_chance_


def test_groups_keep_a_subjects_fingerprint_from_passing_for_signal():
    random, subject = np.random.default_rng(5), np.repeat(np.arange(40), 15)
    Z = random.standard_normal((40, 10))[subject] + 0.01 * X[:, :10]
    assert fitted(Z, subject % 2, np.arange(600)).beats_chance_  # on the user's word that each row is on its own
    with pytest.warns(ChanceWarning):
        FuseSelector(random_state=0).fit(Z, subject % 2, groups=subject.astype(str))
    assert chosen(np.c_[Z, subject % 2 + 0.3 * X[:, 10]], subject % 2, subject) == [10]


def test_forced_columns_and_exact_sizes():
    table = pd.DataFrame(X).add_prefix("c")
    assert chosen(table, XOR, include=["c0", 11]) == [0, 3, 7, 11]
    assert chosen(table, XOR, include=["c0"], n_features_to_select=1) == [0]
    assert chosen(X[:, [3, 7]], XOR, include=[0, 1]) == [0, 1]
    assert [len(chosen(X, XOR, n_features_to_select=size, max_iter=300)) for size in (1, 9, 20)] == [1, 9, 20]


def test_threads_and_the_order_of_rows_and_columns_change_nothing():
    data = generated.linear(300, 40)
    rows, columns = np.argsort(data["y"]), np.random.default_rng(6).permutation(40)
    one = fitted(data["X"], data["y"], max_iter=2000)
    two = fitted(data["X"][rows][:, columns], data["y"][rows], max_iter=2000, n_jobs=2)
    assert np.array_equal(one.ranking_[columns], two.ranking_)
    pd.testing.assert_frame_equal(one.history_, two.history_)


@pytest.mark.parametrize("published", [False, True])
def test_a_warm_start_after_pickling_equals_an_unbroken_search(published):
    whole = fitted(X, XOR, max_iter=2500, published=published)
    selector = fitted(X, XOR, max_iter=1024, warm_start=True, published=published)
    for more in (477, 999):
        selector = pickle.loads(pickle.dumps(selector)).set_params(max_iter=more).fit(X, XOR)
    assert selector.n_iter_ == 2500
    assert np.array_equal(selector.ranking_, whole.ranking_)
    pd.testing.assert_frame_equal(selector.history_, whole.history_)
    for other in ((X + 1, XOR), (X, ~XOR), (X[:, :5], XOR)):
        with pytest.raises(ValueError, match="other data"):
            selector.fit(*other)
    assert selector.transform(X).shape[0] == 600


def test_published_is_the_search_of_the_reproduction():
    selector = fitted(X, XOR, published=True, q=0.99, max_iter=2000)
    search = PublishedSearch(
        training_set(X, XOR), make_parameters(q=0.99), np.random.RandomState(0).randint(2**31 - 1)
    ).run(2000)
    assert np.array_equal(np.argsort(selector.ranking_), search.ranking)
    assert selector.get_support(indices=True).tolist() == sorted(search.path)


def test_max_time_ends_an_endless_search():
    assert 0 < fitted(X, XOR, max_iter=10**12, max_time=0.3).n_iter_ < 10**12


def test_ctrl_c_leaves_a_result_and_a_search_that_can_go_on(monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores Ctrl-C
    request.addfinalizer(lambda handler=before: signal.signal(signal.SIGINT, handler))
    step, once = tree.PublishedSearch.step, threading.Lock()

    def interrupting(search, until):
        if until >= 2048 and once.acquire(blocking=False):
            _thread.interrupt_main()
        return step(search, until)

    monkeypatch.setattr(tree.PublishedSearch, "step", interrupting)
    selector = FuseSelector(max_iter=10**12, warm_start=True, n_jobs=2, random_state=0)
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, XOR)
    assert selector.interrupted_
    assert selector.get_support(indices=True).tolist() == [3, 7]
    before = selector.n_iter_
    assert selector.set_params(max_iter=100).fit(X, XOR).n_iter_ == before + 100


def test_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(FuseSelector(max_iter=300, random_state=0), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"fuseselector__n_features_to_select": [1, 2, 10]}, cv=2).fit(X, XOR)
    assert search.best_params_ == {"fuseselector__n_features_to_select": 2}


@pytest.mark.parametrize(
    ("data", "parameters", "cause"),
    [
        ((X, np.ones(600)), {}, "one class"),
        ((X[:0], XOR[:0]), {}, "no rows"),
        ((np.where(X[5, 2] == X, np.inf, X), XOR), {}, "Column 2 holds infinity"),
        ((X, XOR[1:]), {}, "600 rows, but y has 599"),
        ((X, np.where(XOR, 1, np.nan)), {}, "y is missing"),
        ((X, np.arange(600).astype(str)), {}, "identifier"),
        ((X, XOR, np.zeros(600)), {}, "groups has one value"),
        ((sparse.csr_matrix((600, 10**6)), XOR), {}, "limit"),
        ((X, XOR), {"n_features_to_select": 21}, "only 20"),
        ((X, XOR), {"n_features_to_select": 0.5}, "whole number"),
        ((X, XOR), {"n_features_to_select": 1, "include": [0, 1]}, "already holds 2"),
        ((pd.DataFrame(X).add_prefix("gene"), XOR), {"include": ["gen3"]}, "nearest names are 'gene3'"),
        ((X, XOR), {"include": [20]}, "indices from 0 to 19"),
        ((X, XOR), {"max_time": -1}, "max_time"),
        ((X, XOR), {"heuristic": "random"}, "heuristic"),
        ((X, X[:, 0]), {"published": True}, "two classes"),
    ],
)
def test_bad_input_names_its_cause(data, parameters, cause):
    with pytest.raises(ValueError, match=cause):
        FuseSelector(**parameters).fit(*data)
