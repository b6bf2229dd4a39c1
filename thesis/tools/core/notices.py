"""The warnings that our estimators give, and the sentences that they share."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

_RESTATES = {False: 0.85, True: 0.95}  # held-out score of one column, for classes (3 errors in 100) and for quantities
LEAST_LEAK_ROWS = 50  # in fewer, one good column among thousands separates the classes honestly
_FEW_COPIES = 0.01  # of the rows: too few to flatter any model, so they pass in silence


class ChanceWarning(UserWarning):
    """Nothing that was found predicts the target better than a search through noise would."""


class SelectionWarning(UserWarning):
    """Something in the data may mislead the selection: a tiny class, repeated rows, an order, an identifier, a leak."""


def about_index(X: Any, y: Any) -> Iterator[str]:
    if not (isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)) or X.index.equals(y.index):
        return
    if X.index.is_unique and y.index.is_unique and X.index.isin(y.index).all():
        yield (
            "X and y have the same index in another order, and rows are matched by position. "
            "If the index is what matches them, pass y.loc[X.index]."
        )


def about_copies(copies: int, rows: int) -> Iterator[str]:
    if copies > _FEW_COPIES * rows:
        yield (
            f"Duplicate rows: {copies:,} repeat an earlier row in every column. Each was kept with that row, "
            "so that none is tested on its own copy."
        )


def about_leak(suspect: str, score: float, rows: int, regression: bool) -> Iterator[str]:
    """Of a `suspect` with this `score` of its own in so many held-out `rows`."""
    if score >= _RESTATES[regression] and rows >= LEAST_LEAK_ROWS:
        yield (
            f"{suspect} explains {score:.0%} of the target in held-out rows. "
            "If it restates the target, or is known only afterwards, it is a leak: drop it."
        )
