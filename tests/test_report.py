"""Verdicts must follow from the rows: other rows give other verdicts."""

import numpy as np
import pytest
from scipy import stats as scipy_stats

from thesis.evaluation import statistics as stats
from thesis.runner import readme
from thesis.runner.run import HOME, Run
from thesis.studies.curves import plots as curves
from thesis.studies.curves.units import CURVES
from thesis.studies.phases import plots as phases
from thesis.studies.phases.units import DIAGRAM


def test_a_flat_diagram_does_not_reproduce_the_band():
    rows = Run().rows(DIAGRAM)
    assert phases.error_claim(rows.assign(error=0.25)).verdict == "not reproduced"
    assert phases.satisfiability_claim(rows.assign(satisfied=1.0)).verdict == "partly"
    assert phases.bound_claim(rows.assign(error=0.0)).verdict == "not reproduced"


def test_a_method_that_is_much_worse_breaks_colons_equivalence():
    rows = Run().rows(CURVES["colon"])
    worse = rows.assign(error=rows.error + 0.3 * (rows.method == "Lasso"))
    assert curves.colon_claim(worse).verdict == "not reproduced"


def test_the_plain_test_is_scipys_and_the_corrected_one_inflates_the_variance():
    gaps = np.random.default_rng(0).normal(0.5, 1, 50)
    plain = scipy_stats.ttest_1samp(gaps, 0)
    assert stats.p_value(gaps) == pytest.approx(plain.pvalue)
    assert stats.margin(gaps) == pytest.approx(plain.confidence_interval().high - gaps.mean())
    assert stats.p_value(gaps, 0.25) == pytest.approx(2 * scipy_stats.t.sf(plain.statistic / np.sqrt(13.5), 49))


def test_the_readme_holds_the_generated_tables():
    text = (HOME / "README.md").read_text("utf-8")
    assert "| verdict" in text
    assert readme.refreshed(text, HOME / "figures") == text
