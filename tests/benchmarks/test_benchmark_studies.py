from itertools import product

import numpy as np
import pandas as pd
import pytest

from thesis import FuseSelector
from thesis.benchmarks import comparison as benchmark
from thesis.benchmarks.comparison import generated_tables, methods, real, real_tables
from thesis.benchmarks.peers import selectors
from thesis.benchmarks.selector import subsets, tables
from thesis.data import public
from thesis.runner.profiles import Scale


def test_three_splits_test_every_row_once():
    y = np.arange(90) % 3
    splits = [real.split_rows(y, split, 0, 2000) for split in range(3)]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(90))
    assert all(sorted([*train, *test]) == list(range(90)) for train, test in splits)
    assert [len(part) for part in real.split_rows(y, 0, 0, 25)] == [25, 25]


def test_a_subjects_rows_stay_on_one_side():
    subject = np.arange(90) // 3
    train, test = real.split_rows(np.arange(90.0), 0, 0, 2000, subject)
    assert (len(test), set(subject[train]) & set(subject[test])) == (30, set())


def test_power_is_compared_on_shared_draws_and_the_rate_on_all():
    runs = [("FuseSelector", 0, 1, 1), ("FuseSelector", 1, 0, 0), ("IPSS", 0, 2, 0)]
    rows = pd.DataFrame(runs, columns=["method", "draw", "true", "false"]).assign(design="d", causes=2)
    assert generated_tables.discovery_table(rows).iloc[0].tolist() == ["d", "0.25 (2)", "0.00 (1)", "50%", "100%"]


def test_a_method_sees_the_training_rows_alone(monkeypatch):
    seen = []
    monkeypatch.setitem(methods.RANKERS, "spy", lambda X, y, sizes, seed: seen.append(X) or np.arange(max(sizes)))
    unit = {"data": "generated-x", "table": "titanic", "split": 1, "seed": 0, "most_rows": 99, "trees": 5}
    rows = real.REAL.compute({**unit, "method": "spy"}, 0)
    data = real.load("generated-x", "titanic")
    assert np.array_equal(seen[-1], data.X[real.split_rows(data.y, 1, 0, 99)[0]])
    assert (len(rows[0]["order"]), len(rows[0]["SVM"])) == (30, len(real.SIZES))
    assert [real.features_at(size, rows[0]["columns"]) for size in (10, 50)] == [10, 30]


@pytest.mark.parametrize("study", benchmark.STUDIES, ids=lambda study: study.name)
def test_a_new_selector_outdates_only_its_own_units(study, monkeypatch):
    before = study.plan(Scale())
    monkeypatch.setattr(methods, "VERSION", methods.VERSION + 1)
    changed = [study.key(old) != study.key(new) for old, new in zip(before, study.plan(Scale()), strict=True)]
    assert changed == [unit["method"] == "FUSE" for unit in before]


def test_fresh_tables_get_one_cross_validation_of_the_ranked_methods():
    def fresh(study, **knobs):
        units = study.plan(Scale(overrides=knobs))
        return [unit for unit in units if unit.get("table") in public.FRESH_GROUP]

    planned = [(unit["table"], unit["method"], unit["split"]) for unit in fresh(real.REAL)]
    assert planned == list(product(public.FRESH_GROUP, real.SIX, range(3)))
    assert len(fresh(subsets.SUBSETS)) == 4 * len(public.FRESH_GROUP)
    assert not fresh(benchmark.COST) and not fresh(subsets.SIZES)
    assert len(fresh(benchmark.COST, tables=["west"])) == 1


def test_the_selector_is_not_told_the_task():
    assert selectors.fuse_selector(0).get_params() == FuseSelector(random_state=0).get_params()


def test_unknown_tables_and_methods_are_named():
    with pytest.raises(ValueError, match="Unknown table 'iris'"):
        real.REAL.plan(Scale(overrides={"tables": ["iris"]}))
    with pytest.raises(ValueError, match="Unknown peer 'PCA'"):
        real.REAL.plan(Scale(overrides={"peers": ["PCA"]}))
    with pytest.raises(ValueError, match="at least one table"):
        real.REAL.plan(Scale(overrides={"tables": []}))


def result_rows(losses):
    return pd.DataFrame(
        {"table": table, "method": method, "split": 0, "SVM": curve, "extra trees": curve}
        for table, by_method in losses.items()
        for method, loss in by_method.items()
        for curve in [loss if np.isnan(loss) else [loss] * len(real.SIZES)]
    )


