"""The sentences that the warnings of our estimators share.

Each `about_` function yields its sentence if there is something to say, and otherwise nothing.
"""

from collections.abc import Iterator

# The held-out score from which one column may merely restate the target
_LEAK_SCORE_OF_CLASSES = 0.85  # about 3 errors in 100
_LEAK_SCORE_OF_QUANTITY = 0.95
LEAST_LEAK_ROWS = 50  # in fewer, one good column among thousands separates the classes honestly
_FEW_COPIES = 0.01  # of the rows: too few to flatter any model, so they pass in silence


def cut_short_notice(max_time: float | None) -> str:
    return f"max_time={max_time} cut the search short. More time may find more."


def about_copies(copies: int, rows: int) -> Iterator[str]:
    """Say so if more than a few of the `rows` are copies of another."""
    if copies > _FEW_COPIES * rows:
        yield (
            f"Duplicate rows: {copies:,} repeat an earlier row in every column. Each was kept with that row, "
            "so that none is tested on its own copy."
        )


def about_leak(suspect: str, score: float, rows: int, regression: bool) -> Iterator[str]:
    """Say so if a `suspect` column alone has a `score`, in so many held-out `rows`, that is too good to be true."""
    leak_score = _LEAK_SCORE_OF_QUANTITY if regression else _LEAK_SCORE_OF_CLASSES
    if score >= leak_score and rows >= LEAST_LEAK_ROWS:
        yield (
            f"{suspect} explains {score:.0%} of the target in held-out rows. "
            "If it restates the target, or is known only afterwards, it is a leak: drop it."
        )
