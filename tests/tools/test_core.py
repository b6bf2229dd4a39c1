"""What the selector and the constructor share: column types, the model, the threads, and scikit-learn's contract."""

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

from thesis import FuseConstructor, FuseSelector
from thesis.bags import to_bags
from thesis.construction import RelatedTables
from thesis.tools.core import inputs
from thesis.tools.core.booster import Booster
from thesis.tools.core.budget import Budget, fit_budget
from thesis.tools.core.dataset import make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.fold import Fold
from thesis.tools.core.model import Model
from thesis.tools.core.scoring import STAGES, BoostedCV
from thesis.tools.core.splits import make_splits
from thesis.tools.core.terms import Residuals

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 5))).add_prefix("x")
Y = X.x1 + 0.5 * RANDOM.normal(size=300) > 0
GROUPS = np.arange(300) // 10
DAYS = pd.Series(RANDOM.integers(0, 3000, 300))
WHEN = pd.Timestamp("2012-01-01") + pd.to_timedelta(DAYS, "D")
SPELLINGS = {
    "datetime64": WHEN,
    "date": WHEN.dt.date,
    "period": WHEN.dt.to_period("D"),
    "text": DAYS.astype(str),
    "ordered": pd.Series(pd.Categorical(DAYS, sorted(set(DAYS)), ordered=True)),
}


def kept(table, y=Y, **options):
    fitting = {name: options.pop(name, None) for name in ("groups", "sample_weight")}
    return FuseSelector(random_state=0, **options).fit(table, y, **fitting).get_feature_names_out().tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_both_estimators_see_the_order_of_a_column_however_it_is_stored(spelling):
    column, y = SPELLINGS[spelling], (DAYS > 1500) ^ (X.x4 > 1.3)
    assert "when" in kept(X.iloc[:, :4].assign(when=column), y)
    tables = RelatedTables(
        pd.DataFrame({"id": range(300)}), {"o": pd.DataFrame({"id": range(300), "when": column})}, "id"
    )
    first = FuseConstructor(random_state=0).fit_transform(tables, y)[:, 0]
    assert abs(np.corrcoef(first, DAYS)[0, 1]) > 0.8


def model_of(table, y, groups=()):
    data = inputs.check_inputs(table, y)
    dataset = make_dataset(data, encode(table), inputs.target_as_numbers(y, len(y), "auto"), 0)
    cv = BoostedCV(dataset, make_splits(dataset, None, data), Budget())
    residuals, columns = Residuals(dataset, cv.residuals(cv.score_columns([]))), list(range(table.shape[1]))
    terms = [residuals.test(dataset.place[list(group)].tolist()) for group in groups]
    return cv.folds[0], columns, terms, cv.score_columns(columns, terms)


def mixed_table(seed, rows=900):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 4))).add_prefix("x").assign(kind=random.choice([*"abc"], rows))
    total = (table.x0 * table.x1 * table.x2 > 0) + (table.kind == "b") * 1.0 + 0.1 * table.x3
    return table.assign(x3=table.x3.mask(random.random(rows) < 0.1)), total


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_model_gives_a_row_of_the_table_what_its_trees_gave_it(classes):
    table, total = mixed_table(0)
    fold, columns, terms, result = model_of(
        table, total.round().clip(0, classes - 1) if classes else total, [(0, 1, 2)]
    )
    booster = Booster(fold, columns, terms)
    expected = [booster.grow(count) for count in STAGES[: result.stages]][-1]
    model = Model(table, fold, columns, terms, result._replace(slope=1.0))
    np.testing.assert_allclose(model.predict(table.iloc[fold.dataset.source[fold.test]]), expected, atol=1e-9)


def test_the_model_scores_new_rows_with_its_terms():
    (table, total), (fresh, truth) = mixed_table(0), mixed_table(1)
    fold, columns, terms, result = model_of(table, total, [(0, 1, 2)])
    model = Model(table, Fold(fold.dataset, np.arange(900), np.arange(0)), columns, terms, result)
    assert np.corrcoef(model.predict(fresh)[:, 0], truth)[0, 1] ** 2 > 0.8
    assert np.isfinite(model.predict(fresh.assign(kind="unseen", x0=np.nan, x1=1e30))).all()


def test_overlapping_fits_give_blas_its_threads_back():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = fit_budget(), fit_budget()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_any_splitter_gets_the_groups():
    class Splitter:
        def get_n_splits(self, X=None, y=None, groups=None):
            return 3

        def split(self, X, y=None, groups=None):
            return GroupKFold(3).split(X, y, groups)  # which refuses None

    assert kept(X, cv=Splitter(), groups=GROUPS) == ["x1"]
    assert kept(X, cv=list(Splitter().split(X, Y, GROUPS)), groups=GROUPS) == ["x1"]


@pytest.mark.slow
def test_scikit_learns_configuration_reaches_the_users_model():
    by_name = make_column_transformer((StandardScaler(), make_column_selector(dtype_include="number")))
    plain = kept(X, estimator=make_pipeline(StandardScaler(), LogisticRegression()))
    with sklearn.config_context(transform_output="pandas"):
        assert kept(X, estimator=make_pipeline(SimpleImputer(), by_name, LogisticRegression()), n_jobs=2) == plain
    with sklearn.config_context(enable_metadata_routing=True):
        weighted = LogisticRegression().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        assert "x1" in kept(X, estimator=GridSearchCV(weighted, {"C": [1, 2]}, cv=2), sample_weight=np.ones(300))


@pytest.mark.parametrize("backend", ["threading", pytest.param("multiprocessing", marks=pytest.mark.slow)])
def test_explain_after_a_generator_of_splits(backend):
    selector = FuseSelector(cv=KFold(4).split(X), n_jobs=2, random_state=0).fit(X, Y)
    with joblib.parallel_config(backend=backend):
        assert selector.explain(X, Y, progress=False).features.status[1] == "confirmed"


def test_reordered_columns_are_refused_whatever_their_names():
    numbered = X.set_axis(range(101, 106), axis=1)
    with pytest.raises(ValueError, match="another order"):
        FuseSelector(random_state=0).fit(numbered, Y).transform(numbered.iloc[:, ::-1])


def test_polars_keeps_its_types():
    table = pl.from_pandas(X.assign(kind=np.where(X.x0 > 0, "a", "b")))
    selector = FuseSelector(include=["kind"], random_state=0).fit(table, Y).set_output(transform="pandas")
    assert selector.transform(table).x1.dtype == float
    bags = to_bags(pl.DataFrame({"bag": [1, 1, 2], "x": [0.1, 0.2, 0.3]}), "bag")[0]
    assert [len(bag) for bag in bags] == [2, 1]


def test_the_same_copy_is_kept_in_any_order_of_the_columns():
    copies = X.assign(twin=X.x1, triplet=X.x1)
    assert len({frozenset(kept(copies.sample(frac=1, axis=1, random_state=seed))) for seed in range(6)}) == 1
