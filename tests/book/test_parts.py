"""FUSE with one part replaced, its rivals, and their comparison across tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from thesis.data import DataUnavailableError, public
from thesis.evaluation.judge import Judge
from thesis.evaluation.rankers import new_search
from thesis.fuse import expected_reward, make_parameters, training_set
from thesis.studies.parts import collection, findings, rankings, tuning, units
from thesis.studies.parts.copies import clusters
from thesis.studies.parts.methods import SEARCHES, sampled
from thesis.studies.parts.motifs import motifs
from thesis.studies.parts.samplers import Budget, cross_entropy
from thesis.studies.parts.units import study_of
from thesis.studies.parts.variants import LinearReward, WithoutRave, WithoutTree, linear_auc, margins
from thesis.studies.protocol import DATA

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 30))
LINEAR, PAIR = X[:, 4] + X[:, 9] > 0, X[:, 4] * X[:, 9] > 0


@pytest.mark.parametrize("name", SEARCHES)
def test_every_search_finds_a_plain_effect(name):
    for label, ranking in SEARCHES[name](X, LINEAR, {"method": name, "iterations": 10_000}, 0).items():
        assert set(ranking[:2]) == {4, 9}, label


def test_without_a_tree_no_arm_is_opened():
    search = WithoutTree(training_set(X, PAIR), make_parameters(), 0).run(3000)
    assert search.iterations == 3000
    assert search.tree.edges().empty
    assert search.g_rave.trials.max() < 1.3 * search.g_rave.trials.min()


def test_without_rave_the_tree_widens_as_slowly_but_blindly():
    wide = np.random.default_rng(1).normal(size=(100, 400))
    y = wide[:, 0] > 0
    searches = [WithoutRave(training_set(wide, y), make_parameters(), seed).run(900) for seed in range(8)]
    guided = [new_search(wide, y, seed).run(900) for seed in range(8)]
    roots = [search.tree.edges().loc[lambda arms: arms.subset == frozenset()].feature for search in searches + guided]
    assert {len(root) for root in roots} == {30}
    opened = [0 in root.tolist() for root in roots]
    assert sum(opened[:8]) <= 2 < 6 <= sum(opened[8:])


def test_a_margin_leaves_its_own_row_out():
    Z, label = (X - X.mean(axis=0)) / X.std(axis=0), LINEAR.astype(int)
    for row in (0, 1, 17):
        negative, positive = (Z[(label == c) & (np.arange(200) != row)].mean(axis=0) for c in (0, 1))
        expected = (Z[row] - negative) ** 2 - (Z[row] - positive) ** 2
        assert margins(X, label)[:, row] / 1024 == pytest.approx(expected, abs=1e-3)


def test_the_linear_reward_is_the_auc_of_the_summed_margins():
    linear, subset = LinearReward(X, LINEAR, make_parameters(), 0).linear, np.array([4, 1, 2])
    linear.rows[:] = np.arange(len(linear.rows))
    expected = roc_auc_score(LINEAR[linear.rows], linear.margin[subset][:, linear.rows].sum(axis=0))
    assert linear_auc(linear, subset) == pytest.approx(expected)


def test_the_linear_reward_is_blind_to_a_pair_that_the_thesiss_finds():
    assert set(new_search(X, PAIR, 0).run(10_000).ranking[:2]) == {4, 9}
    assert set(LinearReward(X, PAIR, make_parameters(), 0).run(10_000).ranking[:2]) != {4, 9}


def test_a_sampler_gets_the_thesiss_reward_and_a_repeated_column_counts_once():
    data = training_set(X[:160], np.argsort(np.argsort(X[:160, 4] * X[:160, 9])) < 80, m=160)  # each row is drawn once
    rewards = Budget(data, 2, 0)([[4, 9, 1], [1, 4, 4]])
    assert rewards.tolist() == [expected_reward(data, [4, 9, 1]), expected_reward(data, [1, 4])]


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (lambda score, columns, budget, rng: score(np.zeros((budget + 1, 1), int)), "budget"),
        (lambda score, columns, budget, rng: score([[columns]]), "indices from 0"),
        (lambda score, columns, budget, rng: score([1, 2]), "each row"),
        (lambda score, columns, budget, rng: score([[1, 2], [3]]), "repeating a column"),
        (lambda score, columns, budget, rng: score(rng.integers(2, size=(5, columns))), "mask"),
        (lambda score, columns, budget, rng: np.zeros(columns, int), "best first"),
        (lambda score, columns, budget, rng: rng.random(columns), "best first"),
    ],
)
def test_a_faulty_sampler_is_refused(sampler, message):
    with pytest.raises(ValueError, match=message):
        sampled(sampler, X, PAIR, {"method": "mine", "iterations": 10}, 0)


@pytest.mark.parametrize("name", ["CFS", "ranked by count", "no tree, copies last"])
def test_a_sampler_cannot_take_a_stored_name(name):
    with pytest.raises(ValueError, match="taken"):
        study_of("mine", {name: cross_entropy})


def test_cross_entropy_spends_its_whole_budget():
    score = Budget(training_set(X, PAIR), 5000, 0)
    cross_entropy(score, 30, 5000, np.random.default_rng(0))
    assert score.spent == 5000


def test_motifs_finds_the_best_subset_more_often_than_chance():
    wanted, calls = np.arange(16) % 3 == 0, []

    def reward(subset):
        calls.append(subset)
        return np.mean(np.isin(np.arange(16), subset) == wanted)

    answers = [motifs(reward, 16, 1000, np.random.default_rng(seed)).tolist() for seed in range(10)]
    hits = answers.count(np.flatnonzero(wanted).tolist())
    assert binomtest(hits, 10, 1000 / 2**16, alternative="greater").pvalue < 0.01
    assert len(calls) <= 10 * 1000


def test_copies_go_last_and_are_counted():
    table = np.c_[X[:, :3], -X[:, 0] + 0.1 * X[:, 5], np.zeros(200)]
    assert rankings.copies_last(np.array([3, 1, 0, 4, 2]), table, 5).tolist() == [3, 1, 4, 2, 0]
    assert rankings.count_copies(table) == 1


def test_a_draw_has_the_same_labels_with_and_without_copies():
    (_, y, cause), (X3, y3, cause3) = (clusters(copies, np.random.default_rng(0)) for copies in (0, 3))
    assert np.array_equal(y, y3)
    assert (np.sum(cause >= 0), np.sum(cause3 >= 0)) == (5, 20)
    assert rankings.count_copies(X3) == 15


def test_a_gap_is_paired_across_tables_and_skips_those_that_are_too_narrow():
    errors = {("a", "x"): [0.1, 0.3], ("a", "D-FUSE^R"): [0.2, 0.4], ("b", "x"): [0.6], ("b", "D-FUSE^R"): [0.7]}
    rows = pd.DataFrame([{"table": t, "ranking": r, "errors": own} for (t, r), own in errors.items()])
    assert findings.gap(findings.by_table(rows), "x") == pytest.approx((-0.1, -0.1, -0.1))
    assert findings.by_table(rows, 2).index.tolist() == ["a"]


@pytest.mark.slow
def test_the_collection_has_every_public_table_of_two_classes():
    left_out = public.FILES.keys() - {*collection.TABLES, *public.REGRESSION}
    try:
        assert all(public.table(name).y.max() > 1 for name in left_out)
    except DataUnavailableError:
        pytest.skip("needs THESIS_DATA")


def test_a_finding_comes_again_only_if_the_second_group_shows_it_alone():
    def group(prefix, gaps):
        rows = [
            {"table": f"{prefix}{table}", "ranking": name, "errors": [0.5 + gap] * 3}
            for name, own in (gaps | {"D-FUSE^R": [0, 0, 0]}).items()
            for table, gap in enumerate(own)
        ]
        return pd.DataFrame(rows)

    lower, higher, unclear = [-0.10, -0.11, -0.12], [0.10, 0.11, 0.12], [-0.01, -0.05, -0.09]
    first = group("a", {"no tree": lower, "ranked by count": lower, "cross-entropy": lower, "C-FUSE^R": higher})
    second = group("b", {"no tree": lower, "ranked by count": unclear, "cross-entropy": higher, "C-FUSE^R": higher})
    assert findings.retested(first, second)["comes again"].tolist() == ["yes", "no", "no", "yes"]
    one_table = second[second.table == second.table.iloc[0]]
    assert set(findings.retested(first, one_table)["comes again"]) == {"too few tables"}


def test_the_second_group_has_every_other_table_but_the_one_with_groups():
    assert sorted([*collection.TABLES, *collection.SECOND_GROUP, "labour"]) == sorted({*public.FILES, *DATA})


def test_a_target_is_halved_at_its_median_or_by_whole_classes():
    assert collection.halved(np.array([9.0, 1.0, 2.5, 400.0])).tolist() == [True, False, False, True]
    classes = np.repeat([0, 1, 2, 3], [2, 10, 5, 4])
    assert set(classes[collection.halved(classes)]) == {1}
    classes = np.repeat([0, 1, 2, 3], 3)
    assert set(classes[collection.halved(classes)]) == {0, 2}


@pytest.mark.parametrize("good", tuning.Q)
def test_tuning_takes_the_q_whose_ranking_predicts(good, monkeypatch):
    useful_first = np.r_[4, 9, np.setdiff1d(np.arange(30), [4, 9])]
    monkeypatch.setattr(tuning, "fuse", lambda *_, q: useful_first if q == good else useful_first[::-1])
    assert tuning.best_q(X[:100], np.where(LINEAR[:100], 1, -1), 1, 0) == good


def test_tuning_sees_no_test_row(monkeypatch):
    train, test, seen = np.arange(60), np.arange(60, 200), []

    class Watched(Judge):
        def __init__(self, X, *others):
            seen.append(X)
            super().__init__(X, *others)

    monkeypatch.setattr(tuning, "judges", lambda unit: [(0, Judge(X, np.where(LINEAR, 1, -1), train, test))])
    monkeypatch.setattr(tuning, "fuse", lambda X, *_, q: seen.append(X) or np.arange(30))
    monkeypatch.setattr(tuning, "Judge", Watched)
    (row,) = tuning.TUNED_Q.compute({"iterations": 1}, 0)
    assert len(row["errors"]) == sum(size < 30 for size in units.SIZES)
    assert len(seen) == 5 * (1 + 3) + 1  # a judge and three searches for each inner fold, and the last search
    assert all(np.isin(table[:, 0], X[train, 0]).all() for table in seen)
