"""The phase diagram of a kernel between bags (slide 19)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from thesis.bags.container import Bags
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import BagKernel, KernelFunction, averaging, check_norm
from thesis.bags.learners import TUNED, check_learner, predict
from thesis.bags.question import C, witness
from thesis.common.checks import check_count
from thesis.common.seeds import draw_seed

TEST_BAGS = 200  # our choice: an error is then measured to half a point
_SINGLE_EXPONENT = 8  # the most that gamma · d, and so an exponent in the unit cube, may be in single precision
_SINGLE_EIGENVALUE = 1e-3  # the least that the training matrix may then have, as a share of its largest value


@dataclass(frozen=True)
class Method:
    """A kernel and the learner on it. The slides leave the last three fields open, so their defaults are ours."""

    kernel: str | KernelFunction = "averaging"
    norm: str | None = "size"
    learner: str = "linear"
    C: float | str = C

    def __post_init__(self) -> None:
        check_norm(self.norm)
        check_learner(self.learner, self.C)
        if self.kernel != "averaging" and self.norm != "size":
            raise ValueError("Only the kernel 'averaging' takes a norm.")

    @property
    def C_of_Q(self) -> float:
        """Question Q learns nothing from the training labels, so it has no C to tune."""
        return C if self.C == TUNED else float(self.C)


def grid(controls: Controls, step: int) -> list[tuple[int, int]]:
    """The cells (m+, m-). m+ starts at P, and m- takes 0 and every value of m+, so the diagonal is always there."""
    m_neg = sorted({0, *range(controls.P % step, controls.M_neg + 1, step)})
    return list(product(range(controls.P, controls.M_pos + 1, step), m_neg))


def _test_rows(fitted: BagKernel, test: Bags) -> np.ndarray:
    """The test bags' kernel values, which are most of a couple's work.

    Single precision halves it. It is used where its seven digits are plenty: the exponents are small, and the training
    matrix is far from singular, which keeps the SVM's weights small. The SVM itself is trained in double precision.
    """
    if fitted.name != "averaging" or fitted.gamma * test.z.shape[1] > _SINGLE_EXPONENT:
        return fitted(test)
    try:
        np.linalg.cholesky(fitted.gram / fitted.gram.max() - _SINGLE_EIGENVALUE * np.eye(len(fitted.gram)))
    except np.linalg.LinAlgError:
        return fitted(test)
    return averaging(test, fitted.train, fitted.gamma, fitted.norm, np.float32)


def measure_cell(
    methods: Sequence[Method],
    controls: Controls,
    couples: int,
    train_bags: int,
    seed: int | np.random.Generator,
    *,
    test_bags: int = TEST_BAGS,
    gamma: float | None = None,
    question: bool = False,
) -> list[dict[str, float]]:
    """For each method, the SVM's test `error` and its `error_sd` over the couples, and how often Q is `satisfied`.

    Each couple of training and test sets has a concept of its own, which all the methods face.
    """
    rng, gamma = np.random.default_rng(seed), controls.gamma if gamma is None else gamma
    errors, satisfied = np.zeros((2, len(methods), couples))
    for couple in range(couples):
        concept = Concept(controls, rng)
        (train, y_train), (test, y_test) = concept.sample(train_bags), concept.sample(test_bags)
        for i, method in enumerate(methods):
            if i == 0 or (method.kernel, method.norm) != (methods[i - 1].kernel, methods[i - 1].norm):
                fitted = BagKernel(method.kernel, train, gamma, method.norm)
                rows = _test_rows(fitted, test)
            errors[i, couple] = np.mean(predict(fitted.gram, y_train, rows, method.learner, method.C) != y_test)
            satisfied[i, couple] = question and witness(rows, y_train, y_test, method.C_of_Q) is not None
    return [
        {"error": round(own.mean(), 6), "error_sd": round(own.std(), 6)} | ({"satisfied": q.mean()} if question else {})
        for own, q in zip(errors, satisfied, strict=True)
    ]


def phase_diagram(
    kernel: str | KernelFunction = "averaging",
    *,
    norm: str | None = "size",
    learner: str = "linear",
    C: float | str = C,
    step: int = 10,
    couples: int = 5,
    train_bags: int = 60,
    test_bags: int = TEST_BAGS,
    gamma: float | None = None,
    question: bool = True,
    random_state: int | np.random.RandomState | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
    **controls: Any,
) -> pd.DataFrame:
    """Map where a kernel fails, over the shares r+ and r- of a bag's instances that lie in a predicate.

    Parameters
    ----------
    kernel : a name that `BagClassifier` takes, or a function
        `kernel(bags, other)` takes two lists of 2-D arrays and returns their Gram matrix. Each list also has the
        attribute `symbols`, with an array for each bag; `averaging_kernel` reads it.
    norm : "size", "feature" or None
        What the kernel "averaging" divides by, as in `averaging_kernel`.
    learner : "linear" or "gaussian"
        The SVM on the kernel itself, or an SVM with a Gaussian kernel between the bags' vectors of kernel values
        (slide 10). Question Q is always about the first.
    C : float or "tuned"
        The bound on the SVM's weights, and on those of Q. "tuned" chooses it for each couple, by cross-validation on
        the training bags, and Q then keeps the default.
    step : int
        Between two cells, in instances.
    couples : int
        Pairs of a training and a test set in each cell. The thesis has 40.
    train_bags, test_bags : int
    gamma : float, optional
        Of a named kernel; by default `Controls.gamma`.
    question : bool
        Whether to also ask question Q, a linear program for each couple.
    random_state, n_jobs, verbose
        As in scikit-learn. The number of jobs does not change the result.
    **controls
        Fields of `Controls`, such as `d`, `P` or `P_m`.

    Returns
    -------
    DataFrame
        A row for each cell: `m_pos`, `m_neg`, `r_pos`, `r_neg`, the SVM's mean test `error` and its `error_sd`, and
        with `question`, the share of couples where Q is `satisfied`.
    """
    check_count(step, "step")
    check_count(couples, "couples")
    check_count(train_bags, "train_bags", least=2)
    check_count(test_bags, "test_bags", least=2)
    if controls.keys() & {"m_pos", "m_neg"}:
        raise ValueError("m_pos and m_neg are the axes of the diagram, so they cannot be fixed.")
    base = Controls(m_pos=controls.get("P", Controls.P), m_neg=0, **controls)
    method = Method(kernel, norm, learner, C)
    cells, seed = grid(base, step), draw_seed(random_state)
    results = Parallel(n_jobs, return_as="generator")(
        delayed(measure_cell)(
            [method],
            replace(base, m_pos=m_pos, m_neg=m_neg),
            couples,
            train_bags,
            np.random.default_rng([seed, m_pos, m_neg]),
            test_bags=test_bags,
            gamma=gamma,
            question=question,
        )
        for m_pos, m_neg in cells
    )
    table = pd.DataFrame(cells, columns=["m_pos", "m_neg"])
    table = table.assign(r_pos=table.m_pos / base.M_pos, r_neg=table.m_neg / base.M_neg)
    return table.join(pd.DataFrame([row for (row,) in tqdm(results, "cells", len(cells), disable=not verbose)]))
