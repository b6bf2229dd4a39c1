"""A selection as files: a table that is safe in a spreadsheet, and a page that needs no other file."""

from html import escape

import pandas as pd

from thesis.selection import markup, plots
from thesis.selection.estimator import FuseSelector

_ROWS = 200


def csv_bytes(selector: FuseSelector) -> bytes:
    return markup.csv_bytes(plots.ranking_table(selector))


def _images(selector: FuseSelector) -> str:
    titles = {
        "Ranking": plots.plot_ranking,
        "Score against size": plots.plot_sizes,
        "Convergence": plots.plot_convergence,
        "Search tree": plots.plot_tree,
    }
    return "\n".join(markup.image(plot(selector), title) for title, plot in titles.items())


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
<title>Feature selection by FUSE</title><style>{markup.STYLE}</style></head><body>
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
