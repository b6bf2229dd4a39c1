import pickle
import time
from collections import defaultdict
from itertools import combinations, count

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thesis import search_subsets
from thesis.benchmarks.search.variants import ROUND_ROBIN, Variant
from thesis.fuse import RewardError
from thesis.search.consistent import ConsistentSearch
from thesis.search.gains import Gains
from thesis.search.probes import _probes
from thesis.studies.convergence.lattices import FAMILIES, index_of


def rugged(subset):
    return np.sin(1.7 * (subset**2).sum() + len(subset)) ** 2


def search(reward, n_features, iterations, **options):
    options = {"heuristic": "consistent", "exact": True, "random_state": 0, **options}
    return search_subsets(reward, n_features, iterations=iterations, **options)


def subsets(result):
    return [tuple(result.tree.subset(i).tolist()) for i in range(len(result.rewards))]


@given(st.integers(1, 7), st.integers(1, 40), st.integers(0, 1000))
def test_an_exact_search_scores_every_subset_once_and_returns_the_best(n_features, batch, seed):
    values, calls = np.random.default_rng(seed).random(2**n_features), []
    result = search(lambda F: calls.append(index_of(F)) or values[calls[-1]], n_features, 999, batch=batch)
    assert sorted(calls) == list(range(1, 2**n_features))
    assert index_of(result.path) == 1 + values[1:].argmax()
    assert result.ranking[: len(result.path)].tolist() == result.path


@pytest.mark.parametrize("batch", [1, 8, 50])
def test_the_sweep_has_the_share_that_the_proof_needs(batch):
    """The reward draws the search to large subsets, so the small ones come from the sweep alone."""
    scored = subsets(search(lambda F: len(F) / 40, 40, 32 * 41 + batch, exact=False, batch=batch))
    assert {(feature,) for feature in range(40)} <= set(scored)
    sweep = ConsistentSearch(4, 0)._sweep([2, 0, 3, 1])
    assert all(sorted(next(sweep)[0] for _ in range(15)) == list(range(1, 16)) for _ in range(3))


@pytest.mark.parametrize("family", ["rugged", "deceptive"])
def test_a_noisy_lattice_is_solved(family):
    rng = np.random.default_rng(0)
    values = FAMILIES[family](9, rng).clip(0.1, 0.9)
    result = search(lambda F: values[index_of(F)] + rng.uniform(-0.1, 0.1), 9, 10_000, exact=False)
    assert len(result.rewards) == 10_000
    assert values[1:].max() - values[index_of(result.path)] < 0.01


def test_a_few_features_are_found_among_many_whatever_the_rewards_range():
    def reward(subset):
        return np.isin([5, 150, 299], subset).sum() / 4 + 0.2 * 0.99 ** len(subset)

    wide, narrow = search(reward, 300, 1500), search(lambda F: reward(F) / 1024, 300, 1500)
    assert sorted(wide.path) == [5, 150, 299]
    assert subsets(wide) == subsets(narrow)


def test_of_equal_subsets_the_smallest_is_the_answer():
    assert search(lambda F: float(3 in F), 6, 100).path == [3]


def test_gains_share_a_groups_change_among_those_who_earned_it():
    rng, gains = np.random.default_rng(0), Gains(50)
    for _ in range(30):
        moves = (rng.permuted(np.tile(np.arange(50), (8, 1)), axis=1) < 5) * rng.choice([-1.0, 1.0], (8, 1))
        gains.learn(moves, 0.1 * moves[:, 7] - 0.1 * moves[:, 9] - 0.02 + 0.005 * rng.standard_normal(8))
    assert (gains.mean.argmax(), gains.mean.argmin()) == (7, 9)


def test_the_tree_agrees_with_its_twin():
    running, arms = ConsistentSearch(8, 0), defaultdict(list)
    while running.iterations < 400:
        rewards = [rugged(subset) for subset in running.waiting]
        for mask, move, reward in zip(running.masks, running.moves, rewards, strict=True):
            node = frozenset(np.flatnonzero(mask - move).tolist())
            for feature in np.flatnonzero(move).tolist():
                arms[node, feature].append(reward)
                node ^= {feature}
            arms[node, -1].append(reward)
        running.tell(rewards)
    edges = running.tree.edges()
    assert len(edges) == len(arms)
    for subset, feature, trials, mean, _ in edges.itertuples(index=False):
        assert (trials, mean) == (len(arms[subset, feature]), pytest.approx(np.mean(arms[subset, feature]), abs=1e-5))


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("cut", [1, 13, 64, 901])
def test_two_searches_in_a_row_are_one_long_one(exact, cut):
    whole, first, calls = search(rugged, 30, 1000, exact=exact), search(rugged, 30, cut, exact=exact), count()
    stored = pickle.loads(pickle.dumps(first))
    second = search(lambda F: rugged(F) + 0 * next(calls), 30, 1000 - cut, exact=exact, resume=stored)
    assert (subsets(second), second.path) == (subsets(whole), whole.path)
    n_probes = len(_probes(subsets(first), tuple(sorted(first.path))))
    assert next(calls) == 1000 - cut + n_probes and n_probes <= 16
    assert len(stored.rewards) == cut


