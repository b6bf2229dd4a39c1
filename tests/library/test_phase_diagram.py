import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC

from thesis.bags import BagClassifier, Concept, Controls, averaging_kernel, diagram, phase_diagram
from thesis.bags.diagram import grid
from thesis.bags.kernels import BagKernel
from thesis.bags.learners import predict

SMALL = {"d": 10, "P": 10, "P_m": 5, "M_pos": 30, "M_neg": 30, "step": 20, "couples": 2, "test_bags": 60}


def test_a_function_gives_the_diagram_of_the_kernel_that_it_computes():
    named = phase_diagram("averaging", gamma=0.6, **SMALL)
    pd.testing.assert_frame_equal(phase_diagram(lambda a, b: averaging_kernel(a, b, gamma=0.6), **SMALL), named)
    on_diagonal = named.r_pos == named.r_neg
    assert named.error[on_diagonal].min() > named.error[~on_diagonal].max()


@pytest.mark.parametrize("norm", ["feature", None])
def test_the_norm_is_that_of_the_averaging_kernel(norm):
    named = phase_diagram(norm=norm, gamma=0.6, **SMALL)
    own = phase_diagram(lambda a, b: averaging_kernel(a, b, gamma=0.6, norm=norm), **SMALL)
    pd.testing.assert_frame_equal(own, named)


@pytest.mark.parametrize("change", [{"norm": "feature"}, {"learner": "gaussian"}])
def test_the_other_norm_and_the_other_learner_each_escape_the_band(change):
    options = SMALL | {"P_m": 7, "couples": 5, "question": False}
    ours, other = (phase_diagram(**options, **reading).query("m_pos == m_neg == 30") for reading in ({}, change))
    assert other.error.item() < ours.error.item() / 2


def test_C_bounds_the_weights_of_Q_too_unless_it_is_tuned():
    default, small, tuned = (phase_diagram(C=C, **SMALL).satisfied for C in (1e6, 1e-3, "tuned"))
    assert small.max() == 0 < default.max()
    assert tuned.tolist() == default.tolist()


@pytest.mark.parametrize("C", [0.05, 10.0])
def test_the_learners_are_scikit_learns(C):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(140, 3))
    y = np.where(X[:40, 0] + rng.normal(size=40) > 0, 1, -1)
    gram, rows = np.split(rbf_kernel(X, X[:40]), [40])
    gamma = 1 / euclidean_distances(gram, squared=True).mean()
    for learner, svm in (("linear", SVC(kernel="precomputed", C=C)), ("gaussian", SVC(gamma=gamma, C=C))):
        assert predict(gram, y, rows, learner, C).tolist() == svm.fit(gram, y).predict(rows).tolist()


@pytest.mark.parametrize("step", [1, 5, 20, 25, 35, 500])
def test_the_grid_holds_the_diagonal(step):
    cells = grid(Controls(), step)
    assert all((m_pos, m_pos) in cells and (m_pos, 0) in cells for m_pos, _ in cells)


def test_the_classifier_takes_a_function():
    def longest(bags, other):
        return np.equal.outer(list(map(len, bags)), list(map(len, other)))

    bags = [np.zeros((1 + i % 3, 2)) for i in range(12)]
    assert BagClassifier(longest).fit(bags, np.arange(12) % 3).predict(bags[1:3]).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("kernel", "options", "cause"),
    [
        (lambda a, b: np.ones((len(b), len(a))), {}, r"shape \(60, 20\)"),
        (lambda a, b: np.full((len(a), len(b)), np.nan), {}, "NaN"),
        ("mean", {}, "a function or one of"),
        ("averaging", {"step": 0}, "step must"),
        ("averaging", {"m_pos": 10}, "axes"),
        ("averaging", {"norm": "l2"}, "norm must"),
        ("min-max", {"norm": "feature"}, "takes a norm"),
        ("averaging", {"learner": "rbf"}, "learner must"),
        *(("averaging", {"C": C}, "C must") for C in (0, -1, np.nan, np.inf, True, "auto", None)),
    ],
)
def test_mistakes_are_named(kernel, options, cause):
    with pytest.raises(ValueError, match=cause):
        phase_diagram(kernel, train_bags=20, **SMALL | options)


@pytest.mark.parametrize(
    ("changes", "gamma", "is_single"),
    [({}, 0.2, True), ({}, 5.0, False), ({"alphabet": 1, "d": 2, "epsilon": 0.02}, 3.0, False)],
)
def test_single_precision_is_kept_from_large_exponents_and_nearly_singular_matrices(changes, gamma, is_single):
    concept = Concept(Controls(**changes))
    fitted, test = BagKernel("averaging", concept.sample(40)[0], gamma), concept.sample(6)[0]
    rows = diagram._test_rows(fitted, test)
    assert np.array_equal(rows, fitted(test)) != is_single
    np.testing.assert_allclose(rows, fitted(test), rtol=1e-6)
