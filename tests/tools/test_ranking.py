"""The two models behind the usual order, against their textbook formulas."""

import numpy as np
import pytest

from thesis.tools.selection.ranking.kernel import GrowingKernel
from thesis.tools.selection.ranking.ridge import GrowingRidge

RANDOM = np.random.default_rng(0)
Z = np.rint(8 * RANDOM.standard_normal((60, 5))) / 8
Y = (Z[:, 0] * Z[:, 1] + Z[:, 2])[:, None]


def test_the_ridges_gain_is_the_fall_in_its_penalised_loss():
    x = Z / np.sqrt((Z**2).mean(axis=0))
    ridge = GrowingRidge(x, Y, np.ones(60))

    def explained(columns):
        products = x[:, columns].T @ Y[:, 0] / 60
        gram = x[:, columns].T @ x[:, columns] / 60 + ridge.penalty * np.eye(len(columns))
        return products @ np.linalg.solve(gram, products)

    ridge.add(2)
    ridge.add(4)
    assert ridge.gains[[0, 1, 3]] == pytest.approx([explained([2, 4, f]) - explained([2, 4]) for f in (0, 1, 3)])


def test_with_every_row_a_landmark_the_kernels_gain_is_the_gaussian_processs():
    def evidence(columns):
        gram = np.exp(-0.25 / 5 * ((Z[:, None, columns] - Z[:, columns]) ** 2).sum(axis=2)) + 1 + 2 * np.eye(60)
        return -np.log(Y[:, 0] @ np.linalg.solve(gram, Y[:, 0])) - np.linalg.slogdet(gram)[1] / 60

    model = GrowingKernel(Z, Y, np.ones(60), [], 60)
    model.add(0)
    moves = [(1,), (3,), (1, 2)]
    gains = [model.gain(model.fit(), move) for move in moves]
    expected = [(evidence([0, *move]) - evidence([0])) / len(move) for move in moves]
    assert gains == pytest.approx(expected, abs=1e-4)


def test_the_kernels_slope_is_half_the_rate_at_which_its_squared_error_falls():
    model = GrowingKernel(Z, Y, np.ones(60), [], 60)
    model.add(0)
    fit = model.fit()
    coefficients = np.linalg.solve(fit.factor @ fit.factor.T, fit.features.T @ Y)

    def error(column, gamma):
        gaussian = fit.gaussian * np.exp(-gamma * (Z[:, None, column] - Z[:, column]) ** 2)
        return ((Y - (gaussian + 1) @ coefficients) ** 2).sum()

    expected = [(error(column, -1e-6) - error(column, 1e-6)) / 2e-6 / 2 for column in range(5)]
    assert model.slopes(fit) == pytest.approx(expected, rel=1e-3)