@pytest.mark.parametrize("heuristic", ["consistent", "discrete"])
def test_any_earlier_result_can_be_continued_and_no_iteration_repeats_it(heuristic):
    first = search(rugged, 7, 60, heuristic=heuristic, exact=False, random_state=1)
    scored = subsets(search(rugged, 7, 999, resume=first))
    everything = {subset for size in range(1, 8) for subset in combinations(range(7), size)}
    assert sorted(scored[60:]) == sorted(everything - {tuple(sorted(subset)) for subset in subsets(first)})


def test_an_interrupted_search_can_be_continued():
    calls = count()

    def interrupted(subset):
        if next(calls) == 45:
            raise KeyboardInterrupt
        return rugged(subset)

    with pytest.raises(KeyboardInterrupt) as caught:
        search(interrupted, 30, 100)
    assert subsets(search(rugged, 30, 55, resume=caught.value.result)) == subsets(search(rugged, 30, 100))


@pytest.mark.parametrize("heuristic", ["consistent", "discrete"])
def test_no_call_starts_after_max_time(heuristic, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def slow(subset):
        clock[0] += 1
        return rugged(subset)

    assert len(search(slow, 30, 1000, heuristic=heuristic, exact=False, max_time=10.5).rewards) == 11


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_workers_change_nothing(backend):
    from distributed import Client

    def reward(subset):  # a local function travels to the workers whole
        return np.sin(1.7 * (subset**2).sum()) ** 2

    cluster = Client(processes=False, threads_per_worker=2, n_workers=1, dashboard_address=None)
    with cluster, joblib.parallel_config(backend=backend):
        spread = search(reward, 30, 100, n_jobs=None if backend == "dask" else 2)
        with pytest.raises(RewardError, match="must be a number") as caught:
            search(lambda F: 2.0 if len(F) == 1 else 0.5, 30, 100, n_jobs=2)
    assert subsets(spread) == subsets(search(reward, 30, 100))
    assert len(caught.value.subset) == 1


@pytest.mark.parametrize(
    "bad",
    [
        {"bandit": max},
        {"rollout": max},
        {"q": 0.5},
        {"batch": 0},
        {"max_time": -1},
        {"resume": [1, 2]},
        {"exact": True, "heuristic": "discrete"},
        {"n_jobs": 2, "heuristic": "discrete", "exact": False},
    ],
)
def test_an_argument_that_cannot_be_honoured_is_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        search(rugged, 5, 10, **bad)


def larger_is_better(subset):
    """The moves go to large subsets, so only the sweep scores the small ones."""
    return 0.1 + 0.8 * len(subset) / 14


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(
    "earlier", [{"heuristic": "random", "random_size": 7}, {"heuristic": "discrete"}, {"heuristic": "consistent"}]
)
def test_a_search_resumed_from_another_still_sweeps_every_small_subset_in_time(earlier, exact):
    bound = ConsistentSearch.forced * (14 + 91)
    first = search_subsets(larger_is_better, 14, iterations=bound // 2, random_state=5, **earlier)
    scored = set(subsets(search(larger_is_better, 14, bound // 2 + 40, exact=exact, resume=first)))
    assert {tuple(sorted(subset)) for subset in scored} >= set(combinations(range(14), 2))


@pytest.mark.parametrize("exact", [True, False])
def test_many_short_resumes_under_new_seeds_neither_stall_the_sweep_nor_give_it_every_turn(exact):
    result = None
    for seed in range(18):
        result = search(larger_is_better, 14, 200, exact=exact, resume=result, random_state=seed)
    scored = [tuple(sorted(subset)) for subset in subsets(result)]
    assert set(scored) >= set(combinations(range(14), 2))
    assert sum(len(subset) <= 2 for subset in scored[-200:]) < 20


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("d", "before", "pause"), [(14, 200, 100), (14, 203, 2), (14, 1501, 37), (5, 13, 1)])
def test_a_pause_changes_nothing_after_a_start_by_another_heuristic(d, before, pause, exact):
    first = search_subsets(larger_is_better, d, iterations=before, random_state=5)
    whole = search(larger_is_better, d, 200, exact=exact, resume=first)
    paused = search(larger_is_better, d, pause, exact=exact, resume=first)
    assert subsets(search(larger_is_better, d, 200 - pause, exact=exact, resume=paused)) == subsets(whole)
    old, new = subsets(first), subsets(whole)[before:]
    assert not exact or len(set(new) - set(old)) == len(new)


def test_round_robin_scores_every_subset_in_turn_whatever_the_rewards():
    def order(reward):
        control = Variant(ROUND_ROBIN, 5, 0, exact=False).follow(lambda masks: list(map(reward, masks)), 62)
        return [tuple(control.tree.subset(i).tolist()) for i in range(62)]

    visited = order(lambda mask: mask.mean())
    assert visited == order(lambda mask: 1 - mask.mean())
    assert len(set(visited)) == 31 and visited[:31] == visited[31:]
