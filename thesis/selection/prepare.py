"""From a sample and its residuals to the problem that the tree search solves."""

import numpy as np

from thesis.compute.neighbours import make_points
from thesis.selection.guide import Guide
from thesis.selection.ordering import in_turns
from thesis.selection.problem import Problem, make_problem
from thesis.selection.sample import Sample

MOST_ROWS = 3000  # searched for neighbours, rare classes first; an iteration's time grows with them
_SPREAD_PAIRS = 256  # of rows, which estimate a column's spread to about 5%
_SPREAD_FLOOR = 0.02  # of the largest squared difference, so that one rare value cannot look like evidence
_LEAST_NEIGHBOURS, _MOST_NEIGHBOURS = 5, 15  # the thesis's value, and where picking them begins to dominate the time


def _spread(coarse: np.ndarray, cap: np.ndarray) -> np.ndarray:
    a, b = coarse[:_SPREAD_PAIRS][:-1], coarse[1:_SPREAD_PAIRS]
    gaps = np.minimum(np.maximum(a, b) - np.minimum(a, b), cap)
    variance = (gaps.astype(np.uint16) ** 2).mean(axis=0) - gaps.mean(axis=0) ** 2
    return np.sqrt(2 * variance + _SPREAD_FLOOR * np.maximum(cap, 1.0) ** 2)


def _neighbours(rows: int) -> int:
    """The usual square-root rule, and never more than a third of the rows."""
    return min(int(np.clip(np.sqrt(rows) / 3, _LEAST_NEIGHBOURS, _MOST_NEIGHBOURS)), max(1, rows // 3))


def prepare(sample: Sample, columns: np.ndarray, target: np.ndarray, k: int | None = None) -> tuple[Problem, Guide]:
    """The problem's feature f is the sample's column `columns[f]`. A `target` of floats means regression."""
    kept = np.sort(in_turns(sample.label)[:MOST_ROWS])
    encoded, rows, places = sample.encoded, sample.rows[kept], sample.columns[columns]
    target = target[kept]
    if target.dtype.kind == "f":
        target = (target - target.mean()) / max(target.std(), 1e-300)
    first = np.cumsum([0, *(1 + len(encoded.extra.get(place, ())) for place in places.tolist())])
    codes = np.empty((first[-1], len(rows)), np.int16)
    codes[first[:-1]] = encoded.codes[np.ix_(places, rows)]
    for f in np.flatnonzero(np.diff(first) > 1).tolist():
        codes[first[f] + 1 : first[f + 1]] = encoded.extra[places[f]][:, rows]
    groups = None if sample.groups is None else sample.groups[kept]
    points = make_points(codes, first, min(k or _neighbours(len(rows)), len(rows) - 1), groups)
    coarse, cap = np.ascontiguousarray(encoded.coarse[np.ix_(places, rows)].T), encoded.cap[places]
    return make_problem(points, target), Guide(coarse, cap, _spread(coarse, cap))
