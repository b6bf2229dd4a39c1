"""What the reports say on their first screens is true: a real gain is found, and noise gives none."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit

from thesis import FuseSelector, LocalSelector
from thesis.cli import main
from thesis.tools.core import holdout
from thesis.tools.core.splits import stratified_group_folds
from thesis.tools.local.fixed import LocalWithFixedSet
from thesis.tools.report import answers, judge, paired, rivals
from thesis.tools.report.paired import PairedScores


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noise(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def report(command):
    """The three parts of the answer as text, and the rest of the page."""
    assert main(f"{command} --target y --quiet --report out.html".split()) == 0
    with open("out.html", encoding="utf-8") as file:
        answer, rest = file.read().split("</section>")
    return *map(text_of, re.findall("<div>(.*?)</div>", answer, re.S)), rest


def select(table, options=""):
    table.to_csv("in.csv", index=False)
    return report(f"select in.csv --jobs 1 {options}")


def construct(customers, orders, options=""):
    """Each customer has three orders, which are in the customers' order."""
    customers.rename_axis("id").to_csv("customers.csv")
    orders.assign(id=orders.index // 3).to_csv("orders.csv", index=False)
    return report(f"construct customers.csv --key id --related orders.csv {options}")


def interval(text):
    """The first score in a text, and its bounds."""
    return [float(number) for number in re.search(r"(\S+) \((\S+) to (\S+?)\)", text.replace("−", "-")).groups()]


def scored(truth, predictions, units=None, weight=None):
    rows = np.arange(len(truth))
    folds = holdout.Folds(truth, [(rows[:0], rows)], rows if units is None else units, weight)
    return PairedScores(folds, {name: [values] for name, values in predictions.items()})


def test_the_scores_are_scikit_learns_with_the_rows_weights():
    random = np.random.default_rng(0)
    y, weight = random.normal(size=300), random.exponential(size=300)
    guess = y + random.normal(size=300)
    assert scored(y, {"a": guess}, weight=weight).score("a").value == pytest.approx(
        r2_score(y, guess, sample_weight=weight)
    )
    assert scored((y > 0).astype(int), {"a": np.c_[-guess, guess]}, weight=weight).score("a").value == pytest.approx(
        roc_auc_score(y > 0, guess, sample_weight=weight)
    )


def test_a_sample_of_many_held_out_rows_keeps_a_rare_class_and_the_score(monkeypatch):
    monkeypatch.setattr(paired, "_MOST_ROWS", 1000)
    y = (np.arange(20_000) >= 19_900).astype(int)
    guess = y + np.random.default_rng(0).normal(size=len(y)) + np.linspace(-2, 0, len(y))
    scores = scored(y, {"a": np.c_[-guess, guess]})
    assert scores.n_rows == 1000
    assert scores.score("a").value == pytest.approx(roc_auc_score(y, guess), abs=0.02)


@pytest.mark.parametrize("rows_per_group", [1, 10])
def test_equal_rivals_seldom_differ_and_an_interval_holds_the_true_score(rows_per_group):
    random = np.random.default_rng(0)
    units = np.repeat(np.arange(60), rows_per_group)
    y = units % 2
    true_auc = norm.cdf(1 / np.sqrt(2))
    differ = missed = 0
    for _ in range(100):
        guesses = {name: y + random.normal(size=60)[units] for name in "ab"}
        scores = scored(y, {name: np.c_[-guess, guess] for name, guess in guesses.items()}, units)
        differ += not scores.difference("a", "b").low <= 0 <= scores.difference("a", "b").high
        missed += not scores.score("a").low <= true_auc <= scores.score("a").high
    assert differ <= 8 and missed <= 8


def test_a_paired_interval_shows_a_gain_that_the_two_scores_intervals_hide():
    y, shared, own = noise(2000, 3).to_numpy().T
    scores = scored(y, {"a": y + 0.7 * shared, "b": y + 0.7 * shared + 0.17 * own})
    assert scores.score("a").low < scores.score("b").high
    assert scores.difference("a", "b").low > 0


@pytest.mark.slow
@pytest.mark.parametrize("rows_per_group", [1, 4])
def test_columns_of_noise_do_not_improve_the_forest(rows_per_group):
    units = np.arange(1500) // rows_per_group
    X = noise(1500, 10).iloc[units].reset_index(drop=True)
    y = (0.6 * X.x0 + X.pop("x9")).to_numpy()
    folds = holdout.Folds(y, stratified_group_folds(y, units, 3), units)
    tables = {"one": X[["x0"]], "all": X}
    scores = PairedScores(
        folds, {name: [judge.predict(table, folds, split) for split in folds.splits] for name, table in tables.items()}
    )
    assert scores.difference("all", "one").value < 0.02
    assert scores.score("one").value > r2_score(y, 0.6 * X.x0) - 0.06


def test_the_forest_learns_nothing_from_the_test_rows():
    X = noise(200, 3)
    y = (X.x0 > 0).to_numpy(int)
    split = np.arange(150), np.arange(150, 200)
    first, second = (
        judge.predict(X, holdout.Folds(truth, [split], np.arange(200)), split, n_jobs)
        for truth, n_jobs in ((y, 1), (np.r_[y[:150], 1 - y[150:]], 2))
    )
    assert np.array_equal(first, second)
    assert roc_auc_score(y[150:], first[:, 1]) > 0.95


@pytest.mark.parametrize(("rows", "rare", "count"), [(600, 300, 3), (4500, 2000, 1), (4500, 200, 2)])
def test_a_report_repeats_the_search_only_until_enough_rows_were_held_out(rows, rare, count):
    y = pd.Series(np.arange(rows) < rare).sample(frac=1, random_state=0, ignore_index=True)
    assert len(holdout.splits_for(FuseSelector(), noise(rows, 3), y, quick=True).splits) == count


def test_its_folds_keep_groups_whole_and_test_only_later_rows():
    X, groups = noise(300, 3), np.arange(300) % 50
    y = X.pop("x0")
    folds = holdout.splits_for(FuseSelector(), X, y, groups, quick=True)
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds.splits)
    assert len(set(zip(folds.units, groups, strict=True))) == len(set(folds.units)) == 50
    splits = holdout.splits_for(FuseSelector(cv=TimeSeriesSplit()), X, y, quick=True).splits
    assert all(train.max() < test.min() for train, test in splits)
    assert splits[-1][1].max() == 299


