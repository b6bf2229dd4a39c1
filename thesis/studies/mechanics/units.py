"""Slides 35 and 39, on Madelon and on fresh draws of its recipe."""

import time
from functools import partial
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import Bunch

from thesis.compute.scaling import standardise
from thesis.data import make_madelon
from thesis.evaluation.judge import Judge
from thesis.fuse.reward import K, training_set
from thesis.fuse.scoring import draw_rewards, expected_reward
from thesis.fuse.steps import finish_at_random
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.mechanics.plain_uct import PlainUCT
from thesis.studies.protocol import BEST, CHALLENGE, DRAWS, RECIPE, SPLITS, data_of, judge_of, new_search, redrawn

UCT_RUNS = Knob("uct_runs", 5, 2)
UCT_ITERATIONS = Knob("uct_iterations", 200_000, 10_000, least=10)
TIMINGS = Knob("timings", 40, 2)
FEW_ARMS, MANY_ARMS = 20, 500
_FEW_RELEVANT = 5  # among the few arms: as many as Madelon has hidden factors
_RANDOM_SUBSETS = 2000  # their mean reward is then known to 0.002
_FIXED_SUBSETS, _LARGEST_SUBSET = 20, 20
SEARCH_ITERATIONS, SEARCH_TOP = 10_000, 10  # of the search whose own choice is scored
COST_GRID = {"m": (48, 96, 192), "n": (1 / 4, 1 / 2, 1), "d": (40, 80, 160)}  # n as a share of the table's rows
_OTHER_ROWS = 650, 2600, 10_400  # Madelon's, and a quarter and four times as many
_TIMED_REWARDS = 200  # in each cell, so that setting up is a small part of the time


def _runs(data: str, count: int) -> list[Row]:
    """Seeds on the challenge's split of Madelon, or draws of its recipe."""
    return [{"data": data, "run": run, "split": run if data == RECIPE else CHALLENGE} for run in range(count)]


def _uct_plan(data: str, scale: Scale) -> list[Row]:
    common = {"iterations": UCT_ITERATIONS(scale), "q": BEST["D-FUSE"]["madelon"]["q"]}
    return [{**run, **common, "arms": arms} for run in _runs(data, UCT_RUNS(scale)) for arms in (FEW_ARMS, MANY_ARMS)]


def _random_reward(search: PlainUCT, seed: int) -> float:
    """The mean reward of pure exploration: the random phase alone, from the empty subset."""
    state, rewards = search.state, []
    for draw in range(_RANDOM_SUBSETS):
        size = finish_at_random(state.episode, search.parameters, 0, state.rng)
        rewards.append(draw_rewards(search.data, state.episode.subset[:size], 1, seed + draw))
        state.episode.member[:] = False
    return float(np.mean(rewards))


