"""Sums and maxima of the instance kernel over bags. No instances x instances matrix is ever held."""

import math
from collections.abc import Iterator

import numpy as np

from thesis.bags.container import Bags
from thesis.compute.gaussian import Pool, Side
from thesis.compute.jit import compiled


def _by_symbol(bags: Bags, symbols: np.ndarray) -> Iterator[Side]:
    """The instances that have each of these symbols."""
    z, owner = np.ascontiguousarray(bags.z, np.float64), bags.owner
    for symbol in symbols:
        (rows,) = (bags.symbol == symbol).nonzero()
        yield Side(z, rows, owner[rows])


def pooled(bags: Bags, other: Bags | None, gamma: float, largest: bool = False, dtype: type = np.float64) -> np.ndarray:
    """For each pair of bags, the sum of k over their pairs of instances, or the largest k.

    With `dtype` float32 it is twice as fast, and right to seven digits if gamma times a squared distance is about 1.
    """
    is_symmetric = other is None and not largest
    other = bags if other is None else other
    out, symbols = np.zeros((len(bags.sizes), len(other.sizes))), np.unique(other.symbol)
    pool = Pool(out, other.z.mean(axis=0, dtype=np.float64), gamma, largest, dtype)
    if is_symmetric:
        for side in _by_symbol(bags, symbols):
            pool.add(side, None)
        out = out + out.T
        out[np.diag_indices_from(out)] += bags.sizes  # each instance with itself
        return out
    for side, other_side in zip(_by_symbol(bags, symbols), _by_symbol(other, symbols), strict=True):
        pool.add(side, other_side)
    return out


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
