"""Sums and maxima of the instance kernel over bags, in tiles: no instances x instances matrix is ever held."""

import math

import numpy as np

from thesis.bags.container import Bags
from thesis.compute.exponential import exponential
from thesis.compute.jit import compiled

_TILE = 256  # instances on a side: a tile of float64 then takes half a megabyte, and stays in the cache
_UNDERFLOW = -700.0  # below the exponential of this, floats are no longer normal


@compiled(inline="always")
def _similarity(x: float) -> float:
    """exp(x) to nine digits or more, for x at most 0 but for rounding."""
    x = x if x > _UNDERFLOW else _UNDERFLOW
    return exponential(x if x < 0.0 else 0.0, 9, 11)


@compiled(fastmath={"contract"})
def _pool(
    tile: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    largest: bool,
    out: np.ndarray,
    pooled: np.ndarray,
) -> None:
    """Add exp(tile[i, j]) to out[left[i], right[j]], or keep the largest. Rows of one bag are adjacent."""
    pooled[:] = -np.inf if largest else 0.0
    for i in range(len(left)):
        row = tile[i]
        if largest:
            for j in range(len(row)):
                pooled[j] = max(pooled[j], row[j])
        else:
            for j in range(len(row)):
                pooled[j] += _similarity(row[j])
        if i + 1 == len(left) or left[i + 1] != left[i]:
            target = out[left[i]]
            if largest:
                for j in range(len(row)):
                    pooled[j] = _similarity(pooled[j])
            total = 0.0
            for j in range(len(row)):
                total = max(total, pooled[j]) if largest else total + pooled[j]
                if j + 1 == len(row) or right[j + 1] != right[j]:
                    at = np.uint64(right[j])
                    target[at] = max(target[at], total) if largest else target[at] + total
                    total = 0.0
            pooled[:] = -np.inf if largest else 0.0


def _factor(z: np.ndarray, centre: np.ndarray, gamma: float, side: int) -> np.ndarray:
    """Rows for which side 0 times side 1 is -gamma · squared distance."""
    rows = np.ones((len(z), z.shape[1] + 2))
    body = rows[:, 2:]
    np.subtract(z, centre, out=body)  # far from the origin, the product would cancel badly
    body *= math.sqrt(2 * gamma)
    rows[:, side] = -0.5 * np.einsum("ij,ij->i", body, body)
    return rows


def pooled(bags: Bags, other: Bags | None, gamma: float, largest: bool = False) -> np.ndarray:
    """For each pair of bags, the sum of k over their pairs of instances, or the largest k."""
    symmetric = other is None and not largest
    other = bags if other is None else other
    out, centre = np.zeros((len(bags.sizes), len(other.sizes))), other.z.mean(axis=0)
    buffer, line = np.empty(_TILE * _TILE), np.empty(_TILE)
    owners = bags.owner, other.owner
    for symbol in np.unique(other.symbol):
        members = np.flatnonzero(bags.symbol == symbol), np.flatnonzero(other.symbol == symbol)
        a, b = _factor(bags.z[members[0]], centre, gamma, 0), _factor(other.z[members[1]], centre, gamma, 1)
        left, right = owners[0][members[0]], owners[1][members[1]]
        for i in range(0, len(a), _TILE):
            for j in range(i if symmetric else 0, len(b), _TILE):
                rows, columns = left[i : i + _TILE], right[j : j + _TILE]
                tile = buffer[: len(rows) * len(columns)].reshape(len(rows), -1)
                np.matmul(a[i : i + _TILE], b[j : j + _TILE].T, out=tile)
                if symmetric and i == j:  # count each pair once; the transpose is added below
                    np.fill_diagonal(tile, 0)
                    tile -= math.log(2)
                _pool(tile, rows, columns, largest, out, line[: len(columns)])
    return out + out.T if symmetric else out


@compiled(fastmath={"reassoc", "contract"})
def _self_sums(z: np.ndarray, symbol: np.ndarray, start: np.ndarray, gamma: float, out: np.ndarray) -> None:
    for bag in range(len(out)):
        out[bag] = start[bag + 1] - start[bag]
        for i in range(start[bag], start[bag + 1]):
            for j in range(start[bag], i):
                if symbol[i] == symbol[j]:
                    distance = 0.0
                    for axis in range(z.shape[1]):
                        distance += (z[i, axis] - z[j, axis]) ** 2
                    out[bag] += 2 * math.exp(-gamma * distance)


def self_sums(bags: Bags, gamma: float) -> np.ndarray:
    """The diagonal of `pooled(bags, None, gamma)`."""
    out, symbol = np.empty(len(bags.sizes)), np.unique(bags.symbol, return_inverse=True)[1]
    _self_sums(np.ascontiguousarray(bags.z), symbol, bags.start, float(gamma), out)
    return out
