import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import OptimizeResult
from sklearn.model_selection import GridSearchCV, cross_val_score

from thesis import BagClassifier
from thesis.bags import averaging_kernel, pooling, question, to_bags
from thesis.bags.container import packed
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import KERNELS, BagKernel, averaging


def twin(a, b, s, t, gamma, pool=np.sum):
    def k(x, y, u, v):
        return np.exp(-gamma * ((x[:, None] - y) ** 2).sum(axis=2)) * (u[:, None] == v)

    return np.array([[pool(k(x, y, u, v)) for y, v in zip(b, t, strict=True)] for x, u in zip(a, s, strict=True)])


def ragged(random, count, largest, alphabet, offset=0.0):
    sizes = random.integers(1, largest + 1, count)
    bags = [offset + random.integers(0, 4, (size, 3)) * [1, 0.37, 0] for size in sizes]
    return bags, [random.choice(list("abc")[:alphabet], size) for size in sizes]


@given(
    largest=st.sampled_from([1, 6, 300]),
    alphabet=st.integers(1, 3),
    gamma=st.sampled_from([0.01, 1.0, 300.0]),
    offset=st.sampled_from([0.0, 1e6]),
    seed=st.integers(0, 99),
)
def test_kernels_agree_with_their_twin(largest, alphabet, gamma, offset, seed):
    random = np.random.default_rng(seed)
    (a, s), (b, t) = (
        ragged(random, 4, largest, alphabet, offset),
        ragged(random, 3, largest, alphabet, offset),
    )
    own_a, own_b, between = twin(a, a, s, s, gamma), twin(b, b, t, t, gamma), twin(a, b, s, t, gamma)
    for norm, left, right in (
        (None, np.ones(4), np.ones(3)),
        ("size", list(map(len, a)), list(map(len, b))),
        ("feature", np.sqrt(own_a.diagonal()), np.sqrt(own_b.diagonal())),
    ):
        ours = averaging_kernel(a, b, gamma=gamma, norm=norm, symbols=s, other_symbols=t)
        np.testing.assert_allclose(ours, between / np.outer(left, right), rtol=1e-9, atol=1e-200)
        ours = averaging_kernel(a, gamma=gamma, norm=norm, symbols=s)
        np.testing.assert_allclose(ours, own_a / np.outer(left, left), rtol=1e-9, atol=1e-200)
    largest = pooling.pooled(packed(a, s), packed(b, t), gamma, largest=True)
    np.testing.assert_allclose(largest, twin(a, b, s, t, gamma, np.max), rtol=1e-9, atol=1e-200)


@pytest.mark.parametrize("wild", [3e3, 1e5, 9999999, 999999999, 1e30, 1e200])
def test_a_wild_value_spoils_no_entry_not_even_between_the_bags_that_have_it(wild):
    random = np.random.default_rng(0)
    a, b = ([random.random((size, 2)) for size in (3, 1, 4, 2)] for _ in range(2))
    a[0][:2, 0] = a[2][0, 0] = b[3][1, 0] = wild
    s = [np.zeros(len(bag), int) for bag in a]
    for other, pool in ((None, np.sum), (b, np.sum), (b, np.max)):
        ours = pooling.pooled(packed(a), other and packed(other), 1.0, largest=pool is np.max)
        with np.errstate(over="ignore"):
            np.testing.assert_allclose(ours, twin(a, other or a, s, s, 1.0, pool), rtol=1e-7, atol=1e-200)


def test_a_missing_symbol_is_refused():
    with pytest.raises(ValueError, match="symbol is missing"):
        averaging_kernel([[[0.0], [1.0]]], symbols=[[1, np.nan]])