@pytest.mark.slow
@pytest.mark.parametrize("options", ["--features 5", "--local"])
def test_a_choice_among_much_noise_scores_as_guessing_does(options):
    _, quality, gain, _ = select(noise(80, 150).assign(y=np.arange(80) % 2), options)
    assert "not clearly better than guessing" in quality
    assert interval(quality)[0] < 0.65
    assert re.search(r"columns Nothing\b", gain)


@pytest.mark.slow
def test_recognising_a_subject_is_not_scored_as_predicting():
    subject = np.random.default_rng(0).permutation(240) % 60
    X = noise(60, 8).iloc[subject].reset_index(drop=True) + noise(240, 8, seed=1) / 10
    _, quality, _, _ = select(X.assign(y=subject % 2, subject=subject), "--groups subject --features 4")
    assert "not clearly better than guessing" in quality


@pytest.mark.slow
def test_a_hidden_pair_beats_all_columns_and_the_strongest_single_ones():
    X = noise(400, 40)
    keep, quality, gain, _ = select(X.assign(y=X.x3 * X.x7 > 0))
    assert "Keep 2 of 40" in keep
    assert interval(quality)[1] > 0.9
    assert "In that forest, it predicts better than all columns." in gain
    assert "strongest single columns, it does better" in gain


@pytest.mark.slow
def test_one_plain_cause_gains_nothing_and_its_near_copy_gets_a_reason():
    X = noise(500, 5)
    y = X.x0 + X.pop("x4") > 0
    keep, quality, gain, _ = select(X.assign(x1=X.x0 + X.x1 / 10, y=y))
    assert re.search(r"left out is x[01]: it says much the same as x[01]", keep)
    _, low, high = interval(quality)
    assert low < roc_auc_score(y, X.x0) < high
    assert "as all columns do, within the noise" in gain
    assert "strongest single columns, any difference is within the noise" in gain


