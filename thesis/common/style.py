"""The look of every figure."""

import io
import textwrap
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import matplotlib.style
from matplotlib.figure import Figure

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
    """Write a figure's scale (data, splits, iterations) under it."""
    wrapped = textwrap.fill(text, int(figure.get_figwidth() * 16))
    figure.supxlabel(wrapped, fontsize=8, color=GREY, x=0.01, ha="left")
    return figure


_LOOKS = {  # one colour for each of the thesis's methods, in every figure; and a marker, for print in grey
    **dict.fromkeys(["D-FUSE^R", "D-FUSE"], (BLUE, "o")),
    **dict.fromkeys(["C-FUSE^R", "C-FUSE"], (SKY, "s")),
    "RAND^R": (GREY, "v"),
    "CFS": (ORANGE, "^"),
    "Random Forest": (GREEN, "P"),
    "Lasso": (PINK, "d"),
}
COLOURS = {method: colour for method, (colour, _) in _LOOKS.items()}
MARKERS = {method: marker for method, (_, marker) in _LOOKS.items()}
