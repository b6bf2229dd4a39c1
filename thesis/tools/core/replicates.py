"""Rows that come from one subject, which lie close together in all columns, or in those that are stable.

Rows are shuffled here, so the first few are a fair sample. They are the *anchors*, whose neighbours are looked at.
Distances are sums of whole numbers, so every CPU finds the same groups.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from thesis.tools.core.copies import far_more
from thesis.tools.core.numerics import TINY
from thesis.tools.core.stable import stable_columns
from thesis.tools.core.target import outputs_of

_ANCHORS = 256
_CELLS = 4_000_000  # distances that are held at once
_LEAST_SUBJECTS = 8  # fewer clusters than this are kinds of rows, not subjects
_REPLICATED = 0.3  # the share of the rows that must have replicates
_GAP = 2.0  # at a subject's edge, the distance to the next neighbours grows this many times faster than further out
_NOISE = 40  # over the rows: what chance adds to that in a small table
_SPARSE = 0.6  # a column in which two rows agree more often than this
_DETAIL = 2.5  # the columns must tell apart n to this power of rows. With less, strangers come close too
_ROWS_PER_COLUMN = 8  # with fewer, the subjects themselves make the columns look correlated
_SHRINKAGE = 0.05  # of the mean variance; it keeps a direction of rounding errors from being blown up
_LENGTH = 1000  # so that a squared distance is exact in single precision
_SHARED = 0.5  # of a row's squared difference in the target from a stranger, at most, for that from a replicate
_MOST_LINKS = 16  # of one row: enough to hold a subject together
_VOTES = 4  # rounds in which each row takes the commonest label among its links
_MANY_VALUES = 16  # a column with fewer repeats its values anyway


def subjects(ranks: np.ndarray, target: np.ndarray, least_subjects: int) -> np.ndarray | None:
    """A number that the rows of one subject share; or None, unless at least so many subjects show in `ranks` (d, n)."""
    n_rows = ranks.shape[1]
    most_rows = n_rows // max(least_subjects, _LEAST_SUBJECTS)
    if len(ranks) < 2 or most_rows < 2:
        return None
    found = None
    agreements = np.array([_agreement(column) for column in ranks])
    if -np.log(agreements[agreements <= _SPARSE]).sum() >= _DETAIL * np.log(n_rows):
        found = _by_distance(ranks, _points, most_rows)
    if found is None:
        stable = stable_columns(ranks[agreements < 1 / _MANY_VALUES], target)
        if len(stable):
            found = _by_distance(stable, _plain_points, most_rows)
        if found is not None and not _share_their_target(found, _plain_points(stable), target):
            return None
    return found


def _share_their_target(subject: np.ndarray, points: np.ndarray, target: np.ndarray) -> bool:
    """Whether a row's target is clearly more like its replicates' than like that of the nearest stranger.

    Rounded values and shared circumstances make lumps too, in a few columns. They do no harm unless this holds.
    """
    anchors = _anchors(len(points))
    distances = _distances(points, anchors)
    is_replicate = subject[anchors, None] == subject
    outputs = outputs_of(target)

    def mismatch(candidates: np.ndarray) -> float:
        nearest = np.where(candidates, distances, np.inf).argmin(axis=1)
        return float(((outputs[anchors] - outputs[nearest]) ** 2).sum())

    return mismatch(is_replicate) < _SHARED * mismatch(~is_replicate)


def _plain_points(ranks: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(ranks.T, np.float32)


def _points(ranks: np.ndarray) -> np.ndarray:
    """(n, any) the rows as points of one length, with whole coordinates. Sparse columns would only hide the rest.

    Where the rows are many enough, the columns are made uncorrelated, so that each direction counts once.
    """
    values = ranks[[_agreement(column) <= _SPARSE for column in ranks]].T.astype(float)
    values -= values.mean(axis=0)
    n_rows, n_columns = values.shape
    if 0 < n_columns * _ROWS_PER_COLUMN <= n_rows:
        variances, axes = np.linalg.eigh(values.T @ values)
        values = values @ (axes / np.sqrt(variances + _SHRINKAGE * variances.mean())) @ axes.T
    lengths = np.linalg.norm(values, axis=1, keepdims=True) + TINY
    return np.rint(_LENGTH * values / lengths).astype(np.float32)


def _agreement(column: np.ndarray) -> float:
    """The chance that two rows have the same rank."""
    return float(((np.bincount(column) / len(column)) ** 2).sum())


def nearest_rows(ranks: np.ndarray, n_anchors: int, count: int) -> np.ndarray:
    """(anchors, count) the nearest other rows of each of the first rows."""
    points = _points(ranks)
    anchors = np.arange(min(n_anchors, len(points)))
    nearest = []
    for rows in np.array_split(anchors, 1 + len(anchors) * len(points) // _CELLS):
        without_ties = _distances(points, rows).astype(float) * len(points) + np.arange(len(points))
        nearest.append(np.argpartition(without_ties, count, axis=1)[:, :count])
    return np.sort(np.concatenate(nearest), axis=1)


def _distances(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(rows, n) squared distances. That of a row from itself is infinite."""
    squares = np.einsum("ij,ij->i", points, points)
    distances = (-2 * points[rows]) @ points.T
    distances += squares
    distances += squares[rows, None]
    distances[np.arange(len(rows)), rows] = np.inf
    return distances


