"""The compiled kernels in careful NumPy: vectorised, in blocks that stay in the cache, and with no needless work."""

import numpy as np

from thesis.bags.container import Bags
from thesis.bags.generator import Concept

_BAGS_IN_A_BLOCK = 8  # few enough for the temporaries to stay in the cache
_ROWS_IN_A_BLOCK = 32


def gram(bags: Bags, other: Bags | None, gamma: float, dtype: type = np.float64) -> np.ndarray:
    """The averaging kernel: one symbol at a time, and without `other`, one triangle."""
    columns = other or bags
    sums, owners = np.zeros((len(bags.sizes), len(columns.sizes))), (bags.owner, columns.owner)
    for symbol in np.intersect1d(bags.symbol, columns.symbol):
        (left, holders, starts), (right, others, places) = (
            _factor(side, owner, symbol, gamma, number, dtype)
            for number, (side, owner) in enumerate(zip((bags, columns), owners, strict=True))
        )
        bounds = np.append(starts, len(left))
        for first in range(0, len(holders), _BAGS_IN_A_BLOCK):
            last, skipped = min(first + _BAGS_IN_A_BLOCK, len(holders)), 0 if other else first
            block = left[bounds[first] : bounds[last]] @ right[places[skipped] :].T
            block = np.add.reduceat(np.exp(block, out=block), places[skipped:] - places[skipped], axis=1)
            block = np.add.reduceat(block, starts[first:last] - starts[first])
            sums[np.ix_(holders[first:last], others[skipped:])] += block
    return (sums if other else np.triu(sums) + np.triu(sums, 1).T) / np.outer(bags.sizes, columns.sizes)


def _factor(
    bags: Bags, owner: np.ndarray, symbol: object, gamma: float, side: int, dtype: type
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows for which side 0 times side 1 is -gamma |a - b|², the bags that hold them, and where each begins."""
    rows = np.flatnonzero(bags.symbol == symbol)
    z = bags.z[rows]
    factor = np.ones((len(z), z.shape[1] + 2), dtype)
    factor[:, 2:], factor[:, side] = np.sqrt(2 * gamma) * z, -gamma * np.einsum("ij,ij->i", z, z)
    return factor, *np.unique(owner[rows], return_index=True)


class NumpyConcept(Concept):
    """The same bags from the same seed."""

    def _into_balls(self, z: np.ndarray, rows: np.ndarray, predicate: np.ndarray) -> None:
        radius = self.controls.epsilon
        z[rows] = z[rows] * (2 * radius) + (self.centres - radius)[predicate[rows]]

    def _strays(self, bags: Bags, rows: np.ndarray, barred: np.ndarray, rule: np.ndarray) -> np.ndarray:
        index, predicates = np.nonzero((bags.symbol[rows, None] == self.symbols) & barred[rule[rows]])
        rows = rows[index]
        for axes in (slice(0, 2), slice(2, None)):  # two axes rule out most pairs cheaply
            inside = (np.abs(bags.z[rows, axes] - self.centres[predicates, axes]) <= self.controls.epsilon).all(axis=1)
            rows, predicates = rows[inside], predicates[inside]
        return np.unique(rows)


def reward(columns: np.ndarray, label: np.ndarray, subset: np.ndarray, queries: np.ndarray, k: int) -> float:
    """From float32 columns of shape (features, rows). It ignores ties, which ours counts."""
    chosen = columns[subset]
    distances = np.einsum("ij,ij->j", chosen, chosen) - 2 * chosen[:, queries].T @ chosen
    distances[np.arange(len(queries)), queries] = np.inf
    votes, is_positive = label[np.argpartition(distances, k - 1)[:, :k]].sum(axis=1), label[queries] == 1
    return float(np.mean(votes[~is_positive, None] < votes[is_positive]))


def squared_distances(columns: np.ndarray, out: np.ndarray) -> None:
    """By BLAS, whose last bits depend on the CPU."""
    lengths = np.einsum("ij,ij->j", columns, columns)
    ones = np.ones_like(lengths)
    np.matmul(np.vstack([-2 * columns, lengths, ones]).T, np.vstack([columns, ones, lengths]), out=out)


def gaussian(distances: np.ndarray, gamma: float, out: np.ndarray) -> None:
    for first in range(0, len(out), _ROWS_IN_A_BLOCK):
        block = out[first : first + _ROWS_IN_A_BLOCK]
        np.exp(np.multiply(distances[first : first + _ROWS_IN_A_BLOCK], -gamma, out=block), out=block)


def solve(gram: np.ndarray, low: np.ndarray, high: np.ndarray, state: np.ndarray, tolerance: float) -> int:
    """The steps of `svm.solve`, on its `state`. Returns how many they were."""
    beta, residual, steps = state[0], state[1], 0
    floor = min(np.float32(-64), 2 * residual.min())
    while True:
        i = np.argmax(np.where(beta < high, residual - floor, 0))
        gap, curvature = residual[i] - residual, 2 - 2 * gram[i] + np.float32(1e-6)
        gain = np.where((beta > low) & (gap > np.float32(tolerance)), gap * gap / curvature, 0)
        j = np.argmax(gain)
        if gain[j] == 0 or beta[i] >= high[i]:
            return steps
        step = min(gap[j] / curvature[j], high[i] - beta[i], beta[j] - low[j])
        beta[i] = high[i] if step == high[i] - beta[i] else beta[i] + step
        beta[j] = low[j] if step == beta[j] - low[j] else beta[j] - step
        residual -= step * (gram[i] - gram[j])
        steps += 1
