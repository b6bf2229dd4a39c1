"""Kernels between bags: the averaging kernel of slide 11, and three others for slide 20's open question."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import euclidean_distances

from thesis.bags.container import Bags, first_names, listed, packed
from thesis.bags.pooling import pooled, self_sums
from thesis.common.checks import check_number

KERNELS = ("averaging", "mean-embedding", "min-max", "max-similarity")
KernelFunction = Callable[[Any, Any], ArrayLike]  # from two lists of bags to their Gram matrix
_PROTOTYPES = 2000  # training instances in the max-similarity embedding, which bounds its cost
MOST_BAGS = 20_000  # their matrix takes 3.2 GB, and a fit holds up to four such at once


def check_matrix_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MOST_BAGS**2:
        raise ValueError(
            f"The kernel's matrix for {n_rows:,} by {n_columns:,} bags would take {8e-9 * n_rows * n_columns:.1f} GB. "
            f"The limit is {MOST_BAGS:,} by {MOST_BAGS:,}. Use a sample of the bags, or thesis.FuseConstructor."
        )


def averaging_kernel(
    bags: Iterable[ArrayLike],
    other: Iterable[ArrayLike] | None = None,
    *,
    gamma: float = 1.0,
    norm: str | None = "size",
    symbols: Iterable[ArrayLike] | None = None,
    other_symbols: Iterable[ArrayLike] | None = None,
) -> np.ndarray:
    """K(x, z) = Σᵢ Σⱼ exp(-gamma · ‖xᵢ - zⱼ‖²) / (norm(x) norm(z)), for lists of 2-D arrays.

    `norm` is the bag's "size", its norm in "feature" space, or None. With `symbols` (an array for each bag),
    only instances of the same symbol count. With the training bags as `other`, a row of the result is the
    propositionalization of a bag (slide 10).

    >>> averaging_kernel([[[0.0], [100.0]], [[0.0]]]).round(2).tolist()
    [[0.5, 0.5], [0.5, 1.0]]
    """
    if other is not None and (symbols is None) != (other_symbols is None):
        raise ValueError("Give both symbols and other_symbols, or neither.")
    bags = listed(bags)
    left = packed(bags, symbols)
    right = None if other is None else packed(other, other_symbols, left.z.shape[1], first_names(bags))
    check_matrix_size(len(left.sizes), len((right or left).sizes))
    return averaging(left, right, gamma, norm)


def check_norm(norm: str | None) -> None:
    if norm not in ("size", "feature", None):
        raise ValueError(f"norm must be 'size', 'feature' or None, not {norm!r}.")


def averaging(
    bags: Bags, other: Bags | None, gamma: float, norm: str | None = "size", dtype: type = np.float64
) -> np.ndarray:
    check_number(gamma, "gamma")
    check_norm(norm)
    gram = pooled(bags, other, gamma, dtype=dtype)
    if norm == "size":
        gram /= np.outer(bags.sizes, (other or bags).sizes)
    elif norm == "feature":
        own = [gram.diagonal()] * 2 if other is None else [self_sums(side, gamma) for side in (bags, other)]
        gram /= np.sqrt(np.outer(own[0], own[1]))
    return gram


def _checked_gram(function: KernelFunction, bags: Bags, other: Bags) -> np.ndarray:
    gram, shape = np.asarray(function(bags.unpacked(), other.unpacked()), float), (len(bags.sizes), len(other.sizes))
    if gram.shape != shape:
        raise ValueError(f"The kernel must return a matrix of shape {shape}, a row for each bag, not {gram.shape}.")
    if not np.isfinite(gram).all():
        raise ValueError("The kernel returned infinity or NaN.")
    return gram


class BagKernel:
    """One of `KERNELS`, or a function, fitted to training bags. `gram` is their matrix; a call gives other bags' rows.

    The last three of `KERNELS` are Gaussian in an embedding of the bag, with the mean squared distance between training
    bags as the width. The embeddings are: the mean of the instances in feature space; each coordinate's least
    and greatest value, for each symbol; and the greatest similarity to each of some training instances.
    """

    def __init__(self, name: str | KernelFunction, train: Bags, gamma: float, norm: str | None = "size") -> None:
        if not callable(name) and name not in KERNELS:
            raise ValueError(f"kernel must be a function or one of {', '.join(KERNELS)}, not {name!r}.")
        check_number(gamma, "gamma")
        self.name, self.train, self.gamma, self.norm = name, train, gamma, norm
        if callable(name):
            self.gram = _checked_gram(name, train, train)
            return
        if name == "averaging":
            self.gram = averaging(train, None, gamma, norm)
            return
        if name == "mean-embedding":
            inner = averaging(train, None, gamma)
            self._own = inner.diagonal().copy()
            distances = self._own[:, None] + self._own - 2 * inner
        else:
            self._embedded = self._embed(train)
            distances = euclidean_distances(self._embedded, squared=True)
        self._width = max(distances.mean(), 1e-12)
        self.gram = np.exp(-distances / self._width)

    @cached_property
    def gram(self) -> np.ndarray:
        """The training bags' matrix. It may be deleted to free its memory, and is then computed again if it is read."""
        return BagKernel(self.name, self.train, self.gamma, self.norm).gram

    def as_plain_data(self) -> dict[str, Any]:
        """Its attributes but `gram` as arrays, whose pickle names none of our classes."""
        kept = {name: value for name, value in vars(self).items() if name != "gram"}
        return kept | {"train": self.train._asdict()}

    @classmethod
    def from_plain_data(cls, data: dict[str, Any]) -> "BagKernel":
        kernel = cls.__new__(cls)
        vars(kernel).update(data, train=Bags(**data["train"]))
        return kernel

    def __call__(self, bags: Bags) -> np.ndarray:
        if callable(self.name):
            return _checked_gram(self.name, bags, self.train)
        if self.name == "averaging":
            return averaging(bags, self.train, self.gamma, self.norm)
        if self.name == "mean-embedding":
            own = self_sums(bags, self.gamma) / bags.sizes**2
            distances = own[:, None] + self._own - 2 * averaging(bags, self.train, self.gamma)
        else:
            distances = euclidean_distances(self._embed(bags), self._embedded, squared=True)
        return np.exp(-distances / self._width)

    def of_instances(self, z: np.ndarray, symbol: np.ndarray) -> np.ndarray:
        """A row for each instance, taken as a bag of its own.

        Under max-similarity a lone instance resembles no bag, so it is added to the average training bag.
        """
        alone = Bags(z, symbol, np.arange(len(z) + 1))
        if self.name != "max-similarity":
            return self(alone)
        embedded = np.maximum(self._embed(alone), self._embedded.mean(axis=0))
        return np.exp(-euclidean_distances(embedded, self._embedded, squared=True) / self._width)

    def _embed(self, bags: Bags) -> np.ndarray:
        train = self.train
        if self.name == "max-similarity":
            some = np.random.default_rng(0).permutation(len(train.z))[:_PROTOTYPES]
            prototypes = Bags(train.z[some], train.symbol[some], np.arange(len(some) + 1))
            return pooled(bags, prototypes, self.gamma, largest=True)
        symbols, owner = np.unique(train.symbol), bags.owner
        # A bag without a symbol gets the mean training instance as both extremes.
        extremes = np.tile(train.z.mean(axis=0), (len(bags.sizes), len(symbols), 2, 1))
        for index, symbol in enumerate(symbols):
            rows = np.flatnonzero(bags.symbol == symbol)
            holders, starts = np.unique(owner[rows], return_index=True)
            for side, extreme in enumerate((np.minimum, np.maximum)):
                extremes[holders, index, side] = extreme.reduceat(bags.z[rows], starts)
        return extremes.reshape(len(extremes), -1)
