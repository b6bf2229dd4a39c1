"""What may mislead a selection, in sentences."""

from collections.abc import Iterator

import numpy as np

from thesis.common import schema
from thesis.tools.core.dataset import Dataset, tiny_classes
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.notices import about_copies, about_leak
from thesis.tools.core.terms import Comparison
from thesis.tools.selection.proposers import Discovery
from thesis.tools.selection.request import FitRequest

_LISTED = 5  # classes in one sentence
_SUSPECTS = 2  # a column that restates the target is ranked first, or next to it


def about(discovery: Discovery, data: Inputs, kept: list[int]) -> list[str]:
    """`kept` are the selected columns, best first, without the included ones."""
    said = [*_about_rows(discovery.dataset, data, discovery.request), *_about_columns(discovery, data, kept)]
    if discovery.budget.cut_short and not discovery.is_screened:
        said.append(
            "The search hardly ran: its time was up before all pairs and triples were screened, so columns that "
            "matter only together may be missing. Allow more with max_time."
        )
    return said


def _about_rows(dataset: Dataset, data: Inputs, request: FitRequest) -> Iterator[str]:
    yield from dataset.encoded.notices
    if not dataset.regression and len(tiny := tiny_classes(dataset.target)):
        labels = np.asarray(data.y, object).ravel()[dataset.source]
        members = [labels[dataset.target == c] for c in tiny[:_LISTED]]
        classes = ", ".join(f"{np.asarray(rows[0]).tolist()!r} ({len(rows)})" for rows in members)
        more = f" and {len(tiny) - _LISTED} more" if len(tiny) > _LISTED else ""
        yield (
            f"Some classes have very few rows: {classes}{more}. They count by their rows, not as whole classes. "
            "Check for a mistyped label."
        )
    yield from about_copies(dataset.copies, len(dataset.rows))
    if dataset.ordered and data.groups is None and (request.cv is None or isinstance(request.cv, int)):
        yield (
            "The rows look ordered, as in a time series: neighbouring rows resemble each other, so shuffled folds "
            "flatter any column that drifts. Pass a time-aware cv, such as TimeSeriesSplit() or --time-order; "
            "or groups, if neighbouring rows come from one subject or place."
        )


def _about_columns(discovery: Discovery, data: Inputs, kept: list[int]) -> Iterator[str]:
    cv, dataset = discovery.cv, discovery.dataset
    for term in discovery.terms:
        if isinstance(term.columns, Comparison) and set(term.columns) <= set(kept):
            first, second = (
                schema.column_of(data.table, place).name for place in sorted(dataset.columns[[*term.columns]])
            )
            score, rows = cv.score_columns(term.columns, [term]).score, len(dataset.rows)
            yield from about_leak(f"Which of {first!r} and {second!r} is the larger", score, rows, dataset.regression)
    for position, f in enumerate(kept):
        column = schema.column_of(data.table, dataset.columns[f])
        if schema.is_identifier(column):
            yield (
                f"Column {column.name!r} looks like a row number or an identifier, and was selected. "
                "It says nothing about new rows: drop it."
            )
        elif position < _SUSPECTS:
            score = cv.score_columns([f]).score
            yield from about_leak(f"Column {column.name!r} alone", score, len(dataset.rows), dataset.regression)
