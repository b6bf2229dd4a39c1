"""What the user asks of one fit: the selector's parameters, checked against the data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from thesis.common.checks import check_count, check_number
from thesis.fuse.parameters import Parameters, make_parameters
from thesis.fuse.reward import M, check_k_and_m
from thesis.tools.core import inputs
from thesis.tools.core.effort import long_search
from thesis.tools.core.inputs import Inputs


def _ignore_progress(iterations: int) -> None:
    pass


class FitRequest(NamedTuple):
    """The selector's parameters, checked. Build it with `make_request`."""

    included: np.ndarray  # the columns that are always kept, as positions in the user's table
    n_wanted: int  # the number of columns to select, or 0 for "auto"
    fdr: float | None
    max_features: int  # the most columns that may be kept
    estimator: Any
    scoring: Any
    cv: Any
    iterations: int | None  # of the tree search; None leaves that to the budget
    published: bool  # whether to run the thesis's algorithm and nothing else
    parameters: Parameters  # the constants of the tree search
    k: int | None  # neighbours of each row in a reward
    m: int  # rows drawn for each reward
    state: Any = None  # the search that a warm start continues; see `checkpoints.new_state`
    on_progress: Callable[[int], object] = _ignore_progress  # is called with the number of iterations just done


def make_request(
    data: Inputs,
    *,
    n_features_to_select: int | str = "auto",
    fdr: float | None = None,
    max_features: int | None = None,
    include: Sequence[int | str] | None = None,
    estimator: Any = None,
    scoring: Any = None,
    cv: Any = None,
    max_iter: int | None = None,
    max_time: float | None = None,
    heuristic: str = "discrete",
    published: bool = False,
    q: float = 0.9,
    c_e: float | None = None,
    c: float = 100.0,
    c_prime: float = 100.0,
    k: int | None = None,
    m: int = M,
    resumes: bool = False,
) -> FitRequest:
    """Check the parameters, which have the meanings and the defaults of `FuseSelector`'s.

    `resumes` says that the fit is a warm start, which searches further even if no budget is given.
    """
    n_rows, n_columns = data.table.shape
    _check_limits(max_iter, max_features, max_time)
    _check_search(heuristic, k, m, n_rows)
    included = inputs.included_columns(include, data.table)
    wanted = inputs.requested_size(n_features_to_select, n_columns, len(included))
    most = int(max_features or n_columns)
    _check_size(wanted, fdr, most, len(included))
    if published:
        _refuse_unpublished(
            include=included if len(included) else None,
            sample_weight=data.sample_weight,
            fdr=fdr,
            max_features=max_features,
            estimator=estimator,
            scoring=scoring,
            cv=cv,
        )
    iterations = max_iter
    if resumes and max_iter is None and max_time is None:
        iterations = long_search(n_columns)
    return FitRequest(
        included=included,
        n_wanted=wanted,
        fdr=fdr,
        max_features=most,
        estimator=estimator,
        scoring=scoring,
        cv=cv,
        iterations=iterations,
        published=published,
        parameters=make_parameters(heuristic, q=q, c_e=c_e, c=c, c_prime=c_prime),
        k=k,
        m=int(m),
    )


def _check_limits(max_iter: int | None, max_features: int | None, max_time: float | None) -> None:
    if max_iter is not None:
        check_count(max_iter, "max_iter")
    if max_features is not None:
        check_count(max_features, "max_features")
    if max_time is not None:
        check_number(max_time, "max_time", closed="right")  # infinity is allowed


def _check_search(heuristic: str, k: int | None, m: int, n_rows: int) -> None:
    if heuristic not in ("discrete", "continuous"):
        raise ValueError(f"heuristic must be 'discrete' or 'continuous', not {heuristic!r}.")
    check_k_and_m(k, m)
    if k is not None and k >= n_rows:
        raise ValueError(f"k must be less than the number of rows, {n_rows}, not {k}.")


def _check_size(wanted: int, fdr: float | None, most: int, n_included: int) -> None:
    """The parameters that set the number of columns must agree with each other."""
    if fdr is not None:
        check_number(fdr, "fdr", low=0, high=1)
    if fdr and wanted:
        raise ValueError("fdr chooses the number of features, so leave out n_features_to_select, or use max_features.")
    if most < wanted:
        raise ValueError(f"max_features is {most}, but n_features_to_select is more.")
    if most < n_included:
        raise ValueError(f"max_features is {most}, but include is more.")


def _refuse_unpublished(**options: Any) -> None:
    """The thesis's algorithm has none of these options, so each must be None."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name} is not part of the published algorithm; set published=False.")
