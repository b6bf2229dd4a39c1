"""A selection as files: a table that is safe in a spreadsheet, and a page that needs no other file."""

import base64
import io
import warnings
from html import escape

import matplotlib
import pandas as pd

from thesis.selection import plots
from thesis.selection.estimator import FuseSelector

_ROWS = 200
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
img { max-width: 100%; display: block; margin: 1.5rem 0 } li, td { overflow-wrap: anywhere }
table { border-collapse: collapse } th, td { padding: .15rem .9rem; border-bottom: 1px solid #ddd; text-align: left }
.warning { background: #fdf0e6; border-left: 4px solid #d55e00; padding: .6rem 1rem }
"""


def csv_bytes(selector: FuseSelector) -> bytes:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    table = plots.ranking_table(selector)
    table["feature"] = table.feature.str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    text = table.to_csv(index=False, lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # without the mark, Excel garbles accents


def _images(selector: FuseSelector) -> str:
    titles = {
        "Ranking": plots.plot_ranking,
        "Score against size": plots.plot_sizes,
        "Convergence": plots.plot_convergence,
        "Search tree": plots.plot_tree,
    }
    tags = []
    for title, plot in titles.items():
        svg = io.BytesIO()
        # Text stays text, so the browser's fonts draw scripts that matplotlib's lack.
        with (
            matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fuse"}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph")
            plot(selector).savefig(svg, format="svg", metadata={"Date": None})  # type: ignore[operator]
        tags.append(f'<img alt="{title}" src="data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}">')
    return "\n".join(tags)


def html_bytes(selector: FuseSelector, summary: str, notices: list[str], errors: pd.DataFrame | None) -> bytes:
    table = plots.ranking_table(selector)
    chance = "Nothing beats chance: noise would give as good a subset. Do not trust this selection."
    held_out = "<p>Not measured. Run again with <code>--cv</code> for an honest estimate.</p>"
    if errors is not None:
        held_out = "<p>A random forest under 5-fold cross-validation, with the selection repeated in each fold.</p>"
        held_out += errors.to_html(index=False, border=0)

    def items(texts: list[str]) -> str:
        return "".join(f"<li>{escape(text)}</li>" for text in texts)

    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Feature selection by FUSE</title><style>{_STYLE}</style></head><body>
<h1>Feature selection by FUSE</h1>
<p>{escape(summary)}</p><ul>{items(notices)}</ul>
{"" if selector.beats_chance_ else f'<p class="warning">{chance}</p>'}
<h2>Selected features</h2><ol>{items(table.feature[table.selected].tolist())}</ol>
<h2>Held-out error</h2>{held_out}
<h2>Evidence</h2>
<p>A feature's score is the evidence that it matters, alone or beside the selected ones. A column that repeats a
selected one scores high and is still left out. {plots.OPTIMISTIC}</p>
{_images(selector)}
<h2>The first {min(_ROWS, len(table))} of {len(table):,} features</h2>
{table.head(_ROWS).to_html(index=False, border=0)}
</body></html>
""".encode()