def _uct(unit: Row, seed: int) -> list[Row]:
    judge, rng = judge_of(unit), np.random.default_rng(seed)
    relevant = rng.permutation(data_of(unit).relevant)
    probes = rng.permutation(np.setdiff1d(np.arange(judge.X.shape[1]), relevant))
    relevant = relevant[:_FEW_RELEVANT] if unit["arms"] == FEW_ARMS else relevant
    data = training_set(judge.X[np.ix_(judge.train, np.r_[relevant, probes][: unit["arms"]])], judge.y[judge.train])
    search = PlainUCT(data, unit["q"], seed).run(unit["iterations"])
    rewards = {
        "last": search.tree.reward[unit["iterations"] * 9 // 10 : unit["iterations"]].mean(),
        "random": _random_reward(search, seed),
        "relevant": expected_reward(data, range(len(relevant))),
    }
    return [{name: round(value, 6) for name, value in rewards.items()}]


def _bias_plan(names: tuple[str, ...], splits: Knob[int], scale: Scale) -> list[Row]:
    return [{"data": name, "split": split} for name in names for split in range(splits(scale))]


def _on_test_rows(judge: Judge, subset: np.ndarray) -> tuple[float, float]:
    """The reward's formula, with test rows as the queries; and the usual AUC, in which a tie counts for a half."""
    train, test = (judge.X[np.ix_(rows, subset)] for rows in (judge.train, judge.test))
    distances = cdist(standardise(test, train), standardise(train), "sqeuclidean").round(9)
    kth = np.partition(distances, K - 1)[:, [K - 1]]
    nearer, tied = distances < kth, distances == kth
    places = nearer + tied * ((K - nearer.sum(axis=1)) / tied.sum(axis=1))[:, None]
    votes, positive = places[:, judge.y[judge.train] > 0].sum(axis=1).round(9), judge.y[judge.test] > 0
    gaps = votes[positive] - votes[~positive, None]
    return float(np.mean(gaps > 0)), float(np.mean(gaps > 0) + np.mean(gaps == 0) / 2)


def _bias(unit: Row, seed: int) -> list[Row]:
    """Subsets that were fixed before any row was seen, and one that a search chose on the training rows."""
    judge, rng, relevant = judge_of(unit), np.random.default_rng(seed), data_of(unit).get("relevant")
    weights = np.ones(judge.X.shape[1])
    if relevant is not None:  # so that half of a subset is useful, on average
        weights[relevant] = len(weights) / len(relevant) - 1
    sizes = rng.integers(1, _LARGEST_SUBSET + 1, _FIXED_SUBSETS)
    search = new_search(judge, {"heuristic": "discrete"}, seed).run(SEARCH_ITERATIONS)
    subsets = {
        "fixed": [rng.choice(len(weights), size, replace=False, p=weights / weights.sum()) for size in sizes],
        "chosen": [search.ranking[:SEARCH_TOP]],
    }
    rows = []
    for kind, own in subsets.items():
        means = np.mean([(expected_reward(search.data, s), *_on_test_rows(judge, s)) for s in own], axis=0)
        rows.append({"subsets": kind, **dict(zip(("reward", "on_test", "usual_auc"), means.round(6), strict=True))})
    return rows


def _cost_plan(data: str, scale: Scale) -> list[Row]:
    return _runs(data, TIMINGS(scale))


def _other_rows_plan(scale: Scale) -> list[Row]:
    return [{"run": run, "rows": rows} for rows in _OTHER_ROWS for run in range(TIMINGS(scale))]


def _cost(unit: Row, seed: int) -> list[Row]:
    """The exponents of m, n and d in the time of a reward, by least squares on a logarithmic scale."""
    data = Bunch(**make_madelon(rows=unit["rows"], seed=seed)) if "rows" in unit else data_of(unit)
    rng, seconds = np.random.default_rng(seed), []
    cells = rng.permutation([(m, round(n * len(data.y)), d) for m, n, d in product(*COST_GRID.values())])
    for m, n, d in cells:
        rows, columns = (rng.permutation(size) for size in data.X.shape)
        problem = training_set(data.X[np.ix_(rows[:n], columns[:d])], data.y[rows[:n]], m=m)
        draw_rewards(problem, range(d), 1)  # compiling stays off the clock
        started = time.thread_time()
        draw_rewards(problem, range(d), _TIMED_REWARDS)
        seconds.append(time.thread_time() - started)
    exponents = np.linalg.lstsq(np.c_[np.log(cells), np.ones(len(cells))], np.log(seconds))[0]
    return [{f"of_{name}": round(exponents[i], 4) for i, name in enumerate(COST_GRID)} | {"machine": machine()}]


def _few_arms(unit: Row) -> bool:
    """Those searches are the quicker."""
    return bool(unit["arms"] == FEW_ARMS)


UCT = Study("plain-uct", 1, partial(_uct_plan, "madelon"), _uct, checks=1, mode="threads", checkable=_few_arms)
BIAS = Study("reward-bias", 1, partial(_bias_plan, ("madelon", "arcene"), SPLITS), _bias, checks=1, mode="threads")
REWARD_COST = Study("reward-cost", 2, partial(_cost_plan, "madelon"), _cost, checks=0, mode="alone")
COST_BY_ROWS = Study("reward-cost-rows", 1, _other_rows_plan, _cost, checks=0, mode="alone")
DRAWN_UCT = redrawn(UCT, partial(_uct_plan, RECIPE))
DRAWN_BIAS = redrawn(BIAS, partial(_bias_plan, (RECIPE,), DRAWS))
DRAWN_REWARD_COST = redrawn(REWARD_COST, partial(_cost_plan, RECIPE))
