"""What a figure draws, as a few lines of text that nbval can compare.

Pixels differ with the font and the library that draws them, so this reads the figure's parts: the points, cells,
colours, labels and limits of each panel, in the units of its data.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import Collection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, FigureBase
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.text import Annotation, Text

from thesis.runner.store import digest

_SMALL = 1e-3  # a number counts by its logarithm above this size, and by its value below
_SOMEWHERE = 0.618  # along an axis, where its format is tried
_MISSING = 20.0  # stands for a number that is missing or infinite


def summary(figure: Figure) -> str:
    """A line for each panel, with a digest of its words and a checksum of its numbers.

    The checksum is one weighted sum, rounded. It moves if a point moves by a fraction of a percent, and it is far less
    likely than a hash of rounded values to move with the last bits of another processor.
    """
    lines = [_line("figure", list(_figure(figure)))]
    lines += [_line(f"panel {number}", list(_panel(axes))) for number, axes in enumerate(figure.axes, 1)]
    return "\n".join(lines)


def _line(label: str, parts: list[Any]) -> str:
    """`parts` holds words, and arrays of numbers."""
    arrays: list[np.ndarray] = [
        np.ma.filled(np.ma.asarray(part, float), np.nan).ravel() for part in parts if not isinstance(part, str)
    ]
    words = [part if isinstance(part, str) else np.shape(part) for part in parts]
    numbers = np.arcsinh(np.concatenate([np.empty(0), *arrays]) / _SMALL)
    numbers = np.nan_to_num(numbers, nan=_MISSING, posinf=2 * _MISSING, neginf=-2 * _MISSING)
    weights = np.random.RandomState(0).uniform(1, 3, len(numbers))  # this generator's stream never changes
    return f"{label}: words {digest(words)}, {len(numbers)} numbers, checksum {weights @ numbers:.2f}"


def _figure(figure: FigureBase) -> Iterator[Any]:
    """What lies outside the panels. The layout places its texts."""
    yield from (text.get_text() for text in figure.texts)
    for artist in (*figure.artists, *figure.lines, *figure.patches):
        yield from _artist(artist)
    for legend in figure.legends:
        yield from _legend(legend)
    for part in figure.subfigs:
        yield from _figure(part)


def _panel(axes: Axes) -> Iterator[Any]:
    place = axes.get_subplotspec()
    yield from (str(place.get_geometry() if place else ""), str((axes.get_visible(), axes.axison, axes.get_aspect())))
    yield from (axes.get_title(side) for side in ("left", "center", "right"))
    for axis in (axes.xaxis, axes.yaxis):
        yield from _axis(axis)
    for artist in (*axes.lines, *axes.collections, *axes.images, *axes.patches, *axes.texts, *axes.artists):
        yield from _artist(artist)
    yield from (cell.get_text().get_text() for table in axes.tables for cell in table.get_celld().values())
    for legend in filter(None, [axes.get_legend()]):
        yield from _legend(legend)
    for inset in axes.child_axes:
        yield from _panel(cast(Axes, inset))


def _axis(axis: Axis) -> Iterator[Any]:
    """Ticks that matplotlib places itself depend on the room that the font leaves, so only their format counts."""
    yield from (axis.get_label_text(), axis.get_scale(), axis.get_view_interval())
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if isinstance(locator, ticker.FixedLocator) or axis.have_units():
        yield locator()
        yield from formatter.format_ticks(list(locator()))
    elif not isinstance(formatter, ticker.ScalarFormatter | ticker.LogFormatter):
        low, high = axis.get_view_interval()
        with suppress(LookupError, ValueError):  # a function that takes only its own ticks
            yield formatter(float(f"{low + _SOMEWHERE * (high - low):.2g}"), 0)
    yield f"{type(formatter).__name__} {axis.get_visible()} {axis.majorTicks[0].label1.get_visible()}"


def _legend(legend: Legend) -> Iterator[Any]:
    yield legend.get_title().get_text()
    for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=True):
        yield text.get_text()
        yield from _look(handle) if handle else ()


def _artist(artist: Artist) -> Iterator[Any]:
    yield from (*_look(artist), artist.get_zorder())
    if artist.axes:
        yield f"in the data's units: {artist.get_transform().contains_branch(artist.axes.transData)}"
    if isinstance(artist, Line2D):
        yield artist.get_xydata()
    elif isinstance(artist, QuadMesh):
        yield artist.get_coordinates()
    elif isinstance(artist, Collection):
        yield from (artist.get_offsets(), *(path.vertices for path in artist.get_paths()))
        yield artist.get_sizes() if hasattr(artist, "get_sizes") else ""
    elif isinstance(artist, AxesImage):
        yield from (artist.get_extent(), artist.origin)
    elif isinstance(artist, FancyArrowPatch):  # its outline depends on the layout
        yield artist._posA_posB or ""  # type: ignore[attr-defined]
    elif isinstance(artist, Patch):
        yield artist.get_patch_transform().transform(artist.get_path().vertices)
    elif isinstance(artist, Text):
        yield from (artist.get_text(), artist.get_unitless_position())
        if isinstance(artist, Annotation):
            yield [artist.convert_xunits(artist.xy[0]), artist.convert_yunits(artist.xy[1])]
    if isinstance(artist, ScalarMappable) and artist.get_array() is not None:
        yield from (artist.get_array(), type(artist.norm).__name__, artist.cmap(np.linspace(0, 1, 5)))
        limits = np.array(artist.get_clim(), float)
        yield from (limits, artist.norm(limits[0] + np.array([1 - _SOMEWHERE, _SOMEWHERE]) * np.ptp(limits)))


def _look(artist: Artist) -> Iterator[Any]:
    """What tells one series from another."""
    yield f"{type(artist).__name__} {artist.get_visible()}"
    yield 1.0 if artist.get_alpha() is None else artist.get_alpha()
    if isinstance(artist, Line2D):
        yield f"{artist.get_marker()} {artist.get_linestyle()} {artist.get_drawstyle()}"
        yield from (to_hex(artist.get_color()), to_hex(artist.get_markerfacecolor()))
        yield [artist.get_linewidth(), artist.get_markersize()]
    elif isinstance(artist, Text):
        yield to_hex(artist.get_color())
    elif isinstance(artist, Patch) or (isinstance(artist, Collection) and artist.get_array() is None):
        yield from (artist.get_facecolor(), artist.get_edgecolor(), artist.get_linewidth(), str(artist.get_hatch()))
        yield str(artist.get_linestyle())
