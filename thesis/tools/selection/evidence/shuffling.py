"""Whether a wide table holds any signal, by a permutation test.

With tens of rows and thousands of correlated columns, no one column can pass Bonferroni's bar, and trees learn little.
Yet many weak columns together may stand well clear of what shuffled targets give.
"""

import numpy as np
from scipy.stats import rankdata

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import LEAST_VARIANCE
from thesis.tools.core.significance import whitened
from thesis.tools.selection.evidence.additive import Additive

_SHUFFLES = 999
_LEVEL = 0.01
_COUNTS = (1, 8, 64, 512)  # of the strongest columns, whose strengths are added up; and of all
_MOST_PRODUCTS = 20_000_000_000  # about a second's work. A larger table is read in part
_CELLS_AT_ONCE = 4_000_000


def beats_shuffles(dataset: Dataset, given: list[np.ndarray]) -> bool:
    """Whether a table with more columns than rows passes the test, beyond the `given` effects. No series does."""
    if len(dataset.columns) <= len(dataset.rows) or dataset.times is not None:
        return False
    rows = np.arange(len(dataset.rows))
    if dataset.groups is not None:
        _, rows = np.unique(dataset.groups, return_index=True)  # one of each, since only those may be shuffled
    outputs = Additive(dataset, given).unexplained(dataset.outputs.T)[:, rows]
    return _p_value(dataset, rows, outputs) <= _LEVEL


def _p_value(dataset: Dataset, rows: np.ndarray, outputs: np.ndarray) -> float:
    """The chance that a shuffled target would go as well with its best few columns, or with all of them.

    `outputs` are (any, rows). The best of several sums is taken, and the shuffles pay for that choice too.
    """
    outputs, _ = whitened(outputs - outputs.mean(axis=1, keepdims=True))
    n_outputs, n_rows = outputs.shape
    n_read = int(np.clip(_MOST_PRODUCTS // (_SHUFFLES * outputs.size), 1, len(dataset.columns)))
    values = dataset.codes(list(range(n_read)))[:, rows].astype(np.float32)
    values /= np.sqrt(values.var(axis=1, keepdims=True) + LEAST_VARIANCE)

    rng = np.random.default_rng(0)
    orders = np.array([np.arange(n_rows), *(rng.permutation(n_rows) for _ in range(_SHUFFLES))])
    counts = np.unique(np.minimum([*_COUNTS, n_read], n_read))
    sums = []
    for some in np.array_split(orders, min(len(orders), 1 + len(orders) * n_outputs * n_read // _CELLS_AT_ONCE)):
        products = outputs.astype(np.float32)[:, some].reshape(-1, n_rows) @ values.T
        strengths = (products.reshape(n_outputs, len(some), n_read) ** 2).sum(axis=0)
        sums.append(np.sort(strengths, axis=1)[:, ::-1].cumsum(axis=1, dtype=float)[:, counts - 1])
    best_places = rankdata(-np.concatenate(sums), method="max", axis=0).min(axis=1)
    return float(np.mean(best_places <= best_places[0]))
