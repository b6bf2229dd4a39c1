"""A fitted estimator's features, as tables for a file or a page."""

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from thesis.tools.construction.estimator import FuseConstructor
from thesis.tools.construction.evidence import Evidence
from thesis.tools.local.estimator import LocalSelector
from thesis.tools.selection.estimator import FuseSelector
from thesis.tools.selection.explain.explanation import Explanation


def feature_names(selector: FuseSelector) -> np.ndarray:
    """The names of the columns that the selector was fitted to; or x0, x1 and so on, if they had none."""
    check_is_fitted(selector, "support_")
    if hasattr(selector, "feature_names_in_"):
        return selector.feature_names_in_
    return np.array([f"x{feature}" for feature in range(selector.n_features_in_)])


def ranking_table(selector: FuseSelector) -> pd.DataFrame:
    """A row for each feature, best first, as `--output` writes it."""
    table = pd.DataFrame(
        {
            "feature": feature_names(selector),
            "rank": selector.ranking_,
            "score": selector.scores_.round(3),
            "selected": selector.support_,
        }
    )
    return table.sort_values("rank", ignore_index=True)


def feature_table(selector: FuseSelector, explanation: Explanation | None) -> pd.DataFrame:
    """The ranking as a page shows it, with what the explanation adds."""
    if explanation is None:
        return ranking_table(selector).round({"score": 1})
    table = explanation.features.sort_values("rank").round({"score": 1})
    table["frequency"] = table.frequency.map("{:.0%}".format)
    table = table.rename(columns={"stands_in_for": "stands in for"})
    return table[["rank", "feature", "selected", "status", "frequency", "score", "stands in for"]]


def constructed_table(constructor: FuseConstructor, evidence: Evidence | None) -> pd.DataFrame:
    """The constructed features as a page shows them, with the evidence for each."""
    table = constructor.features_[["feature", "set", "rows", "records"]].copy()
    table["fill"] = constructor.features_.fill.map("{:g}".format, na_action="ignore")
    if evidence is not None:
        gains = [f"{row.gain:z.3f} ± {row.standard_error:.3f}" for row in evidence.features.itertuples()]
        table.insert(1, "gain", gains)
        table.insert(2, "found again", evidence.features.frequency.map("{:.0%}".format))
    return table


def region_lines(local: LocalSelector) -> list[str]:
    """A heading, and a line for each region with the columns that it reads."""
    n_regions = len(local.regions_)
    noun = "regions" if n_regions > 1 else "region"
    lines = [f"{n_regions:,} {noun}, at a mean cost of {local.mean_cost_:.3g} for a row:"]
    for region in local.regions_.itertuples():
        where = f"where {region.rule} ({region.share:.0%} of the rows)" if n_regions > 1 else "in all rows"
        columns = ", ".join(str(column) for column in region.features)
        lines.append(f"{where}: {columns or 'nothing'}")
    return lines
