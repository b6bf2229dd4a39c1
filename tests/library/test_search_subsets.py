import numpy as np
import pytest

from thesis import search_subsets
from thesis.fuse import PublishedSearch, RewardError, expected_reward, make_parameters, training_set
from thesis.search.hooks import FunctionSearch
from thesis.studies.convergence.lattices import FAMILIES, NOISE, LatticeSearch, index_of
from thesis.studies.game.lattice import lattice, toy_data


def python_reward(X, y, rng, k=5, m=48):
    """Slide 39."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0)

    def reward(subset):
        drawn = np.r_[rng.choice(np.flatnonzero(~y), m // 2), rng.choice(np.flatnonzero(y), m // 2)]
        distances = ((Z[drawn][:, None, subset] - Z[:, subset]) ** 2).sum(axis=2)
        votes = y[np.argsort(distances, axis=1)[:, 1 : k + 1]].sum(axis=1)
        return np.mean(votes[: m // 2, None] < votes[m // 2 :])

    return reward


@pytest.mark.parametrize("seed", range(3))
def test_the_thesiss_reward_in_python_finds_the_optimum_of_the_toy_lattice(seed):
    X, y = toy_data(150, seed)
    values = lattice(training_set(X, y))
    result = search_subsets(python_reward(X, y, np.random.default_rng(seed)), 4, iterations=1500, random_state=seed)
    assert frozenset(result.path) == frozenset(result.ranking[:2].tolist()) == max(values, key=values.get)
    assert result.tree.edges().trials.sum() > 1500


@pytest.mark.parametrize("bad", [np.nan, -0.1, 1.5, np.inf, None, "high", np.array([0.5, 0.5]), ZeroDivisionError])
def test_a_bad_reward_gets_an_error_that_names_the_subset(bad):
    def reward(subset):
        if subset.tolist() != [1, 3]:
            return 0.5
        return 1 / 0 if bad is ZeroDivisionError else bad

    with pytest.raises(RewardError, match=r"subset \[1, 3\]") as caught:
        search_subsets(reward, 4, random_state=0)
    assert caught.value.subset == [1, 3]
    assert sorted(caught.value.result.ranking) == [0, 1, 2, 3]


def test_a_reward_that_changes_its_argument_does_no_harm():
    def careless(subset):
        value, subset[:] = subset.mean() / 9, 0
        return value

    results = [search_subsets(f, 9, iterations=300, random_state=1) for f in (careless, lambda F: F.mean() / 9)]
    assert np.array_equal(results[0].scores, results[1].scores)


@pytest.mark.parametrize("bad", [{"n_features": 0}, {"iterations": 1.5}, {"heuristic": "best"}, {"q": 2}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        search_subsets(len, **{"n_features": 3, **bad})


@pytest.mark.parametrize("heuristic", ["discrete", "continuous", "random"])
def test_the_lattice_search_agrees_with_its_twin(heuristic):
    from thesis.compute.random import uniform

    def reward(subset):
        value = values[index_of(subset)]
        return value + min(NOISE, value, 1 - value) * (2 * uniform(twin.rng) - 1)

    values, parameters = FAMILIES["rugged"](6, np.random.default_rng(0)), make_parameters(heuristic, random_size=3)
    twin, search = FunctionSearch(reward, 6, parameters, 0), LatticeSearch(values, parameters, 0)
    assert np.array_equal(twin.run(500).scores, search.run(500).scores)


def test_a_view_of_the_tree_stays_valid_as_the_search_goes_on():
    search = PublishedSearch(training_set(*toy_data(50, 0)), make_parameters(), 0).run(100)
    view = search.tree.reward[:100]
    before = view.copy()
    search.run(30_000)
    assert np.array_equal(view, before)
    assert np.array_equal(search.tree.reward[:100], before)


@pytest.mark.parametrize("subset", [[4], [-1], [1, 1], [0.5]])
def test_a_subset_outside_the_table_is_refused(subset):
    with pytest.raises(ValueError, match="indices from 0 to 3"):
        expected_reward(training_set(*toy_data(50, 0)), subset)
