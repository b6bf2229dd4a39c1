"""The look of every figure."""

import io
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib.style
from matplotlib.figure import Figure

from thesis.common.symbols import plain_label, typeset

P = ParamSpec("P")
R = TypeVar("R")

# Okabe and Ito's colour-blind-safe palette.
BLUE, RED, GREEN, PINK, ORANGE, SKY, GREY = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555",
)  # fmt: skip


class Plot(Figure):
    """A figure that a notebook can show without pyplot, and so without global state."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def styled(function: Callable[P, R]) -> Callable[P, R]:
    """Draw under the project's style sheet, whatever the user's own settings, and leave those as they were."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.style.context(["default", Path(__file__).with_name("style.mplstyle")]):
            return function(*args, **kwargs)

    return wrapper


def caption(figure: Figure, text: str) -> Figure:
    """Give a figure its caption, as its label. Notebooks and reports set it as text, outside the picture."""
    figure.set_label(text)
    return figure


# The lines of one panel differ in marker and dashes as well as in colour, so that they can be told apart in grey.
LINES: list[dict[str, Any]] = [
    {"color": BLUE, "marker": "o", "linestyle": "-"},
    {"color": SKY, "marker": "s", "linestyle": "--", "markerfacecolor": "white"},
    {"color": GREY, "marker": "v", "linestyle": ":"},
    {"color": ORANGE, "marker": "^", "linestyle": "-.", "markerfacecolor": "white"},
    {"color": GREEN, "marker": "x", "linestyle": (0, (5, 1))},
    {"color": PINK, "marker": "d", "linestyle": (0, (3, 1, 1, 1, 1, 1))},
]
_METHODS = ("D-FUSE", "C-FUSE", "RAND", "CFS", "Random Forest", "Lasso")


def look(method: str, among: Iterable[str] = ()) -> dict[str, Any]:
    """A method's line and label. The thesis's six are the same in every figure; others go by their place `among`."""
    if (stem := str(method).removesuffix("^R")) in _METHODS:
        return LINES[_METHODS.index(stem)] | {"label": typeset(method)}
    place = [name for name in (*among, method) if str(name).removesuffix("^R") not in _METHODS].index(method)
    line = {"color": (RED, "black")[place % 2], "marker": "P*X<>"[place % 5], "linestyle": ("-", "--", ":")[place % 3]}
    return line | {"label": typeset(plain_label(str(method)))}
