"""The phase diagram of feature selection, and instances as features."""

import numpy as np
import pandas as pd
import pytest

from thesis import bags
from thesis.evaluation.order import Constants
from thesis.runner.profiles import Scale
from thesis.studies.circle.units import instance_features
from thesis.studies.recovery import findings
from thesis.studies.recovery.concepts import CONCEPTS, HELD_OUT, SHAPING, Concept
from thesis.studies.recovery.fitting import fitted
from thesis.studies.recovery.rivals import maps_of, relief
from thesis.studies.recovery.units import problem_of, trial_of
from thesis.studies.recovery.untidy import FLAWS


@pytest.mark.parametrize("name", CONCEPTS)
def test_a_concept_has_two_classes_and_needs_each_of_its_columns(name):
    concept, rng = CONCEPTS[name], np.random.default_rng(0)
    X, y, relevant = concept.table(2000, 10, 0.0, rng)
    assert 0.2 < np.mean(y > 0) < 0.8
    for column in relevant:
        changed = X.copy()
        changed[:, column] = rng.permutation(X[:, column])
        assert np.mean(concept.rule(*changed[:, relevant].T) != (y > 0)) > 0.02


def test_no_held_out_concept_shaped_the_formula():
    assert not HELD_OUT.keys() & SHAPING.keys()


def test_noise_flips_its_share_of_the_labels():
    X, y, relevant = CONCEPTS["one column"].table(5000, 3, 0.2, np.random.default_rng(0))
    assert np.mean(np.sign(X[:, relevant[0]]) != y) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(("rule", "message"), [(np.multiply, "True or False"), (lambda a, b: a > 9, "one class")])
def test_a_rule_must_give_two_classes(rule, message):
    with pytest.raises(ValueError, match=message):
        Concept(2, rule).table(50, 5, 0.0, np.random.default_rng(0))


@pytest.mark.parametrize("study_of", [trial_of, maps_of])
@pytest.mark.parametrize("given", [{"pair": np.greater}, Concept(2, np.greater), {"pair": Concept(np.greater, 2)}])
def test_concepts_in_another_form_are_refused(study_of, given):
    with pytest.raises(TypeError, match="Concept"):
        study_of("mine", given)


@pytest.mark.parametrize("study_of", [trial_of, maps_of])
def test_a_quick_run_takes_all_of_a_readers_concepts(study_of):
    assert {unit["method"] for unit in study_of("mine", HELD_OUT).plan(Scale("quick"))} == set(HELD_OUT)


@pytest.mark.slow
def test_relief_agrees_with_a_peer():
    peer = pytest.importorskip("fast_select").ReliefF(1, n_neighbors=10, backend="cpu", n_jobs=1)
    X, y, _ = CONCEPTS["parity of 2"].table(200, 12, 0.1, np.random.default_rng(0))
    assert relief(X, y) == pytest.approx(peer.fit(X, y).feature_importances_, abs=1e-4)


def others(table):
    return np.delete(table.X, table.relevant, axis=1)


def closest(table, column):
    return np.abs(np.corrcoef(column, others(table).T)[0, 1:]).max()


SIGNS = {
    "a copy of a relevant column": lambda t: max(closest(t, t.X[:, i]) for i in t.relevant) > 0.9999,
    "three proxies of relevant columns": lambda t: max(closest(t, t.X[:, i]) for i in t.relevant) > 0.35,
    "a column that leaks the label": lambda t: closest(t, t.y) > 0.08,
    "a relevant column is not named": lambda t: len(t.relevant) == 2,
    "the other columns are sparse bits": lambda t: np.mean(others(t) == 0) > 0.8,
    "many other columns are constant": lambda t: np.sum(np.ptp(others(t), axis=0) == 0) > 2,
    "many other columns encode one category": lambda t: np.all(np.sum(others(t) == 1, axis=1) == 1),
    "the other columns are correlated": lambda t: np.sum(np.corrcoef(others(t).T) > 0.2) > 9,
    "the other columns have heavy tails": lambda t: np.abs(others(t)).max() > 20,
    "one class is rare": lambda t: 0.05 < np.mean(t.y > 0) < 0.22,
}


