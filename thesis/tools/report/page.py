"""A report as one HTML file that needs no other. page.html holds its words."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from thesis.common.spelling import escape_controls
from thesis.tools.report import effects, holdout, plots, regions, sentences


def _address(figure: Figure) -> str:
    """A figure as the source of an image. Text stays text, so the browser draws scripts that matplotlib lacks."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fuse"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def render(**content: Any) -> bytes:
    """The page of a `selector`, a `local` one or a `constructor`. The head of page.html lists what else each needs."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(text=lambda value: escape_controls(str(value)), address=_address)
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    modules = {"effects": effects, "holdout": holdout, "plots": plots, "regions": regions, "sentences": sentences}
    return template.render(**modules, **content).encode()