@pytest.mark.parametrize(("axes", "largest"), [(3, 900), (1500, 50)])
@pytest.mark.parametrize("first", [0.5, 1e9])
def test_kernels_agree_with_their_twin_across_tiles(axes, largest, first):
    random = np.random.default_rng(0)
    a, b = ([random.random((size, axes)) for size in (largest, 1, largest - 7, largest // 2)] for _ in range(2))
    a[0][0, 0] = first
    s = t = [np.zeros(len(bag), int) for bag in a]
    for other, pool in ((None, np.sum), (b, np.sum), (b, np.max)):
        ours = pooling.pooled(packed(a), other and packed(other), 1 / axes, largest=pool is np.max)
        np.testing.assert_allclose(ours, twin(a, other or a, s, t, 1 / axes, pool), rtol=1e-11)


@pytest.mark.parametrize("changes", [{}, {"alphabet": 1}, {"d": 300}, {"P": 2, "P_m": 1, "M_pos": 3, "M_neg": 2}])
def test_single_precision_keeps_six_digits_at_the_diagrams_bandwidth(changes):
    concept = Concept(Controls(m_pos=changes.get("P", 60), m_neg=2, **changes))
    train, test = concept.sample(4)[0], concept.sample(6)[0]
    a, b, gamma = test.unpacked(), train.unpacked(), concept.controls.gamma
    single = pooling.pooled(test, train, gamma, dtype=np.float32)
    np.testing.assert_allclose(single, twin(a, b, a.symbols, b.symbols, gamma), rtol=1e-6)


@pytest.mark.parametrize("name", KERNELS)
def test_a_fitted_kernel_is_positive_and_gives_its_training_bags_their_own_rows(name):
    train = packed(*ragged(np.random.default_rng(0), 12, 6, 3))
    kernel = BagKernel(name, train, 0.5)
    np.testing.assert_allclose(kernel(train), kernel.gram, atol=1e-9)
    assert np.linalg.eigvalsh(kernel.gram).min() > -1e-9
    assert kernel.gram.std() > 0.01


@pytest.mark.parametrize(
    "controls",
    [
        Controls(),
        Controls(m_pos=30, m_neg=0, P_m=30),
        Controls(d=2, alphabet=1, P=5, P_m=2, m_pos=7, m_neg=9, M_pos=12, M_neg=20),
    ],
)
def test_generated_labels_follow_the_logical_definition(controls):
    concept = Concept(controls, 1)
    bags, y = concept.sample(40)
    assert 0 <= bags.z.min() < bags.z.max() <= 1
    for z, symbol, label in zip(bags.unpacked(), np.split(bags.symbol, bags.start[1:-1]), y, strict=True):
        inside = np.abs(z[:, None] - concept.centres).max(axis=2) <= controls.epsilon
        inside &= symbol[:, None] == concept.symbols
        c = controls
        expected = (c.M_pos, c.m_pos, 0) if label > 0 else (c.M_neg, c.m_neg, c.P_m)
        assert (len(z), inside.any(axis=1).sum(), (~inside.any(axis=0)).sum()) == expected


@pytest.mark.parametrize(
    "bad",
    [{"m_pos": 29}, {"m_pos": 101}, {"m_neg": 101}, {"P_m": 0}, {"P_m": 30}, {"d": 1.5}, {"epsilon": 0.5}],
)
def test_impossible_controls_are_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} "):
        Controls(**bad)


def test_predicates_that_fill_the_cube_are_refused():
    with pytest.raises(ValueError, match=r"^epsilon is too large"):
        Concept(Controls(d=1, alphabet=1, epsilon=0.4999999)).sample(2)


Y = np.array([1, -1])


@pytest.mark.parametrize("offset", [0, 0.02])
def test_q_turns_at_the_known_threshold(offset):
    gram = offset + 1e-5 * np.eye(2)  # each margin is at most C * 1e-5
    alpha, b = question.witness(gram, Y, Y, C=1.01e5)
    assert (Y * (gram @ (alpha * Y) + b) >= 1 - 1e-6).all()
    assert question.witness(gram, Y, Y, C=0.99e5) is None


def test_q_says_no_to_xor_and_to_a_reversed_test_set():
    points = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])
    y = np.array([1, 1, -1, -1])
    assert question.witness(points @ points.T * 1.0, y, y) is None
    assert question.witness((points @ points.T) ** 2.0, y, y) is not None
    assert question.witness(np.eye(2), Y, -Y) is None


@pytest.mark.parametrize("status", [0, 4])
@pytest.mark.parametrize("weight", [0, 1])
def test_a_failed_solver_or_a_false_yes_is_never_an_answer(status, weight, monkeypatch):
    answer = OptimizeResult(status=status, x=np.array([0, 0, 0, 1.0]), message="stuck")
    monkeypatch.setattr(question, "linprog", lambda **_: answer)
    monkeypatch.setattr(question, "_shortest_solution", lambda _: (np.zeros(3), np.full(4, weight)))
    for copies in (1, 2):  # the second has test bags enough for the quick solver
        with pytest.raises(question.SolverError):
            question.witness(np.tile(np.eye(2), (copies, 1)), Y, np.tile(Y, copies))


