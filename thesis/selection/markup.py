"""Users' text in files: HTML that needs no other file, and CSV that is safe in a spreadsheet."""

import base64
import html
import io
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from thesis.common.spelling import escape_controls

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 54rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
img { max-width: 100%; display: block; margin: 1.5rem 0 } li, td, p, code { overflow-wrap: anywhere }
table { border-collapse: collapse } th, td { padding: .15rem .7rem; border-bottom: 1px solid #ddd; text-align: left }
li { margin: .3rem 0 } h2 { margin-top: 2.2rem } summary { cursor: pointer; margin: 1rem 0 }
.warning { background: #fdf0e6; border-left: 4px solid #d55e00; padding: .6rem 1rem } .quiet { color: #555 }
"""


def text(value: Any) -> str:
    """Any value as HTML that shows it and does nothing else."""
    return html.escape(escape_controls(str(value)))


def items(texts: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{text(line)}</li>" for line in texts) + "</ul>"


def table(frame: pd.DataFrame) -> str:
    """Missing cells are left blank."""
    head = "".join(f"<th>{text(name)}</th>" for name in frame.columns)
    cells = frame.astype(object).where(frame.notna(), "").to_numpy()
    rows = "\n".join("<tr>" + "".join(f"<td>{text(cell)}</td>" for cell in row) + "</tr>" for row in cells)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table>"


def image(figure: Figure, description: str) -> str:
    """Text stays text in it, so the browser's fonts draw scripts that matplotlib's lack."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fuse"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return (
        f'<img alt="{text(description)}" src="data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}">'
    )


def document(title: str, summary: str, body: str) -> bytes:
    """A whole page. `title` and `summary` are plain text, and `body` is HTML."""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{text(title)}</title><style>{STYLE}</style></head><body>
<h1>{text(title)}</h1>
<p class="quiet">{text(summary)}</p>
{body}
</body></html>
""".encode()


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    value = escape_controls(value)
    return "'" + value if value.startswith(("=", "+", "-", "@")) else value


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula, in a cell or in the header, gets a leading apostrophe."""
    safe = frame.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(_cell))
    lines = safe.rename(columns=_cell).to_csv(index=False, lineterminator="\n")
    return lines.encode("ascii" if lines.isascii() else "utf-8-sig")  # without the mark, Excel garbles accents
