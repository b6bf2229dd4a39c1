"""nbval sees what a figure draws, and neither the font nor the last bits."""

import json
import shutil
import subprocess
import sys

import matplotlib
import nbformat
import numpy as np
import pytest
from matplotlib.colors import PowerNorm
from matplotlib.patches import Circle

from thesis.common.home import HOME
from thesis.common.style import Plot
from thesis.runner.drawn import summary
from thesis.runner.execute import KERNEL, execute

VALUES = np.random.default_rng(0).integers(1, 80, (20, 30)) / 80  # many would lie on the edges of any rounding
DRAWING = {
    "line": VALUES[0],
    "colours": ("red", "blue"),
    "names": ("positive", "negative"),
    "points": VALUES[:2],
    "cells": VALUES,
    "image": VALUES,
    "origin": "lower",
    "scale": "viridis",
    "top": 1,
    "bars": VALUES[1, :3],
    "ticks": ["a", "b", "c"],
    "band": 0.1,
    "limits": (0, 1),
    "axis": "linear",
    "label": "error",
    "title": "Madelon",
    "heading": "Curves",
    "arrow": (3, 0.5),
    "radius": 0.2,
    "marker": "o",
    "size": 6,
    "format": "{x:.3g}",
    "norm": PowerNorm(1, 0, 1),
    "dashes": "-",
    "layer": 1,
}


def drawn(**changes):
    one = DRAWING | changes
    figure = Plot(layout="constrained")
    figure.suptitle(one["heading"])
    lines, points, cells, image, bars = figure.subplots(1, 5)
    for sign, colour, name in zip((1, -1), one["colours"], one["names"], strict=True):
        lines.plot(sign * one["line"], color=colour, label=name, marker=one["marker"], markersize=one["size"])
    lines.fill_between(range(30), 0, one["band"], zorder=one["layer"])
    lines.hlines(0.5, 0, 9, linestyles=one["dashes"])
    lines.yaxis.set_major_formatter(one["format"])
    lines.set(ylim=one["limits"], ylabel=one["label"], title=one["title"], xscale=one["axis"])
    lines.annotate("here", one["arrow"], (5, 5), textcoords="offset points", arrowprops={"arrowstyle": "->"})
    lines.legend()
    points.scatter(*one["points"])
    points.add_patch(Circle((0.5, 0.5), one["radius"]))
    figure.colorbar(cells.pcolormesh(one["cells"], cmap=one["scale"], vmax=one["top"]))
    image.imshow(one["image"], origin=one["origin"], extent=(0, 1, 0, 1), norm=one["norm"])
    bars.bar(one["ticks"], one["bars"])
    return summary(figure)


def with_one_moved(values):
    moved = values.copy()
    moved.flat[7] *= 1.02
    return moved


CHANGES = [
    *[("line", 1 - VALUES[0]), ("line", VALUES[0, ::-1]), ("line", with_one_moved(VALUES[0]))],
    *[("colours", ("blue", "red")), ("names", ("negative", "positive")), ("marker", "x"), ("band", 0.11)],
    *[("points", VALUES[1::-1]), ("cells", VALUES[::-1]), ("cells", with_one_moved(VALUES)), ("image", VALUES[::-1])],
    *[("cells", np.where(VALUES > 0.9, np.nan, VALUES)), ("origin", "upper"), ("scale", "viridis_r"), ("top", 2)],
    *[("bars", VALUES[2, :3]), ("ticks", ["b", "a", "c"]), ("limits", (1, 0)), ("axis", "symlog"), ("radius", 0.3)],
    *[("label", "accuracy"), ("title", "Arcene"), ("heading", "Cells"), ("arrow", (4, 0.5))],
    *[("size", 5), ("format", "{x:.0%}"), ("norm", PowerNorm(2, 0, 1)), ("dashes", "--"), ("layer", 9)],
    ("image", VALUES.reshape(30, 20)),
]


@pytest.mark.parametrize(("name", "value"), CHANGES, ids=[name for name, _ in CHANGES])
def test_a_change_to_what_is_drawn_is_seen(name, value):
    assert drawn(**{name: value}) != drawn()


def test_the_font_and_the_last_bits_are_not():
    expected = drawn()
    with matplotlib.rc_context({"font.family": "serif", "font.size": 22, "figure.dpi": 50}):
        assert drawn() == expected
    for seed in range(5):
        noisy = VALUES * (1 + np.random.default_rng(seed).normal(0, 1e-7, VALUES.shape))
        assert drawn(line=noisy[0], points=noisy[:2], cells=noisy, image=noisy) == expected


@pytest.mark.parametrize("path", sorted(HOME.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_every_stored_picture_has_its_summary_and_no_output_escapes_nbval(path):
    for cell in json.loads(path.read_bytes())["cells"]:
        assert "nbval" not in ("".join(cell["source"]) + str(cell["metadata"])).lower() or "outputs" not in cell
        for output in cell.get("outputs", []):
            assert not output.get("metadata", {}).get("skipped")
            if "image/png" in output.get("data", {}):
                assert "panel 1: words" in "".join(output["data"]["text/plain"])


@pytest.mark.slow
def test_nbval_fails_on_a_wrong_figure_a_hidden_table_and_a_cell_that_stops(tmp_path):
    cells = [
        "import pandas as pd\nfrom thesis.common.style import Plot\nfrom thesis.runner import Chapter\n"
        "run, y = Chapter('thesis', 0, None), pd.Series([0.1, 0.2, 0.4])",
        "figure = Plot()\nfigure.subplots().plot(y)\nrun.figure(figure)",
        "figure = Plot()\nfigure.subplots().plot(y)\nrun.figure(figure)",
        "run.table(y.to_frame(), 'hidden', show=False)",
        "pass",
        "print(1)",
    ]
    path = tmp_path / "book.ipynb"
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata={"kernelspec": KERNEL})
    nbformat.write(book, path)
    execute([path], tmp_path / "run", {})
    book = nbformat.read(tmp_path / "run/book.ipynb", 4)
    book.cells[2].source = book.cells[2].source.replace("plot(y)", "plot(1 - y)")
    book.cells[3].source = book.cells[3].source.replace("y.to", "(1 - y).to")
    book.cells[4].source = "%tiem\nassert 1 == 2"
    book.cells[5].source = "run.skip('The table')"
    book.cells.append(nbformat.v4.new_code_cell("print('never stored')"))
    nbformat.write(book, path)
    shutil.copy(HOME / "conftest.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", path.name]
    report = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True).stdout
    assert report.startswith("..FFFsF "), report
