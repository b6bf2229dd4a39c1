import pickle
from itertools import count

import numpy as np
import pytest

from thesis import search_subsets
from thesis.fuse import RewardError, draw_rewards, make_reward, training_set
from thesis.studies.game.lattice import toy_data

WEIGHTS = np.random.default_rng(0).random(12)


def reward(subset):
    return WEIGHTS[subset].mean() * 0.95 ** abs(len(subset) - 3)


@pytest.mark.parametrize(("heuristic", "c_e"), [("discrete", 1), ("continuous", 0.01)])
def test_the_published_rule_as_a_hook_gives_the_published_search(heuristic, c_e):
    def tuned(mean, variance, trials, visits):
        ratio = c_e * np.log(visits) / trials
        return mean + np.sqrt(ratio * np.minimum(0.25, variance + np.sqrt(ratio)))

    options = {"iterations": 500, "heuristic": heuristic, "random_state": 0}
    hooked, published = search_subsets(reward, 12, bandit=tuned, **options), search_subsets(reward, 12, **options)
    assert np.array_equal(hooked.rewards, published.rewards)


def test_the_arm_with_the_largest_score_is_played():
    def root_trials(bandit):
        edges = search_subsets(reward, 12, iterations=1000, bandit=bandit, random_state=0).tree.edges()
        return edges[edges.subset == frozenset()].trials

    assert root_trials(lambda mean, variance, trials, visits: trials).max() == 1000 - 11
    assert np.ptp(root_trials(lambda mean, variance, trials, visits: -trials)) <= 1


@pytest.mark.parametrize("heuristic", ["discrete", "random"])
def test_the_rollouts_subset_is_scored_and_it_sees_g_rave(heuristic):
    seen = []

    def rollout(subset, scores, rng):
        seen.append(scores)
        return {*subset[1:], 11, rng.integers(12)}

    options = {"iterations": 40, "heuristic": heuristic, "rollout": rollout, "random_state": 0}
    result = search_subsets(reward, 12, **options)
    assert sum(11 in result.tree.subset(i) for i in range(40)) >= len(seen) > 20
    assert result.rewards == pytest.approx([reward(result.tree.subset(i)) for i in range(40)])
    assert seen[1] == pytest.approx(np.full(12, result.rewards[0]))
    assert np.ptp(seen[-1]) > 0
    assert np.array_equal(result.rewards, search_subsets(reward, 12, **options).rewards)


@pytest.mark.parametrize(
    "hook",
    [
        *({"rollout": lambda *_, bad=bad: bad} for bad in ([], [12], [-1], [0.5], None, np.ones(12, bool))),
        *({"bandit": lambda mean, *_, bad=bad: bad(mean)} for bad in (np.argmax, lambda mean: mean * np.nan)),
    ],
)
def test_a_hook_that_returns_nonsense_is_named(hook):
    with pytest.raises(ValueError, match=f"^{next(iter(hook))} must return"):
        search_subsets(reward, 12, **hook)


@pytest.mark.parametrize("heuristic", ["discrete", "continuous", "random", "consistent"])
def test_a_reward_that_fails_at_any_call_leaves_the_search_so_far(heuristic):
    for last in range(60):
        calls = count()

        def failing(subset, calls=calls, last=last):
            return 1 / len(subset) if next(calls) < last else [][0]

        with pytest.raises(RewardError, match="IndexError") as caught:
            search_subsets(failing, 30, iterations=100, heuristic=heuristic, random_state=0)
        assert len(caught.value.result.rewards) == last


def test_the_thesiss_reward_draws_as_a_search_does_and_a_copy_draws_anew():
    X, y = toy_data(150, 0)
    function = make_reward(X, y, seed=3)
    assert [function(np.array([0, 2])) for _ in range(20)] == draw_rewards(training_set(X, y), [0, 2], 20, 3).tolist()
    first, second = (pickle.loads(pickle.dumps(function)) for _ in range(2))
    assert [first([0, 2]) for _ in range(5)] != [second([0, 2]) for _ in range(5)]
    with pytest.raises(ValueError, match="indices from 0 to 3"):
        function([4])
