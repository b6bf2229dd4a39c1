import pickle
from collections import Counter

import naive
import numpy as np
import pytest

from thesis.data import generated
from thesis.fuse import tree
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.studies.game.lattice import steps


def xor_search(d=12, seed=0, **settings):
    data = generated.parity(120, d, 2)
    return PublishedSearch(training_set(data["X"], data["y"]), make_parameters(**settings), seed), set(data["relevant"])


@pytest.mark.parametrize("d", [3, 16])
@pytest.mark.parametrize(
    "settings",
    [
        {"heuristic": "discrete"},
        {"heuristic": "discrete", "c_e": 0.01, "c_prime": 0, "b": 0.7},
        {"heuristic": "continuous", "c_e": 0.01, "c": 10, "c_prime": 5},
        {"heuristic": "continuous", "c_e": 0.1, "c": 0, "c_prime": 0},
    ],
)
def test_every_move_and_every_statistic_agrees_with_the_twin(d, settings):
    search = xor_search(d, **settings)[0].run(250)
    referee = naive.Referee(d, search.parameters, settings["heuristic"] == "discrete")
    for i in range(250):
        referee.follow(search.tree.subset(i).tolist(), search.tree.reward[i])
    nodes = search.tree.used[tree.NODES]
    assert sorted(search.tree.visits[:nodes]) == sorted(len(v) for v in referee.through.values())
    assert search.scores == pytest.approx([referee.g_rave(None, f) for f in range(d)])
    root = referee.arms[frozenset()]
    assert len(root[search.path[0]]) == max(map(len, root.values()))


@pytest.mark.parametrize("heuristic", ["discrete", "continuous", "random"])
def test_chunks_pickling_and_cache_size_change_nothing(heuristic):
    whole = xor_search(30, heuristic=heuristic, c_e=0.01)[0].run(6000)
    pieces = xor_search(30, heuristic=heuristic, c_e=0.01)[0]
    pieces.cache = 0
    for until in (1, 2, 77, 4500, 6000):
        pieces = pickle.loads(pickle.dumps(pieces.run(until), protocol=5))
    assert np.array_equal(whole.tree.reward[:6000], pieces.tree.reward[:6000])
    assert np.array_equal(whole.ranking, pieces.ranking)
    assert whole.path == pieces.path


@pytest.mark.parametrize("settings", [{}, {"heuristic": "continuous", "c_e": 1}])
def test_both_outputs_find_xor(settings):
    search, relevant = xor_search(**settings)
    search.run(20_000)
    assert set(search.ranking[:2]) == set(search.path) == relevant


def test_rand_scores_twenty_distinct_features_and_grows_no_tree():
    search = xor_search(50, heuristic="random")[0].run(100)
    assert {len(set(search.tree.subset(i))) for i in range(100)} == {20}
    assert search.path == []


def test_random_phase_has_the_horizon_that_q_sets():
    sizes = [len(xor_search(300, seed, q=0.999)[0].run(1).tree.subset(0)) for seed in range(300)]
    expected = sum(0.999 ** (s * (s + 1) / 2) for s in range(300))
    assert np.mean(sizes) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("bad", [{"q": 2}, {"c_e": -1}, {"random_size": 0}, {"heuristic": "greedy"}])
def test_impossible_settings_are_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        make_parameters(**bad)


def test_the_steps_of_a_search_add_up_to_its_tree():
    X = np.random.default_rng(0).standard_normal((60, 4))
    search = PublishedSearch(training_set(X, X[:, 0] > 0), make_parameters(), 0)
    arms = Counter()
    for step in steps(search, 80):
        moves = step["subset"][: step["depth"]] + [-1] * step["stopped"]
        arms.update((frozenset(moves[:i]), move) for i, move in enumerate(moves))
    assert arms == {(arm.subset, arm.feature): arm.trials for arm in search.tree.edges().itertuples()}
