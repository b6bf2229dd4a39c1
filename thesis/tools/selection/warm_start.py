"""What a warm start must have in common with the fit that it continues."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from thesis.tools.core.encoding import Encoded
from thesis.tools.core.inputs import Inputs
from thesis.tools.selection.request import FitRequest


def identify(
    data: Inputs,
    encoded: Encoded,
    target: np.ndarray,
    request: FitRequest,
    fingerprint: Callable[[list[Any]], str],
) -> dict[str, Any]:
    """The identity of a fit, as plain data for the selector's pickle: a digest of its data, and its fixed settings."""
    groups = None if data.groups is None else pd.factorize(data.groups)[0]
    contents = [encoded.checksum, data.table.shape, target, groups]
    if data.sample_weight is not None:
        contents.append(data.sample_weight)
    return {
        "data": fingerprint(contents),
        "constants": (*request.parameters, request.published, request.k, request.m),
        "include": request.included.tolist(),
    }


def check_unchanged(last: dict[str, Any], new: dict[str, Any]) -> None:
    """Refuse to continue a search whose identity was another."""
    if new["data"] != last["data"]:
        raise ValueError("warm_start needs the same X, y, groups and weights as the last fit, but got other data.")
    if new["constants"] != last["constants"] or new["include"] != last["include"]:
        raise ValueError("warm_start cannot change include, heuristic, published or the search's constants.")
