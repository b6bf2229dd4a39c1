"""The constants of the search, under the thesis's symbols (slide 62)."""

import math
from numbers import Real
from typing import NamedTuple

DISCRETE, CONTINUOUS, RANDOM = range(3)
HEURISTICS = {"discrete": DISCRETE, "continuous": CONTINUOUS, "random": RANDOM}


class Parameters(NamedTuple):
    """Build it with `make_parameters`."""

    heuristic: int  # D-FUSE, C-FUSE, or RAND, which grows no tree
    q: float  # the random phase stops with probability 1 - q^|F|
    c_e: float  # the weight of exploration
    c: float  # trials at which an arm's own mean weighs as much as RAVE (C-FUSE)
    c_prime: float  # trials at which l-RAVE weighs as much as g-RAVE
    b: float  # a node has floor(T^b) arms (D-FUSE)
    random_size: int  # features in each of RAND's subsets
    untried: float  # C-FUSE gives an untried arm the bonus of one tried this often; the slides leave it open


def make_parameters(
    heuristic: str = "discrete",
    *,
    q: float = 0.9,
    c_e: float | None = None,
    c: float = 100.0,
    c_prime: float = 100.0,
    b: float = 0.5,
    random_size: int = 20,
    untried: float = 1.0,
) -> Parameters:
    """The constants of a `PublishedSearch`. Each is checked and given one type, so that the search is compiled once.

    `b` and `random_size` are the thesis's, and `q` is its most frequent choice. `c` and `c_prime` are the middle of
    its grid. `c_e` defaults to the thesis's 0.01 for C-FUSE, and otherwise to 1, the bonus's weight in UCB1-tuned.
    """
    if heuristic not in HEURISTICS:
        raise ValueError(f"heuristic must be one of {', '.join(HEURISTICS)}, not {heuristic!r}.")
    if c_e is None:
        c_e = 0.01 if heuristic == "continuous" else 1.0
    values = {"q": q, "c_e": c_e, "c": c, "c_prime": c_prime, "b": b, "random_size": random_size, "untried": untried}
    for name, value in values.items():
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise ValueError(f"{name} must be finite and not negative, not {value!r}.")
        if name in ("q", "b") and float(value) > 1:
            raise ValueError(f"{name} must lie between 0 and 1, not {value}.")
    if random_size < 1 or random_size % 1:
        raise ValueError(f"random_size must be a positive whole number, not {random_size}.")
    weights = float(q), float(c_e), float(c), float(c_prime), float(b)
    return Parameters(HEURISTICS[heuristic], *weights, int(random_size), float(untried))