def test_ranks_share_ties_and_keep_the_test_group_apart():
    rows = result_rows(
        {
            "ORL": {"FuseSelector": 0.3, "Lasso": 0.1, "TuRF": 0.0},
            "churn": {"FuseSelector": 0.1, "Lasso": 0.2, "TuRF": 0.0},
            "505_tecator": {"FuseSelector": 0.2, "Lasso": 0.2, "TuRF": np.nan},
        }
    )
    assert real_tables.ranks(rows, 10)["FuseSelector"].to_dict() == {"ORL": 2, "churn": 1, "505_tecator": 1.5}
    table = real_tables.rank_table(rows).query("size == 10 and judge == 'both'").set_index("tables")
    assert table["FuseSelector"].str[:4].to_dict() == {"test (1)": "2.00", "development (2)": "1.25", "all (3)": "1.50"}
    paired = real_tables.paired_table(rows).iloc[-1]
    half_width = 4.303 * np.std([-20, 10, 0], ddof=1) / np.sqrt(3)
    assert paired["Lasso"] == f"-3.3 ± {half_width:.1f} (1:1)"
    assert paired["TuRF"].endswith("(0:2)")


def test_the_fresh_group_has_its_own_ranks_and_sentences():
    wins, loses = {"FuseSelector": 0.1, "Lasso": 0.2}, {"FuseSelector": 0.2, "Lasso": 0.1}
    rows = result_rows({"ORL": wins, "west": loses, "dexter": loses})
    table = real_tables.rank_table(rows).query("size == 10 and judge == 'both'").set_index("tables")
    assert table["FuseSelector"].str[:4].to_dict() == {"fresh (2)": "2.00", "test (1)": "1.00", "all (3)": "1.67"}
    first = real_tables.conclusion(rows)[0]
    assert first == "On the 2 fresh test tables, with up to 10 features, FuseSelector trails Lasso."


def test_the_subsets_cost_is_given_for_each_group_that_has_tables():
    rows = pd.DataFrame(
        {"table": table, "split": 0, "columns": columns, "count": count, "score": score}
        for table, kept_score in {"churn": 0.8, "west": 0.6}.items()
        for columns, count, score in [("all", 10, 0.9), ("selected", 2, kept_score)]
    )
    summary = tables.subsets_summary(tables.subset_losses(rows))
    expected = [["fresh (1)", "0.3000"], ["development (1)", "0.1000"], ["all (2)", "0.2000"]]
    assert summary[["tables", "mean loss"]].to_numpy().tolist() == expected


def test_a_peer_is_paired_only_on_the_splits_that_it_ran():
    first, second = (
        result_rows({"ORL": {"FuseSelector": 0.1, "TuRF": 0.2}}),
        result_rows({"ORL": {"FuseSelector": 0.9}}),
    )
    rows = pd.concat([first, second.assign(split=1)])
    assert real_tables.gaps_to_ours(rows, 10)["TuRF"].tolist() == [0.1]


def test_the_conclusion_says_if_a_peer_ran_on_fewer_tables():
    losses = {"FuseSelector": 0.1, "ANOVA": 0.2}
    by_table = {"ORL": losses | {"TuRF": 0.2}, "churn": losses | {"TuRF": 0.2}, "credit": losses}
    on_all = real_tables.conclusion(result_rows(by_table))[-1]
    assert on_all.startswith("On all 3 tables") and on_all.endswith("beats ANOVA, TuRF (run on 2).")


def test_the_conclusion_follows_the_paired_intervals():
    gaps = {"ORL": 0.10, "churn": 0.11, "credit": 0.12}
    by_table = {
        table: {"FuseSelector": 0.5, "ANOVA": 0.5 + gap, "Lasso": 0.5 - gap, "mRMR": 0.395 + gap}
        for table, gap in gaps.items()
    }
    on_test_tables, _, _, _, _, on_all = real_tables.conclusion(result_rows(by_table))
    assert on_all.endswith("FuseSelector beats ANOVA; it cannot be told from mRMR; it trails Lasso.")
    assert on_test_tables.startswith("On the 1 test tables") and "beats" not in on_test_tables


def test_cost_is_the_median_of_ratios_and_leaves_out_a_skipped_rival():
    races = [("ORL", 1.0, 4.0), ("churn", 3.0, 1.0), ("credit", 2.0, 4.0)]
    rows = [{"rival": "Random Forest", "table": name, "ours": ours, "seconds": rival} for name, ours, rival in races]
    rows.append({"rival": "BOOST", "snps": 100, "ours": 1.0, "skipped": "not installed"})
    table = real_tables.cost_table(pd.DataFrame(rows))
    assert table[["median ratio", "worst ratio"]].to_numpy().tolist() == [["0.50", "3.00 (churn)"]]


def test_stability_is_one_for_equal_subsets_and_zero_by_chance():
    rng = np.random.default_rng(0)
    assert real_tables.stability([[1, 2], [2, 1]], 10) == 1
    assert abs(real_tables.stability([rng.permutation(20)[:10] for _ in range(60)], 20)) < 0.03


def test_parity_reach_needs_four_seeds_of_five():
    found = {25: [True] * 5, 50: [True] * 4 + [False], 100: [True] * 3 + [False] * 2}
    rows = pd.DataFrame(
        {"order": 3, "method": "FuseSelector", "seeds": 5, "columns": width, "found": one}
        for width in found
        for one in found[width]
    )
    assert generated_tables.parity_reach(rows).tolist() == [50]
