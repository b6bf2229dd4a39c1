"""Verdicts must follow from the rows: other rows give other verdicts."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from thesis.evaluation import statistics
from thesis.evaluation.statistics import NO_DATA, Interval
from thesis.runner import Run
from thesis.studies import overview
from thesis.studies.curves import claims as curves
from thesis.studies.effort import claims as effort
from thesis.studies.hyperparameters import claims as grid
from thesis.studies.phases import claims as phases
from thesis.studies.phases.units import DIAGRAM
from thesis.studies.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, UNTESTABLE, decide

stored = cache(lambda study: Run().rows(study))


def noisy(rows, **columns):
    """The rows with these columns, which vary a little from row to row."""
    rng = np.random.default_rng(0)
    return rows.assign(**{name: value + rng.normal(0, 1e-3, len(rows)) for name, value in columns.items()})


def overlap(rows, holds):
    apart = (rows.m_pos != rows.m_neg) | (not holds)
    return noisy(rows, K_pos=rows.y * apart, K_neg=0)


def band_of_q(rows, holds):
    return rows.assign(satisfied=1.0 * ((rows.m_pos != rows.m_neg) | (not holds)))


def band_of_error(rows, holds):
    return rows.assign(error=0.5 * holds * (rows.m_pos == rows.m_neg), error_sd=0.01)


def like(rows, method, holds):
    """Which rows are of `method`, or of FUSE if it is to be like that method."""
    return (rows.method == method) | (rows.method.isin(curves.FUSE) & holds)


def faster(rows, holds):
    lead = np.where(rows.method == "RAND^R", 1, 100 if holds else 0.5)
    return noisy(rows, error=np.where(rows.iterations * lead >= 50_000, 0.1, 0.5))


def best_settings(rows, holds):
    named = sum(
        grid.is_named(rows, data, search) & (rows.data == data) & (rows.heuristic == grid.HEURISTICS[search])
        for data, search in grid.NAMED
    )
    return noisy(rows, error=0.3 + named * (-0.1 if holds else 0.1))


REWRITES = {  # from a word of a claim to rows on which it holds, or does not
    "overlap": overlap,
    "lower bound": lambda rows, holds: rows.assign(error=0.3 * holds, error_sd=0.001),
    "no SVM": band_of_q,
    "coin": band_of_error,
    "redundant": lambda rows, holds: noisy(rows, redundancy=0.9 - 0.5 * like(rows, "CFS", holds)),
    "Madelon, it keeps": lambda rows, holds: noisy(rows, hidden_found=rows.hidden * like(rows, "Random Forest", holds)),
    "beats CFS": lambda rows, holds: noisy(rows, error=0.1 + 0.1 * ((rows.method == "CFS") == holds)),
    "equivalent": lambda rows, holds: noisy(rows, error=0.1 + 0.2 * (not holds) * (rows.method == "Lasso")),
    "top 18": lambda rows, holds: rows.assign(probes=0 if holds else 2),
    "10 times": faster,
    "too few": lambda rows, holds: noisy(rows, error=0.1 + 0.1 * (rows.method.str.endswith("^R") != holds)),
    "best of its grid": best_settings,
}
TESTABLE = [(s, rewrite) for s in overview.STATEMENTS for word, rewrite in REWRITES.items() if word in s.claim]


def label(value):
    return f"{value.id} {value.claim[-20:]} {value.case}" if hasattr(value, "claim") else ""


@pytest.mark.parametrize(("statement", "rewrite"), TESTABLE, ids=label)
def test_a_statement_can_be_reproduced_and_can_fail(statement, rewrite):
    rows = stored(statement.study)
    assert statement.judge(rewrite(rows, True)).verdict == REPRODUCED
    assert statement.judge(rewrite(rows, False)).verdict == NOT_REPRODUCED


@pytest.mark.parametrize("statement", [s for s, _ in TESTABLE], ids=label)
def test_missing_rows_give_no_verdict(statement):
    rows = stored(statement.study)
    measured = rows.columns.intersection(["error", "satisfied", "redundancy", "hidden_found", "probes", "K_pos"])
    for missing in (rows.iloc[:0], rows.assign(**dict.fromkeys(measured, np.nan))):
        found = statement.judge(missing)
        assert found.verdict == UNTESTABLE
        assert "nan" not in found.ours
    assert statement.judge(rows.iloc[:1]).verdict in (UNTESTABLE, INCONCLUSIVE)


def test_every_other_statement_says_why_it_cannot_be_tested():
    others = [s for s in overview.STATEMENTS if s not in dict(TESTABLE)]
    assert {s.judge(stored(s.study)).verdict for s in others} == {UNTESTABLE}
    assert all(s.rule for s in others)


EFFECTS = [s for s, _ in TESTABLE if not any(word in s.claim for word in ("equivalent", "top 18", "lower bound"))]


@pytest.mark.parametrize("statement", EFFECTS, ids=label)
def test_shuffled_results_reproduce_no_effect(statement):
    rows = stored(statement.study)
    measured = rows.columns.intersection(["error", "satisfied", "redundancy", "hidden_found", "y"])
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(rows))
        shuffled = rows.assign(**{name: rows[name].to_numpy()[order] for name in measured})
        assert statement.judge(shuffled).verdict != REPRODUCED


def test_a_control_voids_a_verdict_and_earns_none():
    rows = stored(DIAGRAM)
    assert phases.BAND_OF_Q.judge(rows.assign(satisfied=0.0)).verdict == NOT_REPRODUCED  # failure everywhere
    assert phases.BAND_OF_Q.judge(rows.assign(satisfied=1.0)).verdict == NOT_REPRODUCED  # only the control holds
    assert phases.BAND_OF_ERROR.judge(rows[rows.m_pos == rows.m_neg]).verdict == UNTESTABLE


def test_fast_paths_do_not_make_the_rankings_fast():
    rows = stored(effort.FASTER[0].study)
    rows = faster(rows, False).mask(~rows.method.str.endswith("^R"), faster(rows, True))
    assert {statement.judge(rows).verdict for statement in effort.FASTER} == {NOT_REPRODUCED}


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        (Interval(12, 11, 13), REPRODUCED),
        (Interval(12, 9, 13), INCONCLUSIVE),
        (Interval(12, -np.inf, np.inf), INCONCLUSIVE),
        (Interval(3, 1, 9), NOT_REPRODUCED),
        (NO_DATA, UNTESTABLE),
    ],
)
def test_the_policy(interval, verdict):
    assert decide(interval, above=10) == verdict
    assert decide(Interval(-interval.estimate, -interval.high, -interval.low), below=-10) == verdict


def test_the_plain_test_is_scipys_and_the_corrected_one_inflates_the_variance():
    gaps = np.random.default_rng(0).normal(0.5, 1, 50)
    plain = stats.ttest_1samp(gaps, 0)
    assert statistics.p_value(gaps) == pytest.approx(plain.pvalue)
    assert statistics.mean_interval(gaps)[1:] == pytest.approx(plain.confidence_interval())
    assert statistics.p_value(gaps, 0.25) == pytest.approx(2 * stats.t.sf(plain.statistic / np.sqrt(13.5), 49))


@pytest.mark.parametrize("step", [7, 20, 25, 35, 100])
def test_every_grid_holds_the_diagonal(step):
    cells = {(unit["m_pos"], unit["m_neg"]) for unit in DIAGRAM.plan(Run(step=step).scale)}
    assert all((m_pos, m_pos) in cells for m_pos, _ in cells)