def _anchors(n_rows: int) -> np.ndarray:
    return np.arange(min(n_rows, _ANCHORS, _CELLS // n_rows))


def _by_distance(ranks: np.ndarray, as_points: Callable[[np.ndarray], np.ndarray], most_rows: int) -> np.ndarray | None:
    points = as_points(ranks)
    radius = _radius(points, most_rows)
    if radius is None:
        return None
    anchors = _anchors(len(points))
    independent = as_points(np.random.default_rng(0).permuted(ranks, axis=1))
    n_close = np.count_nonzero(_distances(points, anchors) <= radius)
    by_chance = np.count_nonzero(_distances(independent, anchors) <= radius)
    if not far_more(int(n_close), int(by_chance)):  # a few coarse columns put rows on a grid, which has gaps too
        return None
    return _communities(_links(points, radius))


def _radius(points: np.ndarray, most_rows: int) -> float | None:
    """The squared distance within which a row has only its replicates, if there is a gap between those and the rest.

    Among unrelated rows, twice as many neighbours always lie about as many times further away.
    """
    n_rows = len(points)
    counts = np.unique(np.geomspace(1, most_rows // 2, 32).astype(int))
    nearest = np.sort(_distances(points, _anchors(n_rows)), axis=1)
    near, beyond, far = (
        1 + np.quantile(nearest[:, times * counts - 1].astype(float), _REPLICATED, axis=0) for times in (1, 2, 8)
    )
    at_edge = np.log(beyond / near)
    further_out = np.log(far / beyond) / 2
    gaps = at_edge / (further_out + 1 / n_rows)
    best = gaps.argmax()
    return float(np.sqrt(near[best] * beyond[best])) if gaps[best] > _GAP + _NOISE / n_rows else None


def _links(points: np.ndarray, radius: float) -> sparse.csr_array:
    """(n, n) each row is linked to itself, to its nearest neighbour, and to the first few within the radius."""
    n_rows = len(points)
    pairs = [np.tile(np.arange(n_rows), (2, 1))]
    for rows in np.array_split(np.arange(n_rows), 1 + n_rows**2 // _CELLS):
        distances = _distances(points, rows)
        reach = np.maximum(distances.min(axis=1, keepdims=True), radius)
        row, neighbour = np.divmod(np.flatnonzero(distances <= reach), n_rows)
        is_early = np.arange(len(row)) - np.searchsorted(row, row) < _MOST_LINKS
        pairs.append(np.array([rows[row[is_early]], neighbour[is_early]]))
    starts, ends = np.concatenate(pairs, axis=1)
    links = sparse.csr_array((np.ones(len(starts)), (starts, ends)), (n_rows, n_rows))
    return links.maximum(links.T)


def _communities(links: sparse.csr_array) -> np.ndarray:
    """Label propagation (Raghavan, Albert and Kumara, 2007), in which one stray link cannot join two subjects."""
    rows = np.arange(links.shape[0])
    label = rows
    for _ in range(_VOTES):
        votes = (links @ sparse.csr_array((np.ones(len(rows)), (rows, label)), links.shape)).tocoo()
        best_first = np.lexsort((votes.col, -votes.data, votes.row))
        label = votes.col[best_first[np.searchsorted(votes.row[best_first], rows)]]
    return label
