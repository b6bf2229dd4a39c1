"""Results are simulated at a statement's very threshold, where any verdict but "inconclusive" is wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, REPEATS, share_interval
from thesis.studies.effort.speedup import speedup
from thesis.studies.phases.claims import mean_error
from thesis.studies.verdicts import INCONCLUSIVE, decide

DRAWS = 400
MOST_WRONG = stats.binom.isf(0.01, DRAWS, 0.05) / DRAWS  # a true rate of 5% exceeds this once in a hundred


def wrong(simulate, threshold):
    rng = np.random.default_rng(0)
    return np.mean([decide(simulate(rng), below=threshold) != INCONCLUSIVE for _ in range(DRAWS)])


def folds(rng, columns=1):
    """Ten repeats, whose five folds have something in common."""
    return pd.DataFrame(rng.normal(size=(50, columns)) + rng.normal(size=(10, columns)).repeat(5, axis=0))


@pytest.mark.slow
def test_whole_repeats_hold_their_level_where_single_folds_do_not():
    assert wrong(lambda rng: REPEATS.interval(folds(rng)), 0) <= MOST_WRONG
    assert wrong(lambda rng: INDEPENDENT.interval(folds(rng)), 0) > 3 * MOST_WRONG


@pytest.mark.parametrize("count", [5, 20])
def test_independent_runs(count):
    assert wrong(lambda rng: INDEPENDENT.interval(pd.Series(rng.normal(size=count))), 0) <= MOST_WRONG


@pytest.mark.slow
@pytest.mark.parametrize("growth", [2, 4])
def test_a_second_look_keeps_each_wrong_verdict_under_5_percent(growth):
    def verdict(values):
        first = decide(INDEPENDENT.interval(values[:10]), below=0)
        return decide(INDEPENDENT.interval(values), below=0) if first == INCONCLUSIVE else first

    draws = pd.DataFrame(np.random.default_rng(0).normal(size=(10 * growth, DRAWS)))
    assert 0 < draws.apply(verdict).value_counts(normalize=True).drop(INCONCLUSIVE).max() <= MOST_WRONG


def two_equal_learners(rng):
    """The gap in error over 10 times 5 folds of 200 new rows, between thresholds on two equally useful columns."""
    y = np.arange(200) % 2 == 1
    X, gaps = rng.normal(size=(200, 2)) + y[:, None], []
    for test in (fold for _ in range(10) for fold in rng.permutation(200).reshape(5, -1)):
        errors = ((X[test] > np.delete(X, test, axis=0).mean(axis=0)) != y[test, None]).mean(axis=0)
        gaps.append(errors[0] - errors[1])
    return pd.Series(gaps)


@pytest.mark.slow
def test_only_the_corrected_interval_holds_for_new_data():
    assert wrong(lambda rng: CORRECTED.interval(two_equal_learners(rng)), 0) <= MOST_WRONG
    assert wrong(lambda rng: REPEATS.interval(two_equal_learners(rng)), 0) > 3 * MOST_WRONG


@pytest.mark.slow
@pytest.mark.parametrize(
    ("means", "rank"),
    [([0, -9], 1), ([0] * 9, 1), ([0] * 9, 3), ([0, 0, 0, -9, -9], 3), ([9, 9] + [0] * 7, 3)],
    ids=["one at it", "all at it", "third of equals", "three at it", "two far above"],
)
def test_the_worst_of_several_comparisons(means, rank):
    assert wrong(lambda rng: REPEATS.interval(folds(rng, len(means)) + means, rank), 0) <= MOST_WRONG


@pytest.mark.parametrize(("trials", "share"), [(20, 0.5), (30, 0.5), (40, 0.5), (600, 0.1)])
def test_a_share(trials, share):
    counts = np.arange(*stats.binom.interval(1 - 1e-6, trials, share) + np.array([0, 1]))
    decided = [decide(share_interval(count, trials), below=share) != INCONCLUSIVE for count in counts]
    assert stats.binom.pmf(counts, trials, share) @ decided < 0.055


def test_the_mean_error_of_unequal_cells():
    def simulate(rng):
        errors = np.linspace(0.35, 0.45, 15)[:, None] + rng.normal(0, 0.04, (15, 40))
        return mean_error(pd.DataFrame({"error": errors.mean(axis=1), "error_sd": errors.std(axis=1), "couples": 40}))

    assert wrong(simulate, 0.4) <= MOST_WRONG


@pytest.mark.slow
@pytest.mark.parametrize(("design", "splits"), [(REPEATS, 50), (INDEPENDENT, 10)], ids=["repeats", "draws"])
def test_a_speed_up(design, splits):
    snapshots = [1, 10, 100, 300, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000]
    index = pd.MultiIndex.from_product([range(splits), ["FUSE", "RAND^R"], snapshots])
    rows = index.to_frame(index=False, name=["split", "method", "iterations"])

    def simulate(rng):
        """Each search falls from a coin's error to 10% at a time of its own, which for FUSE is ten times sooner."""
        middle = np.where(rows.method == "FUSE", 500, 5000) * rng.lognormal(0, 0.5, 2 * splits).repeat(len(snapshots))
        error = 0.1 + 0.4 / (1 + (rows.iterations / middle) ** 2) + rng.normal(0, 0.005, len(rows))
        return speedup(rows.assign(error=error), "FUSE", design)

    assert wrong(simulate, 10) <= MOST_WRONG
