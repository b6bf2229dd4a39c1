"""Training records that queries may measure distances to."""

import numpy as np

from thesis.tools.construction.grammar.queries import LARGEST, Prototype
from thesis.tools.construction.records import Records

_MOST_PROTOTYPES = 512
_MOST_DISTANCES = 8_000_000  # prototypes times records: 32 MB
# Significant digits that are kept, so that the last bits of a sum do not enter a feature.
_MEAN_DIGITS = 12
_SCALE_DIGITS = 4
_STEPS = 64  # to a standard deviation. In whole steps a product is exact, and so the same with every BLAS


class Prototypes:
    """Records drawn from every row alike. With fewer than two `columns` there are none, since a threshold will do."""

    def __init__(self, records: Records, columns: list[str], rng: np.random.Generator) -> None:
        self.columns = columns
        if len(columns) > 1:
            self.drawn = _draw_records(records.owner, rng)
            points = np.column_stack([records.columns[column] for column in columns])
            self.points = points.clip(-LARGEST, LARGEST)
        else:
            self.drawn = np.zeros(0, np.int64)
            self.points = np.zeros((len(records.owner), 0))
        self.means = _rounded(np.nanmean(self.points, axis=0), _MEAN_DIGITS)
        deviations = np.maximum(np.nanstd(self.points, axis=0), 1 / LARGEST)
        self.scales = _rounded(deviations, _SCALE_DIGITS)

    def __len__(self) -> int:
        return len(self.drawn)

    def __getitem__(self, number: int) -> Prototype:
        point = self.points[self.drawn[number]]
        filled = np.where(np.isnan(point), self.means, point)
        return Prototype(
            columns=tuple(self.columns),
            values=tuple(filled.tolist()),
            scales=tuple(self.scales.tolist()),
            means=tuple(self.means.tolist()),
        )

    def distances(self) -> np.ndarray:
        """(prototypes, records), in the order of the true distances, but on another scale."""
        points = np.nan_to_num(np.rint(_STEPS * (self.points - self.means) / self.scales))
        squares = np.einsum("ij,ij->i", points, points)
        distances = -2 * points[self.drawn] @ points.T
        distances += squares
        distances += squares[self.drawn, None]
        return distances


def _draw_records(owner: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A record of a row that has many is less likely to be drawn, so that every row has about the same chance."""
    n_records = len(owner)
    affordable = max(_MOST_DISTANCES // n_records, 1)
    row_sizes = np.bincount(owner)[owner]
    order = np.argsort(rng.random(n_records) * row_sizes, kind="stable")
    return order[: min(_MOST_PROTOTYPES, affordable)]


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values])
