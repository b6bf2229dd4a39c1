"""What a user must know before trusting a selection, in sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.selection.sample import Sample, tiny_classes
from thesis.selection.validation import Data, Request, Selection

_RESTATES = {False: 0.85, True: 0.95}  # held-out score of one column, for classes (3 errors in 100) and for quantities
_LEAST_LEAK_ROWS = 50  # in fewer, one good column among thousands separates the classes honestly
_LEAST_COUNTER_ROWS = 20
_FEW_COPIES = 0.01  # of the rows: too few to flatter any model, so they are merged in silence
_LISTED = 5  # names in one sentence


class ChanceWarning(UserWarning):
    """No subset predicts the target better than a search through noise would."""


class SelectionWarning(UserWarning):
    """Something in the data may mislead the selection: a tiny class, repeated rows, an order, an identifier, a leak."""


def listed(names: list[Any]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(repr, names[:_LISTED])) + more


def name_of(table: Any, column: int) -> Any:
    return table.columns[column : column + 1].tolist()[0] if isinstance(table, pd.DataFrame) else int(column)


def about_index(X: Any, y: Any) -> Iterator[str]:
    if not (isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)) or X.index.equals(y.index):
        return
    if X.index.is_unique and y.index.is_unique and X.index.isin(y.index).all():
        yield (
            "X and y have the same index in another order, and rows are matched by position. "
            "If the index is what matches them, pass y.loc[X.index]."
        )


def about_rows(sample: Sample, data: Data, request: Request) -> Iterator[str]:
    yield from sample.encoded.notices
    if not sample.regression and len(tiny := tiny_classes(sample.target)):
        labels = np.asarray(data.y, object).ravel()[sample.source]
        members = [labels[sample.target == c] for c in tiny[:_LISTED]]
        classes = ", ".join(f"{np.asarray(rows[0]).tolist()!r} ({len(rows)})" for rows in members)
        more = f" and {len(tiny) - _LISTED} more" if len(tiny) > _LISTED else ""
        yield (
            f"Some classes have very few rows: {classes}{more}. They count by their rows, not as whole classes. "
            "Check for a mistyped label."
        )
    if sample.copies > _FEW_COPIES * len(sample.rows):
        yield (
            f"Duplicate rows: {sample.copies:,} repeat an earlier row in every column. Each was kept with that row, "
            "so that none is tested on its own copy."
        )
    if sample.ordered and data.groups is None and (request.cv is None or isinstance(request.cv, int)):
        yield (
            "The rows look ordered, as in a time series: neighbouring rows resemble each other, so shuffled folds "
            "flatter any column that drifts. Pass a time-aware cv, such as TimeSeriesSplit() or --time-order; "
            "or groups, if neighbouring rows come from one subject or place."
        )


def _counts_rows(table: Any, column: int) -> bool:
    """Whether a column is a row number: distinct whole numbers that never turn back, or that leave no gap."""
    values = table.iloc[:, column] if isinstance(table, pd.DataFrame) else table[:, [column]]
    values = np.asarray(values.toarray() if sparse.issparse(values) else values).ravel()
    if values.dtype.kind not in "iuf" or len(values) < _LEAST_COUNTER_ROWS or (values % 1 != 0).any():
        return False
    steps = np.diff(values.astype(float))
    return bool((steps > 0).all() or (steps < 0).all() or (np.diff(np.sort(values)) == 1).all())


def about_columns(sample: Sample, data: Data, request: Request, selection: Selection) -> Iterator[str]:
    n = len(sample.rows)
    for column in selection.order[len(request.included) : selection.size].tolist():
        name, levels = name_of(data.table, column), sample.encoded.levels.get(column)
        score = selection.alone.get(column, 0.0)
        if _counts_rows(data.table, column) or (levels is not None and levels.max() > 0.9 * n > _LEAST_COUNTER_ROWS):
            yield (
                f"Column {name!r} looks like a row number or an identifier, and was selected. "
                "It says nothing about new rows: drop it."
            )
        elif score >= _RESTATES[sample.regression] and n >= _LEAST_LEAK_ROWS:
            yield (
                f"Column {name!r} alone explains {score:.0%} of the target in held-out rows. "
                "If it restates the target, or is known only afterwards, it is a leak: drop it."
            )
