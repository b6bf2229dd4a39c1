import joblib
import numpy as np
import pandas as pd
import pytest

from thesis import ChanceWarning, FuseSelector

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.standard_normal((500, 8)), RANDOM.standard_normal((500, 2))
TABLE = pd.DataFrame(X, columns=list("abcdefgh")).assign(
    twin=1000 - 3 * X[:, 0], sign=np.where(X[:, 3] > 0, "up", "down")
)
Y = X[:, 0] + X[:, 3] + 1.5 * np.sign(X[:, 1] * X[:, 2]) + 0.5 * NOISE[:, 0]


def explained(X, y, **parameters):
    return FuseSelector(random_state=0, **parameters).fit(X, y).explain(X, y, progress=False)


@pytest.fixture(scope="module")
def explanation():
    return explained(TABLE, Y)


def test_statuses_stand_ins_interactions_and_sizes(explanation):
    features = explanation.features.set_index("feature")
    assert list(features.index) == list(TABLE)
    kept, left = ("a", "twin") if features.selected["a"] else ("twin", "a")
    assert set(features.index[features.status == "confirmed"]) == {kept, "b", "c", "d"}
    assert features.stands_in_for.dropna().to_dict() == {left: kept, "sign": "d"}
    assert set(features.index[features.status == "rejected"]) == set("efgh")
    assert features.frequency[["b", "c", "d"]].min() == 1
    ((group, gain, p_value),) = explanation.interactions.to_numpy()
    assert (group, p_value < 1e-10) == (("b", "c"), True)
    assert gain == pytest.approx(1.5**2 / Y.var(), abs=0.1)
    assert (explanation.sizes.all_columns == explanation.sizes.score.iloc[-1]).all()
    assert str(explanation).startswith("Keep 4 of 10 columns")
    assert "sign for d" in str(explanation)


def test_resamples_go_through_joblibs_backend_and_change_nothing(explanation, capsys):
    class Counting(joblib.parallel.ThreadingBackend):
        submitted = 0

        def batch_completed(self, batch_size, duration):
            Counting.submitted += batch_size

    with joblib.parallel_config(backend=Counting(), n_jobs=2):
        again = FuseSelector(random_state=0).fit(TABLE, Y).explain(TABLE, Y)
    assert Counting.submitted == 10
    assert "resamples" in capsys.readouterr().err
    pd.testing.assert_frame_equal(again.features, explanation.features)


@pytest.mark.parametrize("link", [lambda total: total > 0, np.exp], ids=["threshold", "exponential"])
def test_a_sum_has_no_interaction_whatever_its_link(link):
    found = explained(X, link(X[:, 0] + X[:, 1] + X[:, 2] ** 2 - 1))
    assert found.interactions.empty
    assert found.features.feature[found.features.status == "confirmed"].tolist() == [0, 1, 2]


def test_a_triple_is_one_group():
    assert explained(X, X[:, 1] * X[:, 4] * X[:, 6] > 0).interactions.features.tolist() == [(1, 4, 6)]


def test_a_pair_beside_an_effect_under_a_threshold_is_still_a_pair():
    assert explained(X, X[:, 0] + np.sign(X[:, 2] * X[:, 3]) > 0).interactions.features.tolist() == [(2, 3)]


def test_nothing_is_confirmed_in_noise():
    with pytest.warns(ChanceWarning):
        found = explained(X, NOISE[:, 1], max_iter=8)
    assert "confirmed" not in set(found.features.status)
    assert str(found).startswith("Nothing beats chance")


def test_a_list_from_few_rows_and_many_weak_columns_is_called_unstable():
    y = np.arange(40) % 2
    wide = np.random.default_rng(1).standard_normal((40, 300)) + (np.arange(300) < 60) * y[:, None]
    assert "The list is unstable" in str(explained(wide, y, n_features_to_select=5))


def test_what_cannot_be_explained_is_refused():
    selector = FuseSelector(published=True, max_iter=50).fit(X, Y > 0)
    with pytest.raises(ValueError, match="published"):
        selector.explain(X, Y > 0)
    with pytest.raises(ValueError, match="expecting 8 features"):
        FuseSelector().fit(X, Y).explain(X[:, :5], Y)
