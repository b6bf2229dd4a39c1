from fractions import Fraction

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thesis.compute import neighbours, votes
from thesis.compute import random as rng
from thesis.fuse import draw_rewards, reward
from thesis.fuse.reward import training_set


def coded(problem):
    return problem.points.columns[:-1, : len(problem.label)].T


def score(problem, subset, queries):
    scorer = reward.new_reward(problem._replace(m=len(queries)))
    scorer.queries[: len(queries)] = queries
    return reward.auc(scorer, np.array(subset, np.int64))


def drawn(problem, m=48, seed=0):
    queries = np.zeros(m, np.int64)
    rng.draw_stratified(rng.partition(problem.label), rng.new_state(seed), queries)
    return queries


@given(
    n=st.sampled_from([2, 3, 6, 17, 40, 50, 130, 333]),
    d=st.integers(1, 7) | st.sampled_from([47, 120]),
    levels=st.sampled_from([1, 2, 3, 1000]),
    positives=st.sampled_from([0, 0.1, 0.5]),
    k=st.sampled_from([1, 5, 20]),
    m=st.sampled_from([2, 7, 48, 50]),
    seed=st.integers(0, 99),
)
def test_auc_agrees_with_its_twin_on_ties_duplicates_constants_and_tiny_classes(n, d, levels, positives, k, m, seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, levels, (n, d + 2))
    X[-1], X[:, 0] = X[0], 7
    y = np.arange(n) <= positives * (n - 1)
    problem = training_set(X, y)
    problem = problem._replace(points=problem.points._replace(k=k))
    subset, queries = random.permutation(d + 2)[:d], drawn(problem, m, seed)
    assert score(problem, subset, queries) == pytest.approx(naive.auc(coded(problem)[:, subset], y, queries, k))


@given(n=st.sampled_from([9, 64, 700]), groups=st.integers(1, 30), wide=st.booleans(), seed=st.integers(0, 99))
def test_neighbours_come_from_other_groups_and_span_a_features_columns(n, groups, wide, seed):
    random, width = np.random.default_rng(seed), 61 if wide else 6
    codes, group = random.integers(-3, 4, (width, n)) * (900 if wide else 2000), random.integers(0, groups, n)
    problem = neighbours.make_points(codes, np.array([0, 1, 4, width]), 5, group)
    work, queries = neighbours.make_workspace(problem), random.integers(0, n, 16)
    pairs = neighbours.pack(problem, work, np.array([2, 1]))
    tabulated = neighbours.tabulate(problem, work, pairs, 48)
    assert tabulated == (wide and n < 700)
    counts = np.zeros((n, 4, 16), int)
    for row, label in enumerate(np.eye(n, dtype=np.int64)):  # as the only positive one, a row shows where it is counted
        neighbours.find(problem, work, pairs, tabulated, label, queries, 0)
        counts[row] = work.counts
    for lane, query in enumerate(queries):
        nearer, tied = counts[0, ::2, lane].tolist()
        found = dict.fromkeys(np.flatnonzero(counts[:, 1, lane]).tolist(), 1)
        found |= {row: Fraction(5 - nearer, tied) for row in np.flatnonzero(counts[:, 3, lane]).tolist()}
        assert found == naive.neighbours(codes[1:].T, query, 5, group)
        assert counts[:, 1::2, lane].sum(axis=0).tolist() == [nearer, tied]


def one_pass(problem, subset, queries):
    """Whether the tournament vouches for its counts, and the counts."""
    scorer = reward.new_reward(problem)
    pairs = neighbours.pack(problem.points, scorer.work, np.array(subset))
    usable = votes.mark_labels(problem.points, scorer.work, scorer.tally, problem.label)
    return usable and votes.count_positives(scorer.work, scorer.tally, pairs, queries, 0), scorer.tally.positives


