"""What the benchmark's studies share: how a unit names its method and its data, and how a fit is timed."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from thesis.data import public
from thesis.evaluation import rankers
from thesis.runner.origin import machine
from thesis.runner.store import Row
from thesis.studies.protocol import BEST
from thesis.tools.selection import VERSION

from .. import measure
from ..peers import pair_test, plink, selectors

TIMED = ("seconds", "machine")  # the columns that differ between machines

OURS = "FuseSelector"
PUBLISHED = "D-FUSE^R, published"
LABELS = {"method": {"FUSE": OURS, PUBLISHED: "D-FUSE^R"}}  # stored rows call ours by the thesis's algorithm's name


def _published(
    X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, iterations: int = 10, table: str = ""
) -> np.ndarray:
    """The thesis's algorithm, with its settings for the table if it has any. Ten iterations are enough to warm up."""
    if selectors.is_quantity(y) or y.max() > 1:
        raise selectors.UnsupportedError("two classes only")
    return rankers.fuse(X, y, seed, iterations, **BEST["D-FUSE"].get(table, {}))[: max(sizes)]


RANKERS: dict[str, selectors.Ranker] = {
    **selectors.RANKERS,
    "all pairs": pair_test.exhaustive,
    "BOOST": plink.boost,
    PUBLISHED: _published,
}


def method_fields(method: str) -> Row:
    """The fields by which a unit names a method."""
    return {"method": method, "selector": VERSION} if method == "FUSE" else {"method": method}


def file_fields(file: str) -> Row:
    """The fields by which a unit names a public file. Its checksum thus enters the unit's key."""
    return {"data": file, "sha256": public.SOURCES[file]["sha256"][:16]}


@cache
def warm_up(ranker: selectors.Ranker) -> None:
    """Import the method and load its compiled code, on a tiny problem, so that neither is on the clock."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, (60, 80), np.int8)
    measure.cpu_timed(ranker, X, rng.integers(0, 2, len(X)), [2], 0)


def ranked(
    ranker: selectors.Ranker, X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, **options: Any
) -> tuple[np.ndarray | None, Row]:
    """A method's columns, best first, and its CPU seconds; or None and the reason why it takes no such target."""
    try:
        warm_up(ranker)
        order, seconds = measure.cpu_timed(partial(ranker, **options), X, y, sizes, seed)
    except selectors.UnsupportedError as reason:
        return None, {"skipped": str(reason)}
    return order, {"seconds": seconds, "machine": machine()}
