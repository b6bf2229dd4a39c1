"""Training records that queries may measure distances to."""

import numpy as np

from thesis.tools.construction.grammar.queries import LARGEST, Prototype
from thesis.tools.construction.records import Records

_MOST_PROTOTYPES = 512
_MOST_DISTANCES = 8_000_000  # prototypes times records: 32 MB


class Prototypes:
    """Records drawn from every row alike. With fewer than two `columns` there are none, since a threshold will do."""

    def __init__(self, records: Records, columns: list[str], rng: np.random.Generator) -> None:
        self.columns, self.drawn, owner = columns, np.zeros(0, np.int64), records.owner
        self.points = np.zeros((len(owner), 0))
        if len(columns) > 1:
            count = min(len(owner), _MOST_PROTOTYPES, max(_MOST_DISTANCES // len(owner), 1))
            self.drawn = np.argsort(rng.random(len(owner)) * np.bincount(owner)[owner], kind="stable")[:count]
            self.points = np.column_stack([records.columns[column] for column in columns]).clip(-LARGEST, LARGEST)
        self.means = _rounded(np.nanmean(self.points, axis=0), 12)
        self.scales = _rounded(np.maximum(np.nanstd(self.points, axis=0), 1 / LARGEST), 4)

    def __len__(self) -> int:
        return len(self.drawn)

    def __getitem__(self, number: int) -> Prototype:
        values = self.points[self.drawn[number]]
        values = np.where(np.isnan(values), self.means, values)
        return Prototype(tuple(self.columns), *(tuple(a.tolist()) for a in (values, self.scales, self.means)))

    def distances(self) -> np.ndarray:
        """(prototypes, records), in the order of the true distances."""
        # In whole 64ths of a standard deviation, the product is exact, and so the same with every BLAS.
        points = np.nan_to_num(np.rint(64 * (self.points - self.means) / self.scales))
        squares = np.einsum("ij,ij->i", points, points)
        distances = -2 * points[self.drawn] @ points.T
        distances += squares
        distances += squares[self.drawn, None]
        return distances


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values])