@pytest.mark.slow
def test_a_list_that_is_too_short_is_said_to_predict_worse():
    X = noise(400, 4)
    keep, _, gain, _ = select(X.assign(y=X.sum(axis=1)), "--features 2 --include x0")
    assert "Keep 2 of 4" in keep and "you asked for no more than 2" in keep
    assert "it predicts worse than all columns" in gain
    assert "included columns alone, it does better" in gain


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--max-features 1", "--features 1"])
def test_half_of_a_pair_is_not_advised(option):
    X = noise(400, 8)
    keep, quality, _, _ = select(X.assign(y=X.x3 * X.x7 > 0), option)
    assert "not clearly better than guessing" in quality
    assert "Allow more columns." in keep and "Keep 1" not in keep


@pytest.mark.slow
def test_nor_is_it_where_the_pair_is_too_noisy_for_a_forest_on_all_columns():
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(300, 12))).add_prefix("x")
    keep, _, gain, _ = select(X.assign(y=(X.x0 * X.x1 > 0) ^ (rng.random(300) < 0.25)), "--max-features 1")
    assert "All columns together do not clearly beat guessing" in gain
    assert "Try more columns." in keep and "Keep 1" not in keep


@pytest.mark.slow
def test_a_long_list_is_not_condemned_for_the_score_of_its_shorter_repeats():
    X = noise(200, 30, seed=1).round(3)
    keep, quality, gain, _ = select(X.assign(y=X.sum(axis=1) > 0))
    n_kept = int(re.search(r"Keep (\d+) of 30", keep)[1])
    assert re.search(rf"could not be measured\. .* kept about \d+ and not {n_kept}\.", quality)
    assert "No gain was shown." in gain and "worse" not in gain


def test_no_score_is_given_if_none_was_measured():
    X = noise(100, 3)
    _, quality, gain, _ = select(X.assign(y=X.x0 > 0), "--no-explain")
    assert "not measured" in quality and "not measured" in gain


def switched(rows=1500):
    X = noise(rows, 5)
    return X, np.where(X.x0 > 0, X.x1, X.x2) + X.pop("x4").to_numpy() / 3


@pytest.mark.slow
def test_regions_beat_a_fixed_set_of_the_same_cost():
    X, y = switched()
    keep, _, gain, _ = select(X.assign(y=y), "--local --max-cost 2.1")
    assert "In every row, measure x0." in keep
    assert "The regions predict better than one fixed set" in gain
    assert interval(gain)[1] > 0.1


@pytest.mark.slow
def test_rows_with_the_same_causes_gain_nothing_from_regions():
    X = noise(600, 5)
    y = X.x0 + X.x1 + X.pop("x4")
    _, quality, gain, _ = select(X.assign(y=y), "--local")
    _, low, high = interval(quality)
    assert low < r2_score(y, X.x0 + X.x1) < high
    assert "Nothing: this is one fixed set." in gain


@pytest.mark.slow
def test_asking_for_a_report_does_not_change_the_regions():
    X, y = switched()
    plain, with_fixed = (kind(random_state=0).fit(X, y) for kind in (LocalSelector, LocalWithFixedSet))
    assert len(plain.regions_) == 2
    assert np.array_equal(plain.predict(X), with_fixed.predict(X))
    assert [sorted(features) for features in with_fixed.fixed_.regions_.features] == [["x0", "x1", "x2"]]


