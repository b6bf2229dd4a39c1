"""Designs that are drawn at random, and not chosen, so that the selector's numbers are tried where nobody tuned them.

Each factor's level is drawn on its own, with equal chances. The true columns are those that enter the target's formula.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import linalg, signal, special

FACTORS = {
    "correlation": ("none", "neighbours", "blocks", "all columns"),
    "effects": ("lines", "curves", "products"),
    "tails": ("Gaussian", "log-normal", "Student"),
    "target": ("a quantity", "even classes", "a rare class", "numbered classes"),
    "dependence": ("none", "replicates in order", "replicates, shuffled", "a series"),
}
LEAST_ROWS = 50
_FEWER_LARGE = 1.5  # at 1, rows would be log-uniform, and nearly all of the time would go to the largest tables
_COLUMNS = (8, 64)
_MOST_TRUE = 5  # and there may be none
_CORRELATIONS = (0.3, 0.8)
_SIGNAL_SHARES = (0.2, 0.9)  # of the variance of the target, or of what its classes are cut from
_RARE_SHARES = (0.01, 0.15)
_LEAST_RARE_ROWS = 8
_SUBJECT_SHARES = (0.5, 0.95)  # of the variance of each column and of the noise
_REPLICATES = (2, 12)
_LEAST_SUBJECTS = 12
_MEMORIES = (2, 50)  # rows after which a series has forgotten all but 1 / e of its past
_BLOCK = 4  # columns
_DEGREES = 4  # of Student's t, whose scale the columns of a row share
_CURVES = (np.square, np.abs, np.sign, np.tanh, lambda x: np.sin(2 * x), lambda x: np.maximum(x, 0))
_PILOT_ROWS = 20_000  # on which the scale of the effects and the cuts between classes are set


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray


class RandomDesign:
    """One population, from which `draw` takes tables. `true` holds the places of its true columns."""

    def __init__(self, rng: Generator, most_rows: int) -> None:
        self.rng = rng
        self.levels = {factor: str(rng.choice(levels)) for factor, levels in FACTORS.items()}
        self.rows = round(LEAST_ROWS * (most_rows / LEAST_ROWS) ** (rng.random() ** _FEWER_LARGE))
        self.columns = round(_log_uniform(rng, *_COLUMNS))
        self.true = rng.permutation(self.columns)[: rng.integers(_MOST_TRUE + 1)]
        self.mixing = np.linalg.cholesky(self._correlations(rng.uniform(*_CORRELATIONS)))
        self.weights = rng.uniform(0.5, 1, len(self.true)) * rng.choice([-1, 1], len(self.true))
        self.curves = rng.integers(len(_CURVES), size=len(self.true))
        self.signal_share = rng.uniform(*_SIGNAL_SHARES) if len(self.true) else 0.0
        self.subject_share = rng.uniform(*_SUBJECT_SHARES)
        self.replicates = min(round(_log_uniform(rng, *_REPLICATES)), self.rows // _LEAST_SUBJECTS)
        self.memory = min(_log_uniform(rng, *_MEMORIES), self.rows / _LEAST_SUBJECTS)

        X, noise = self._columns_and_noise(rng.standard_normal((_PILOT_ROWS, self.columns + 2)))
        self.centres, self.spreads = np.median(X, axis=0), X.std(axis=0)
        self.scales = [effect.std() for effect in self._effects(X)]
        self.signal_scale = np.std(self._signal(X)) or 1.0
        self.cuts = np.quantile(self._response(X, noise), self._class_edges())
        self.codes = rng.permutation(len(self.cuts) + 1)

    def draw(self, rows: int) -> Table:
        """New rows, of new subjects or of another stretch of the series."""
        X, noise = self._columns_and_noise(self._dependent_normals(rows))
        response = self._response(X, noise)
        if self.levels["target"] == "a quantity":
            return Table(X, response)
        return Table(X, self.codes[np.digitize(response, self.cuts)])

    def _correlations(self, strength: float) -> np.ndarray:
        places = np.arange(self.columns)
        between = {
            "none": np.zeros((self.columns, self.columns)),
            "neighbours": linalg.toeplitz(strength**places),
            "blocks": strength * np.equal.outer(places // _BLOCK, places // _BLOCK),
            "all columns": np.full((self.columns, self.columns), strength),
        }
        return np.maximum(between[self.levels["correlation"]], np.eye(self.columns))

    def _class_edges(self) -> np.ndarray:
        """The shares of the rows below each cut."""
        rare_share = max(_log_uniform(self.rng, *_RARE_SHARES), _LEAST_RARE_ROWS / self.rows)
        if self.levels["target"] == "a rare class":
            return np.array([1 - rare_share])
        n_classes = self.rng.integers(4, 7) if self.levels["target"] == "numbered classes" else 2
        return np.arange(1, n_classes) / n_classes

    def _dependent_normals(self, rows: int) -> np.ndarray:
        """(rows, columns + 2) standard normal values, in which the rows depend on each other and the columns do not."""
        rng, dependence = self.rng, self.levels["dependence"]
        fresh = rng.standard_normal((rows, self.columns + 2))
        if dependence == "none":
            return fresh
        shared = rng.standard_normal(fresh.shape)
        if dependence == "a series":
            kept = np.exp(-1 / self.memory)
            shared[1:] *= np.sqrt(1 - kept**2)
            shared = signal.lfilter([1], [1, -kept], shared, axis=0)
        else:
            subject = np.arange(rows) // self.replicates
            shared = shared[rng.permutation(subject) if dependence == "replicates, shuffled" else subject]
        return np.sqrt(self.subject_share) * shared + np.sqrt(1 - self.subject_share) * fresh

    def _columns_and_noise(self, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X, noise, for_scale = normals[:, :-2] @ self.mixing.T, normals[:, -2], normals[:, -1]
        if self.levels["tails"] == "log-normal":
            return np.exp(X), (np.exp(noise / 2) - 1.13) / 0.6  # with a mean of 0 and a variance of 1
        if self.levels["tails"] == "Student":
            scale = np.sqrt(_DEGREES / special.chdtri(_DEGREES, special.ndtr(for_scale)))
            return X * scale[:, None], special.stdtrit(_DEGREES, special.ndtr(noise)) / np.sqrt(2)
        return X, noise

    def _effects(self, X: np.ndarray) -> list[np.ndarray]:
        """An effect for each true column. With products, every second one is multiplied by the one before it."""
        values = list(((X[:, self.true] - self.centres[self.true]) / self.spreads[self.true]).T)
        if self.levels["effects"] == "curves":
            return [_CURVES[curve](x) for curve, x in zip(self.curves, values, strict=True)]
        if self.levels["effects"] == "products":
            return [x * values[place - 1] if place % 2 else x for place, x in enumerate(values)]
        return values

    def _signal(self, X: np.ndarray) -> np.ndarray:
        parts = zip(self.weights, self._effects(X), self.scales, strict=True)
        return sum((weight * effect / scale for weight, effect, scale in parts), np.zeros(len(X)))

    def _response(self, X: np.ndarray, noise: np.ndarray) -> np.ndarray:
        signal_part = np.sqrt(self.signal_share) * self._signal(X) / self.signal_scale
        return signal_part + np.sqrt(1 - self.signal_share) * noise
