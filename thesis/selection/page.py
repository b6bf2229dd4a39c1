"""The report of a selection: the answer first, then the data, and last the search."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from thesis.selection import effects, markup, plots, sentences
from thesis.selection.estimator import FuseSelector
from thesis.selection.explanation import Explanation
from thesis.selection.holdout import FOLDS

_ROWS = 200  # of a table; the file of --output has them all
_MOST_MAPS = 4
_STATUSES = (
    "A column is confirmed if it is significant, and it or a near copy is chosen again in at least 7 of 10 "
    "half-samples. A redundant one says much the same as the kept column that it stands in for. A tentative one may "
    "matter, and a rejected one shows no sign of it. The score is a z-score."
)


@dataclass
class Report:
    """All that the page shows."""

    selector: FuseSelector
    X: pd.DataFrame
    y: pd.Series
    summary: str  # the file, its size and its target
    origin: str  # the command, the seed and the version
    reading: list[str]  # what the reader skipped or assumed
    columns: pd.DataFrame  # how it read each column
    explanation: Explanation | None = None
    errors: pd.DataFrame | None = None  # of `cross_validate`

    def _answer(self) -> str:
        selector, ranking = self.selector, plots.ranking_table(self.selector)
        if self.explanation:
            lines = sentences.answer(self.explanation)
        else:
            kept = ranking.feature[ranking.selected]
            lines = [sentences.CHANCE] * (not selector.beats_chance_) + [sentences.keep(kept, len(ranking))]
        warnings = [line for line in lines if line == sentences.CHANCE] + selector.notices_
        warnings += ["The search was interrupted: this is the best found so far."] * selector.interrupted_
        boxes = [f'<p class="warning">{markup.text(line)}</p>' for line in warnings]
        said = markup.items(line for line in lines if line != sentences.CHANCE)
        return "".join([said, *boxes] if selector.beats_chance_ else [*boxes, said])

    def _features(self) -> str:
        table, legend = plots.ranking_table(self.selector), ""
        if self.explanation:
            table, legend = self.explanation.features.sort_values("rank"), f"<p>{_STATUSES}</p>"
            table = table.assign(frequency=table.frequency.map("{:.0%}".format))
            table = table[["rank", "feature", "selected", "status", "frequency", "score", "stands_in_for"]]
        table = table.assign(score=table.score.round(1)).rename(columns={"stands_in_for": "stands in for"})
        kept, others = (table[table.selected == side].drop(columns="selected") for side in (True, False))
        kept = kept.drop(columns="stands in for", errors="ignore")
        return f"{legend}{markup.table(kept.head(_ROWS))}{_folded('the columns left out', others)}"

    def _effects(self) -> str:
        selector, regression = self.selector, self.selector.task_ == "regression"
        order = selector.ranking_.argsort()[: selector.support_.sum()]
        figure = effects.plot_effects(self.X.iloc[:, order], self.y, regression)
        first = f"<p>The first {effects.MOST_PANELS} of the kept columns.</p>" * (len(order) > effects.MOST_PANELS)
        parts = [first, markup.image(figure, "The target against each kept column")]
        if self.explanation and len(found := self.explanation.interactions):
            parts.append("<h2>Interactions</h2><p>The gain is the share of the target's variance that a group adds to")
            parts.append(" its columns' separate effects, in held-out rows. The p-value allows for the search.</p>")
            rows = [(" × ".join(group), f"{gain:.3f}", sentences.p_value(p)) for group, gain, p in found.to_numpy()]
            parts.append(markup.table(pd.DataFrame(rows, columns=["columns", "gain", "p-value"])))
            for group in [group for group in found.features if len(group) <= 3][:_MOST_MAPS]:
                figure = effects.plot_interaction(self.X[list(group)], self.y, regression)
                parts.append(markup.image(figure, f"The target against {' and '.join(group)}"))
        return "".join(parts)

    def _held_out(self) -> str:
        sizes = markup.image(plots.plot_sizes(self.selector), "Score against size")
        if self.errors is None:
            return f"{sizes}<p>For a second opinion, from a random forest, run again with <code>--cv</code>.</p>"
        forest = f"<p>A random forest, with the whole selection repeated inside each of {FOLDS} folds:</p>"
        return sizes + forest + markup.table(self.errors)

    def html(self) -> bytes:
        search: dict[str, Callable[..., Figure]]
        search = {"Ranking": plots.plot_ranking, "Convergence": plots.plot_convergence, "Search tree": plots.plot_tree}
        if not self.selector.history_.iteration.max():
            del search["Convergence"]
        sections = {
            "The answer": self._answer(),
            "The kept columns": self._features(),
            "Each column's effect": self._effects(),
            "What the subset costs": self._held_out(),
            "How the file was read": markup.items(self.reading or ["Nothing was skipped or assumed."])
            + _folded("the file's columns", self.columns),
            "The search": "".join(markup.image(plot(self.selector), title) for title, plot in search.items()),
        }
        body = "\n".join(f"<h2>{title}</h2>\n{content}" for title, content in sections.items())
        footer = f'<p class="quiet">{markup.text(self.origin)}</p>'
        return markup.document("Feature selection by FUSE", self.summary, body + footer)


def _folded(title: str, table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    count = f"the first {_ROWS} of {len(table):,}" if len(table) > _ROWS else len(table)
    return f"<details><summary>Show {title} ({count})</summary>{markup.table(table.head(_ROWS))}</details>"
