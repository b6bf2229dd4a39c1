"""What all the plots share: their axes, and names that fit on them."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thesis.common.style import Plot
from thesis.common.symbols import plain_label

LINE_HEIGHT = 0.22  # inches for each line of labels down the side of a plot
_WIDTH = 7.5  # inches


def label(name: str, most: int = 30) -> str:
    """A column's name as plain text, of at most `most` characters."""
    if len(name) > most:
        name = name[: most - 1] + "…"
    return plain_label(name)


def canvas(ax: Axes | None = None, height: float = 4.0) -> tuple[Figure, Axes]:
    """The caller's axes with their figure, or else new ones of this height in inches."""
    if ax is None:
        ax = Plot(figsize=(_WIDTH, height)).subplots()
    return ax.figure, ax  # type: ignore[return-value]
