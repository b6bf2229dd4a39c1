"""A search checks that a resumed reward is the same, that workers do not repeat noise, and that it has an answer."""

import joblib
import numpy as np
import pytest

from thesis import search_subsets
from thesis.fuse import RewardError, make_reward

WEIGHTS = np.r_[np.ones(5), np.full(25, -0.3)]
NOISES = {
    "none": lambda value, rng: value,
    "small": lambda value, rng: value + rng.uniform(-0.02, 0.02),
    "coin": lambda value, rng: float(rng.random() < value),
}


def linear(subset):
    return 0.1 + 0.8 * (WEIGHTS[subset].sum() + 7.5) / 12.5


def noisy(reward, noise, seed=0):
    rng, add = np.random.default_rng(seed), NOISES[noise]
    return lambda subset: add(reward(subset), rng)


def search(reward, iterations=200, **options):
    options = {"heuristic": "consistent", "random_state": 0, **options}
    return search_subsets(reward, 30, iterations=iterations, **options)


@pytest.mark.parametrize("heuristic", ["consistent", "discrete"])
@pytest.mark.parametrize("noise", ["none", "small"])
@pytest.mark.parametrize("edited", [lambda F: linear(29 - F), lambda F: 0.9 * linear(F)])
def test_another_reward_is_refused(edited, noise, heuristic):
    first = search(noisy(linear, noise), heuristic=heuristic)
    with pytest.raises(ValueError, match="same reward"):
        search(noisy(edited, noise, 1), resume=first)


def test_an_edit_to_few_subsets_is_noticed():
    first = search(linear, exact=True)
    for edited in (lambda F: linear(F) * (set(F) != set(first.path)), lambda F: linear(F) * (len(F) < 20)):
        with pytest.raises(ValueError, match="same reward"):
            search(edited, exact=True, resume=first)


@pytest.mark.parametrize("noise", ["small", "coin"])
@pytest.mark.parametrize("before", [3, 200])
def test_the_same_noisy_reward_is_resumed(noise, before):
    for seed in range(15):
        reward = noisy(linear, noise, seed)
        first = search(reward, before, random_state=seed)
        assert search(reward, 1, resume=first).rewards[:-1].tolist() == first.rewards.tolist()


def test_an_error_in_the_check_keeps_the_earlier_result():
    first = search(linear)
    with pytest.raises(RewardError) as caught:
        search(lambda F: 2.0, resume=first)
    assert caught.value.result is first


@pytest.mark.slow
def test_workers_repeat_no_draws():
    for noise in ("small", "coin"):
        with pytest.raises(ValueError, match="draws the same numbers"):
            search(noisy(linear, noise), n_jobs=2)
    with joblib.parallel_config(backend="threading"):
        assert len(set(search(noisy(linear, "small"), n_jobs=2).rewards)) == 200
    assert len(set(search(lambda F: np.random.default_rng().random(), n_jobs=2).rewards)) == 200
    X = np.random.default_rng(0).normal(size=(100, 30))
    assert search(make_reward(X, X[:, 0] > 0), 16, n_jobs=2).path


@pytest.mark.parametrize("heuristic", ["consistent", "discrete", "continuous"])
def test_there_is_no_answer_if_every_subset_is_forbidden(heuristic):
    assert search(lambda F: 0, heuristic=heuristic).path == []
    assert search(lambda F: 1e-9, heuristic=heuristic).path
