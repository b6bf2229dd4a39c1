"""A choice from the sheets is the choice of a twin that scores every action afresh, bit for bit and tie for tie."""

import numpy as np
import pytest

from thesis.compute.random import below
from thesis.fuse import bandit, make_parameters, rave
from thesis.fuse.parameters import DISCRETE
from thesis.search import hooks

F = np.float32


class Twin:
    """It keeps a dense row of l-RAVE for each node, and nothing else."""

    def __init__(self, d):
        self.d, self.rows, self.calls = d, {}, 0

    def values(self, tree, g_rave, node, subset, c_prime):
        total, trials, last = self.rows.get(node) or (*np.zeros((2, self.d), F), None)
        entry = tree.first_pass[node] if last is None else tree.pass_next[last]
        while entry >= 0:
            scored = tree.subset(tree.pass_iteration[entry])
            total[scored] += F(tree.reward[tree.pass_iteration[entry]])
            trials[scored] += 1
            last, entry = entry, tree.pass_next[entry]
        self.rows[node] = total, trials, last
        g = np.where(g_rave.trials > 0, g_rave.mean[: self.d], F(rave.mean_reward(g_rave)))
        mixed = np.divide(total + F(c_prime) * g, trials + F(c_prime), out=g.copy(), where=trials > 0)
        return np.append(mixed, F(rave.stop_value(g_rave, len(subset))))

    def action(self, tree, g_rave, p, node, subset, rng):
        def best(scores):
            start = below(rng, len(scores))
            return (start + np.argmax(np.roll(scores, -start))) % len(scores)

        def bonus(trials, variance):
            ratio = F(p.c_e * np.log(max(visits, 1))) / trials
            return np.sqrt(ratio * np.minimum(variance + np.sqrt(ratio), F(0.25)))

        visits, values = tree.visits[node], self.values(tree, g_rave, node, subset, p.c_prime)
        arms = slice(tree.arm_start[node], tree.arm_start[node] + tree.arm_count[node])
        opened, mean, trials, offers = tree.action[arms], tree.mean[arms], tree.trials[arms], values.copy()
        offers[np.r_[opened, subset if len(subset) else self.d]] = -1
        discrete, any_left = p.heuristic == DISCRETE, offers.max() >= 0
        if any_left and (len(opened) == 0 or (discrete and len(opened) + 1 <= (visits + 1) ** p.b)):
            return best(offers)
        candidate = best(offers) if any_left and not discrete else None
        c = F(0 if discrete else p.c)
        scores = mean + c / (c + trials) * (values[opened] - mean) + bonus(trials, tree.variance[arms])
        arm = best(scores)
        wins = candidate is not None and offers[candidate] + bonus(F(p.untried), F(0.25)) > scores[arm]
        return candidate if wins else opened[arm]

    def choose_arm(self, tree, g_rave, sheets, parameters, node, subset, rng):
        copy = rng.copy()
        expected = self.action(tree, g_rave, parameters, node, subset, copy)
        arm = bandit.choose_arm(tree, g_rave, sheets, parameters, node, subset, rng)
        assert (tree.action[arm], rng[0]) == (expected, copy[0])
        self.calls += 1
        return arm


class Checked(hooks.FunctionSearch):
    def _choose_arm(self, state, node, size, twin):
        subset = state.episode.subset[:size]
        return twin.choose_arm(state.tree, state.g_rave, state.sheets, self.parameters, node, subset, state.rng)


def elsewhere(subset, scores, rng):
    """A rollout that drops the features of the path, so that an arm is played and its feature is not scored."""
    return rng.choice(len(scores), 3)


@pytest.mark.parametrize(
    ("d", "settings", "options"),
    [
        (600, {"heuristic": "continuous", "q": 0.6}, {}),
        (300, {"heuristic": "continuous", "q": 0.8, "c_e": 1e-4, "c_prime": 0, "c": 3}, {"cache": 20_000}),
        (200, {"heuristic": "continuous", "q": 0.7, "c_e": 1}, {"cache": 0}),
        (900, {"heuristic": "continuous"}, {"rollout": elsewhere}),
        (47, {"heuristic": "continuous", "q": 0.999, "c_e": 0}, {}),
        (3000, {"heuristic": "discrete", "q": 0.5, "b": 0.8}, {"cache": 200_000}),
    ],
)
@pytest.mark.parametrize("levels", [3, 1000])
def test_every_choice_is_that_of_the_twin(d, settings, options, levels):
    rng, twin = np.random.default_rng(d), Twin(d)
    worth = rng.random(d) ** 4

    def reward(subset):
        return np.floor(levels * (0.6 * worth[subset].mean() + 0.4 * rng.random())) / levels

    Checked(reward, d, make_parameters(**settings), 0, bandit=twin, **options).run(1500)
    assert twin.calls > 1500
