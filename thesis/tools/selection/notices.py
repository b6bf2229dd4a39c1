"""What may mislead a selection, in sentences."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from thesis.common import schema
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.notices import about_copies, about_leak
from thesis.tools.core.target import tiny_classes
from thesis.tools.core.terms import ComparedPair
from thesis.tools.selection.proposers.discovery import Discovery

_MOST_LISTED = 5  # classes in one sentence
_SUSPECTS = 2  # a column that restates the target is ranked first, or next to it

_SERIES = (
    "The rows look like a series, in which neighbours resemble each other. The tests allow for that, and whole blocks "
    "of rows were held out. To test on later rows only, pass cv=TimeSeriesSplit() or --time-order. "
    "If the rows are independent, pass groups=range(len(X))."
)
_OUT_OF_TIME = (
    "The search hardly ran: its time was up before all pairs and triples were screened, so columns that "
    "matter only together may be missing. Allow more with max_time."
)


def about(discovery: Discovery, data: Inputs, kept: list[int]) -> list[str]:
    """All notices for one selection. `kept` are the selected columns, best first, without the included ones."""
    dataset = discovery.dataset
    notices = list(dataset.encoded.notices)
    notices += _about_tiny_classes(dataset, data)
    notices += about_copies(dataset.copies, len(dataset.rows))
    notices += _about_dependence(dataset, discovery.request.cv)
    notices += _about_comparisons(discovery, kept)
    notices += _about_single_columns(discovery, kept)
    if discovery.budget.cut_short and not discovery.is_screened:
        notices.append(_OUT_OF_TIME)
    return notices


def about_chance(has_included: bool) -> str:
    """The warning that the selection may be noise."""
    beyond = ", beyond the included columns," if has_included else ""
    return (
        f"Nothing beats chance: no subset predicts the target{beyond} better than noise would. "
        "Do not trust this selection."
    )


def _about_dependence(dataset: Dataset, cv: Any) -> Iterator[str]:
    if dataset.has_replicates and dataset.groups is not None:
        yield (
            f"The {len(dataset.rows):,} rows look like replicates of about {dataset.groups.max() + 1:,} subjects. "
            "Those of one subject count as one, and stay on one side of every shuffled split. "
            "If you know the subjects, pass them as groups. "
            "If the rows are independent, pass groups=range(len(X))."
        )
    elif dataset.times is not None and dataset.groups is None and (cv is None or isinstance(cv, Integral)):
        yield _SERIES


def _about_tiny_classes(dataset: Dataset, data: Inputs) -> Iterator[str]:
    if dataset.regression:
        return
    tiny = tiny_classes(dataset.target)
    if len(tiny) == 0:
        return
    labels = np.asarray(data.y, object).ravel()[dataset.source]
    listed = []
    for class_number in tiny[:_MOST_LISTED]:
        members = labels[dataset.target == class_number]
        label = np.asarray(members[0]).tolist()  # a plain Python value, whose repr does not name NumPy
        listed.append(f"{label!r} ({len(members)})")
    classes = ", ".join(listed)
    if len(tiny) > _MOST_LISTED:
        classes += f" and {len(tiny) - _MOST_LISTED} more"
    yield (
        f"Some classes have very few rows: {classes}. They count by their rows, not as whole classes. "
        "Check for a mistyped label."
    )


def _about_comparisons(discovery: Discovery, kept: list[int]) -> Iterator[str]:
    """Name two kept columns whose comparison gives the target away."""
    dataset = discovery.dataset
    for term in discovery.terms:
        if isinstance(term.columns, ComparedPair) and set(term.columns) <= set(kept):
            positions = sorted(dataset.columns[list(term.columns)])
            first, second = (schema.column_of(discovery.table, position).name for position in positions)
            subject = f"Which of {first!r} and {second!r} is the larger"
            score = discovery.cv.score_columns(term.columns, [term]).score
            yield from about_leak(subject, score, len(dataset.rows), dataset.regression)


def _about_single_columns(discovery: Discovery, kept: list[int]) -> Iterator[str]:
    """Name a kept column that gives the target away."""
    dataset = discovery.dataset
    for column in kept[:_SUSPECTS]:
        name = schema.column_of(discovery.table, dataset.columns[column]).name
        score = discovery.cv.score_columns([column]).score
        yield from about_leak(f"Column {name!r} alone", score, len(dataset.rows), dataset.regression)