def test_the_quick_solver_answers_as_the_linear_program_does(monkeypatch):
    rng, answers, slow = np.random.default_rng(0), [], question._by_linear_programming
    monkeypatch.setattr(question, "_by_linear_programming", None)  # so that `witness` cannot fall back on it
    for _ in range(60):
        y_train, y_test = np.resize(Y, rng.integers(2, 12)), np.resize(Y, 30)
        gram = rng.normal(size=(30, len(y_train))) + rng.uniform(0, 2) * np.outer(y_test, y_train)
        C = rng.choice([0.1, 0.3, 1e6])
        answers.append(question.witness(gram, y_train, y_test, C) is not None)
        assert answers[-1] == (slow(question._Program(gram, y_train, y_test, C)) is not None)
    assert 10 < sum(answers) < 50


@pytest.mark.slow
def test_the_simplex_does_not_cycle_on_a_nearly_singular_matrix(monkeypatch):
    steps, linprog = [], question.linprog

    def counted(**statement):
        statement["options"]["time_limit"] = 20  # without the limit on steps, some of these would never end
        result = linprog(**statement)
        steps.append(result.nit)
        return result

    monkeypatch.setattr(question, "linprog", counted)
    for seed, m_neg in enumerate([60, 50, 20] * 5):
        concept = Concept(Controls(m_neg=m_neg, alphabet=1, d=3, epsilon=0.05), seed)
        (train, y_train), (test, y_test) = concept.sample(60), concept.sample(200)
        gram = averaging(test, train, 0.2)
        question.witness(gram, y_train, y_test)  # it is decided
        with contextlib.suppress(question.SolverError):
            question._by_linear_programming(question._Program(gram, y_train, y_test, question.C))
    assert max(steps) < 20_000


def test_bound_has_its_known_ceiling_and_is_silent_when_q_mostly_holds():
    assert question.error_bound([0, 0.9], 40, 200) == pytest.approx([0.0082, 0], abs=5e-5)


@pytest.mark.parametrize("kernel", KERNELS)
def test_classifier_works_in_model_selection_with_strings_and_three_classes(kernel):
    random = np.random.default_rng(0)
    y = np.array(["ash", "elm", "oak"] * 15)
    bags = [random.normal(i % 3 * 4, 1, (1 + i % 4, 2)) * [1, 1000] for i in range(45)]
    assert cross_val_score(BagClassifier(kernel), bags, y, cv=3).mean() > 0.9
    search = GridSearchCV(BagClassifier(kernel), {"gamma": [0.1, 1.0], "C": [1, 10]}, cv=3).fit(bags, y)
    assert pickle.loads(pickle.dumps(search)).predict([[[8, 8000]]]).tolist() == ["oak"]


@pytest.mark.parametrize(
    ("bags", "cause"),
    [
        ([[[1, 2]], np.empty((0, 2))], "Bag 1 is empty"),
        ([[[1, 2]], [[1, 2, 3]]], "Unequal widths: bag 1"),
        ([[[1, 2]], [1, 2]], "Bag 1 must be 2-D"),
        ([[[1, np.nan]], [[1, 2]]], "Bag 0 holds infinity or NaN"),
        ([[[1, 2]]], "1 bags but 2 labels"),
    ],
)
def test_bad_bags_name_their_cause(bags, cause):
    with pytest.raises(ValueError, match=cause):
        BagClassifier().fit(bags, [0, 1])


def test_a_long_table_becomes_bags():
    table = pd.DataFrame({"ring": ["b", "a", "b"], "x": [1, 2, 3], "opens": ["yes", "no", "yes"]}, index=[7, 7, 1])
    bags, y = to_bags(table, "ring", "opens")
    assert [bag.tolist() for bag in bags] == [[[1], [3]], [[2]]]
    assert list(y.items()) == [("b", "yes"), ("a", "no")]
    with pytest.raises(ValueError, match="'b' has more than one value"):
        to_bags(table.assign(opens=["yes", "no", "no"]), "ring", "opens")
    with pytest.raises(ValueError, match=r"not numeric.*opens"):
        to_bags(table, "ring")