@given(
    d=st.integers(1, 6),
    levels=st.sampled_from([3, 30, 10**6]),
    k=st.sampled_from([1, 2, 5]),
    near=st.sampled_from([0, 1, 2, 3, 8]),
    gap=st.sampled_from([1, 4, 16]),
    seed=st.integers(0, 99),
)
def test_counts_from_one_pass_agree_with_the_twin_where_neighbours_tie_or_meet_early(d, levels, k, near, gap, seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, levels, (1501, d)).astype(float), random.random(1501) < 0.5
    X[gap : gap * (near + 1) : gap] = X[0] + random.normal(0, levels / 1000, (near, d))  # in its tile, block or none
    problem, queries = training_set(X, y, k), np.r_[0, 1500, random.permutation(1501)[:14]]
    y[queries[:2]] = True, False
    problem = problem._replace(label=y.astype(np.int64))
    exact, counts = one_pass(problem, range(d), queries)
    twin = [sum(share * y[row] for row, share in naive.neighbours(coded(problem), q, k).items()) for q in queries]
    assert not exact or counts.tolist() == twin
    assert score(problem, range(d), queries) == pytest.approx(naive.auc(coded(problem), y, queries, k))


def test_one_pass_serves_ordinary_data_and_leaves_ties_and_groups_to_the_full_search():
    X, y = np.random.default_rng(0).standard_normal((2000, 6)), np.arange(2000) % 2
    batches = np.arange(800).reshape(-1, 16)
    served = [
        np.mean([one_pass(problem, range(6), queries)[0] for queries in batches])
        for problem in (training_set(X, y), training_set(X > 0, y), training_set(X, y, groups=np.arange(2000) // 2))
    ]
    assert served[0] > 0.9
    assert served[1:] == [0, 0]


def test_rounding_keeps_standardised_distances_and_outliers_do_not_overflow():
    X = np.random.default_rng(0).standard_normal((64, 3000))
    X[0], X[1] = 1e6, -1e6
    y = np.arange(64) % 2
    problem = training_set(X, y)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    assert np.corrcoef(coded(problem).ravel(), Z.ravel())[0, 1] > 0.9999
    queries = np.arange(64)
    assert score(problem, range(3000), queries) == pytest.approx(naive.auc(coded(problem), y, queries, 5))


def test_row_order_settles_no_tie():
    random = np.random.default_rng(1)
    X, y, order = random.integers(0, 3, (96, 2)), np.arange(96) >= 48, random.permutation(96)
    by_class, shuffled = training_set(X, y), training_set(X[order], y[order])
    assert score(by_class, [0, 1], np.arange(96)) == score(shuffled, [0, 1], np.arange(96)) < 0.7


def test_draw_is_stratified_fresh_and_repeats_only_in_a_small_class():
    y = np.arange(100) < 10
    problem = training_set(np.arange(100)[:, None], y)
    queries = drawn(problem)
    assert y[queries].sum() == 24
    assert len(set(queries[~y[queries]])) == 24
    assert set(queries[y[queries]]) == set(range(10))
    assert {row for seed in range(60) for row in drawn(problem, seed=seed)} == set(range(100))


def test_a_run_of_rewards_agrees_with_the_twin_on_the_same_draws():
    X, y = np.random.default_rng(0).choice([-1.0, 1.0], (40, 3)), np.arange(40) % 2
    X[20:] = -X[:20]  # so that standardising changes nothing
    classes, state, queries, wanted = rng.partition(y), rng.new_state(7), np.zeros(12, np.int64), []
    for _ in range(6):
        rng.draw_stratified(classes, state, queries)
        wanted.append(float(naive.auc(X[:, [2, 0]], y, queries, 5)))
    assert len(set(wanted)) > 1
    assert draw_rewards(training_set(X, y, m=12), [2, 0], 6, seed=7) == pytest.approx(wanted)


def test_generator_agrees_with_its_twin():
    state = rng.new_state(3)
    twin = int(state[0])
    for _ in range(20):
        twin, value = naive.splitmix(twin)
        assert rng.uniform(state) == value


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        (np.ones((4, 2)), [1, 1, 1, 1], "1 class"),
        (np.ones((0, 2)), [], "no rows"),
        ([[0, np.inf], [1, 1]], [0, 1], "Column 1 .* infinity"),
        (np.ones((4, 2)), [0, 1], "lengths must match"),
    ],
)
def test_bad_input_names_its_cause(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        training_set(X, y)