@pytest.mark.slow
def test_records_of_noise_add_nothing_to_the_main_table():
    customers = noise(400, 2)
    customers["y"] = customers.x0 + customers.pop("x1")
    keep, _, gain, _ = construct(customers, noise(1200, 3, seed=1), "--features 4")
    assert "Keep the main table as it is." in keep
    assert "add nothing to the main table" in gain


@pytest.mark.slow
def test_features_of_a_target_of_noise_are_not_to_be_kept():
    keep, quality, gain, _ = construct(noise(150, 1).assign(y=np.arange(150) % 2), noise(450, 3, seed=1))
    assert "Keep nothing" in keep
    assert "not clearly better than guessing" in quality
    assert "main table Nothing." in gain


@pytest.mark.slow
def test_a_real_feature_improves_on_the_main_table_and_idle_ones_are_set_apart():
    customers, orders = noise(400, 2), noise(1200, 3, seed=1)
    customers["y"] = customers.x0 + 3 * orders.x2.groupby(orders.index // 3).mean() + customers.pop("x1") / 2
    keep, _, gain, rest = construct(customers, orders, "--features 6")
    n_kept = int(re.search(r"Keep (\d) of the 6 features", keep)[1])
    assert "x2 of orders" in keep
    assert "The features improve on the main table." in gain
    assert interval(gain)[1] > 0.3
    first_table = rest[: rest.index("</table>")]
    tabled = [text_of(name) for name in re.findall("<tr><td>(.*?)</td>", first_table)]
    assert len(tabled) == n_kept
    assert tabled == [text_of(name) for name in re.findall("<figcaption>(.*?)</figcaption>", rest)]


@pytest.mark.slow
def test_regions_are_advised_only_if_their_repeats_predicted_better_or_cost_less():
    X, y = switched()
    local = LocalWithFixedSet(random_state=0).fit(X, y)
    errors = noise(len(y), 2, seed=1) / 2
    tie = scored(y, {rivals.REGIONS: y + errors.x0.to_numpy(), rivals.FIXED: y + errors.x1.to_numpy()})

    def answer(cost, any_split):
        return answers.of_regions(local, rivals.RegionScores(tie, {rivals.REGIONS: cost, rivals.FIXED: 4}, any_split))

    assert answer(4, True).keep.verdict.startswith("One fixed set will do.")
    assert answer(3, True).keep.verdict == "In every row, measure x0."
    assert answer(3, True).gain.verdict.endswith("within the noise. They cost 33% less.")  # as shown: 2 against 3
    assert "these regions may be chance" in answer(4, False).gain.verdict


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--local"])
def test_included_causes_are_not_called_chance(options):
    X = noise(400, 6)
    keep, quality, _, _ = select(X.assign(y=X.x0 + X.x1 + X.pop("x5") > 0), f"--include x0 --include x1 {options}")
    assert "the columns that you included" in keep and "Nothing beats chance" not in keep
    assert interval(quality)[1] > 0.75


@pytest.mark.slow
def test_long_names_that_differ_in_the_middle_can_be_told_apart():
    X = noise(300, 4)
    names = {f"x{i}": f"Laboratory_measurement_of_{salt}_at_the_admission_value" for i, salt in enumerate(["Na", "K"])}
    keep, *_ = select(X.assign(y=2 * X.x0 + X.x1 > 0).rename(columns=names))
    assert f"{names['x0']} and 1 more" in keep


@pytest.mark.slow
def test_a_list_that_changes_only_by_copies_is_not_called_unstable():
    X = noise(400, 5)
    keep, *_ = select(X.assign(a=X.x0, b=X.x0, c=X.x1, d=X.x1, y=X.x0 * X.x1 > 0))
    assert "Keep 2 of 9" in keep and "another list" not in keep


@pytest.mark.slow
def test_a_feature_of_the_main_table_is_no_gain_from_the_records():
    customers = noise(200, 60)
    customers["y"] = np.sin(3 * customers.x0) + customers.pop("x1") / 4
    keep, _, gain, _ = construct(customers, noise(600, 2, seed=1))
    assert "x0" in keep
    assert "The related records add nothing" in gain
