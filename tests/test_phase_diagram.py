import numpy as np
import pandas as pd
import pytest

from thesis.bags import BagClassifier, Controls, averaging_kernel, phase_diagram
from thesis.bags.diagram import grid

SMALL = {"d": 10, "P": 10, "P_m": 5, "M_pos": 30, "M_neg": 30, "step": 20, "couples": 2, "test_bags": 60}


def test_a_function_gives_the_diagram_of_the_kernel_that_it_computes():
    named = phase_diagram("averaging", gamma=0.6, **SMALL)
    pd.testing.assert_frame_equal(phase_diagram(lambda a, b: averaging_kernel(a, b, gamma=0.6), **SMALL), named)
    on_diagonal = named.r_pos == named.r_neg
    assert named.error[on_diagonal].min() > named.error[~on_diagonal].max()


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
    ],
)
def test_mistakes_are_named(kernel, options, cause):
    with pytest.raises(ValueError, match=cause):
        phase_diagram(kernel, train_bags=20, **SMALL | options)