@pytest.mark.parametrize("name", FLAWS)
def test_a_flaw_shows_in_the_table_and_leaves_the_concept_whole(name):
    concept, rng = CONCEPTS["sum of 3"], np.random.default_rng(0)
    tidy = concept.table(4000, 12, 0.0, rng)
    untidy = FLAWS[name](tidy, rng)
    assert SIGNS[name](untidy) and not SIGNS[name](tidy)
    assert np.array_equal(concept.rule(*untidy.X[:, tidy.relevant].T), untidy.y > 0)


def test_the_fit_finds_the_constants_that_made_the_outcomes():
    rng, true = np.random.default_rng(0), Constants(0.2, 0.5, 10.0, 3.0, 8.0, 10.0)
    steps = np.exp(rng.uniform(np.log([3, 1e-3, 0.005, 0.003, 1e-6]), np.log([40, 0.1, 0.01, 0.1, 1e-2]), (300, 5)))
    measured = [
        [200, 2, int(rng.integers(100, 2000)), 0.0, *rng.uniform(0, [0.5, 0.2]), [step]] for step in steps.tolist()
    ]
    searches = pd.DataFrame({"measured": measured, "iterations": 5000})
    odds = np.array([problem_of(one).order_parameter(5000, true) for one in measured])
    assert fitted(searches.assign(found=odds / (1 + odds), twin=odds / (1 + odds))) == pytest.approx(true, rel=0.1)


def followed(q, found, squares):
    common = {"method": "a", "batch": 0, "columns": 9, "longest": 500}
    return {**common, "q": q, "found": found, "measured": [9, 1, 500, 0.0, 0.0, 0.1, [[4, 0.2, 0.01, 0.5, squares]]]}


def test_the_iterations_needed_are_read_off_the_checkpoints():
    rows = pd.DataFrame([followed(0.9, [0, 1, 1], 1e-3), followed(0.99, [0, 0, 0], 1e-5)])
    assert findings.needed(rows).tolist() == [250, np.inf]


def test_a_cell_out_of_reach_names_the_length_of_its_own_searches():
    longer = followed(0.99, [0, 0, 0, 0], 1e-5) | {"longest": 1000}
    table = findings.reach_table(pd.DataFrame([followed(0.9, [0, 0, 0], 1e-5), longer]))
    assert table.iloc[0, 2:].tolist() == ["over 500", "over 1,000"]


def test_successes_are_counted_within_bands_of_the_order_parameter():
    searches = pd.DataFrame({"order": [0.0, 0.3, 0.5, 2.0, 2.9], "found": [0, 0, 1, 1, 0]})
    shown = findings.successes_by_band(searches).str.replace(r" \(.*\)", "", regex=True)
    assert shown.to_dict() == {"under 1/3": "0% of 2", "1/3 to 1": "100% of 1", "1 to 3": "50% of 2"}


def test_the_order_parameter_chooses_q_without_seeing_the_searches():
    rows = pd.DataFrame([followed(0.9, [0, 0, 1], 1e-3), followed(0.99, [1, 1, 1], 1e-5)])
    shares = findings.choices_of_q(rows).iloc[0]
    assert (shares[findings.OURS], shares.iloc[-1]) == (1 / 3, 1)


def test_a_bags_feature_is_its_largest_kernel_value_with_a_training_instance():
    concept = bags.Concept(bags.Controls(m_pos=3, m_neg=3, M_pos=5, M_neg=4, P=2, P_m=1, d=3, alphabet=4))
    (train, _), (test, _) = concept.sample(4), concept.sample(6)
    kernel = np.exp(-2 * ((test.z[:, None] - train.z) ** 2).sum(axis=2)) * (test.symbol[:, None] == train.symbol)
    expected = np.maximum.reduceat(kernel, test.start[:-1])
    assert instance_features(test, train, 2.0) == pytest.approx(expected, abs=1e-8)
