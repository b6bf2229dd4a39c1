"""Verdicts must follow from the rows: other rows give other verdicts."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thesis.evaluation import statistics
from thesis.evaluation.curves import curve_mean
from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, NO_DATA, REPEATS, Interval
from thesis.runner import Run
from thesis.studies.curves import claims as curves
from thesis.studies.curves import plots as curve_plots
from thesis.studies.curves import tables as curve_tables
from thesis.studies.effort import claims as effort
from thesis.studies.hyperparameters import claims as grid
from thesis.studies.hyperparameters import settings
from thesis.studies.hyperparameters.race import FINAL
from thesis.studies.hyperparameters.units import GRID
from thesis.studies.overview import tables as overview
from thesis.studies.phases import claims as phases
from thesis.studies.phases.units import DIAGRAM
from thesis.studies.protocol import RECIPE, guessing_error
from thesis.studies.verdicts import (
    INCONCLUSIVE,
    NO_VERDICT,
    NOT_REPRODUCED,
    REPRODUCED,
    STATED,
    UNTESTABLE,
    decide,
    rate,
)

MEASURED = ["error", "satisfied", "redundancy", "hidden_found", "probes", "misplaced", "last", "reward", "of_m"]
MEASURED += ["K_pos", "K_neg"]


@cache
def stored(study):
    return Run().rows(study)


def noisy(rows, **columns):
    """The rows with these columns, which vary a little from row to row."""
    rng = np.random.default_rng(0)
    return rows.assign(**{name: value + rng.normal(0, 1e-3, len(rows)) for name, value in columns.items()})


def equal_means(rows, holds):
    gap = 0.2 * ((rows.m_pos != rows.m_neg) | (not holds))
    return noisy(rows, K_pos=gap, K_neg=gap)


def escapes(rows, holds):
    return rows.assign(error=0.5 - 0.45 * holds * ((rows.norm != "size") | (rows.learner != "linear")), error_sd=0.01)


def narrows(rows, holds):
    wide = (rows.train < 100) == holds
    return noisy(rows, error=0.5 * ((rows.m_neg - 60).abs() <= np.where(wide, 20, 2)))


def overlap(rows, holds):
    return noisy(rows, misplaced=0.5 * holds * (rows.m_pos == rows.m_neg))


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


def among(rows, chosen):
    """Which rows of the grid have one of the settings that `chosen` lists for their data set and search."""
    wanted = {(data, settings.HEURISTICS[search], *one) for (data, search), own in chosen.items() for one in own}
    rows = rows.replace({"data": {RECIPE: "madelon"}})
    return pd.MultiIndex.from_frame(rows[["data", "heuristic", *settings.Setting._fields]]).isin(wanted)


def bad_pairs(rows, count):
    bad = among(rows, {(data, "C-FUSE"): pairs[:count] for data, pairs in settings.ANY_PAIR.items()})
    return noisy(rows, error=0.2 + 0.1 * bad)


def explores(rows, holds):
    return noisy(rows, last=rows.random.where((rows.arms == 500) & holds, rows.relevant))


REWRITES = {  # from a word of a claim to rows on which it holds, or does not
    "same mean": equal_means,
    "straight line": overlap,
    "lower bound": lambda rows, holds: rows.assign(error=0.3 * holds, error_sd=0.001),
    "no SVM": band_of_q,
    "coin": band_of_error,
    "band nearly vanishes": escapes,
    "escapes the band": escapes,
    "narrow the band": narrows,
    "close the band": lambda rows, holds: noisy(rows, error=0.1 + 0.4 * holds),
    "fails again": lambda rows, holds: rows.assign(error=0.1 + 0.4 * holds),
    "cure the failure": lambda rows, holds: rows.assign(error=0.5 - 0.4 * holds * (rows.kernel == "max-similarity")),
    "than test bags": lambda rows, holds: rows.assign(satisfied=1.0 * holds * (rows.train > 100)),
    "plain UCT": explores,
    "unbiased": lambda rows, holds: noisy(rows, reward=rows.on_test - 0.05 * (not holds)),
    "usual AUC": lambda rows, holds: noisy(rows, reward=rows.usual_auc + (-0.05 if holds else 0.05)),
    "flatters": lambda rows, holds: noisy(rows, reward=rows.on_test + (0.05 if holds else -0.05)),
    "m·n·d": lambda rows, holds: noisy(rows, of_m=1, of_n=0.5 if holds else 2, of_d=1),
    "lower error curve": lambda rows, holds: noisy(
        rows, error=0.2 + 0.1 * (rows.method == "CFS") + (0.05 if holds else -0.05) * (rows.method == "Random Forest")
    ),
    "redundant": lambda rows, holds: noisy(rows, redundancy=0.9 - 0.5 * like(rows, "CFS", holds)),
    "Madelon, it keeps": lambda rows, holds: noisy(rows, hidden_found=rows.hidden * like(rows, "Random Forest", holds)),
    "beats CFS": lambda rows, holds: noisy(rows, error=0.1 + 0.1 * ((rows.method == "CFS") == holds)),
    "equivalent": lambda rows, holds: noisy(rows, error=0.1 + 0.2 * (not holds) * (rows.method == "Lasso")),
    "top 18": lambda rows, holds: rows.assign(probes=0 if holds else 2),
    "10 times": faster,
    "get worse": lambda rows, holds: noisy(rows, error=0.2 + 0.1 * ((rows.iterations > 50_000) == holds)),
    "too few": lambda rows, holds: noisy(rows, error=0.1 + 0.1 * (rows.method.str.endswith("^R") != holds)),
    "best of its grid": lambda rows, holds: noisy(
        rows, error=0.2 + among(rows, settings.NAMED) * (-0.1 if holds else 0.1)
    ),
    "will do": lambda rows, holds: bad_pairs(rows, 0 if holds else 3),
}
TESTABLE = [(s, rewrite) for s in overview.STATEMENTS for word, rewrite in REWRITES.items() if word in s.claim]


def answers(statement, change=lambda rows: rows):
    return [found.outcome for found in statement.answers(lambda study: change(stored(study)))]


def label(value):
    return f"{value.id} {value.claim[-20:]} {value.case}" if hasattr(value, "claim") else ""


@pytest.mark.parametrize(("statement", "rewrite"), TESTABLE, ids=label)
def test_a_statement_can_be_reproduced_and_can_fail_on_both_questions(statement, rewrite):
    assert answers(statement, lambda rows: rewrite(rows, True)) == [REPRODUCED] * 2
    assert answers(statement, lambda rows: rewrite(rows, False)) == [NOT_REPRODUCED] * 2


@pytest.mark.slow
@pytest.mark.parametrize("statement", [s for s, _ in TESTABLE], ids=label)
def test_missing_rows_give_no_verdict(statement):
    def blank(rows):
        return rows.assign(**dict.fromkeys(rows.columns.intersection(MEASURED), np.nan))

    for change in (lambda rows: rows.iloc[:0], blank):
        for found in statement.answers(lambda study, change=change: change(stored(study))):
            assert found.verdict == UNTESTABLE
            assert "nan" not in found.ours
    assert set(answers(statement, lambda rows: rows.iloc[:1])) <= {UNTESTABLE, INCONCLUSIVE}


def test_every_other_statement_says_why_it_cannot_be_tested():
    others = [s for s in overview.STATEMENTS if s not in dict(TESTABLE)]
    assert {verdict for s in others for verdict in answers(s)} == {UNTESTABLE}
    assert all(s.rule.text and not s.rule.quantity for s in others)


@pytest.mark.parametrize(("statement", "rewrite"), TESTABLE, ids=label)
def test_only_what_a_slide_states_gets_a_verdict(statement, rewrite):
    found = statement.judge(rewrite(stored(statement.study), False))
    assert found.verdict == (NOT_REPRODUCED if statement.kind == STATED else NO_VERDICT)
    assert statement.words or statement.kind != STATED


USEFUL = [(s, rewrite) for s, rewrite in TESTABLE if "guessing" in s.rule.text]


@pytest.mark.parametrize(("statement", "rewrite"), USEFUL, ids=label)
def test_the_same_gaps_at_the_level_of_a_coin_reproduce_nothing(statement, rewrite):
    """Shuffled labels leave every error at a half or so, whatever the gaps between methods happen to be."""
    rows = rewrite(stored(statement.study), True)
    assert statement.judge(rows.assign(error=rows.error + 0.45)).verdict == NOT_REPRODUCED


def test_guessing_names_the_larger_class():
    assert [round(guessing_error(data), 3) for data in ("madelon", "arcene", "colon")] == [0.5, 0.44, 0.355]


@pytest.mark.parametrize("statement", [phases.BAND_OF_Q, phases.BAND_OF_ERROR], ids=label)
def test_slide_19_is_not_judged_beyond_its_100_training_bags(statement):
    rows = stored(DIAGRAM)
    assert [statement.judge(rows.assign(train=bags)).verdict for bags in (100, 102)] == [REPRODUCED, UNTESTABLE]


def test_slide_18_is_not_judged_where_its_proof_does_not_apply():
    def verdict(**reading):
        return phases.BOUND.judge(stored(DIAGRAM).assign(satisfied=0.0, **reading)).verdict

    assert verdict(C=1) == verdict(learner="gaussian") == UNTESTABLE
    assert verdict(C=1e8) == verdict(C="tuned") == NOT_REPRODUCED


NO_EFFECT = ("equivalent", "top 18", "lower bound", "unbiased", "m·n·d", "will do")
NO_EFFECT += ("fails again", "usual AUC", "than test bags", "band nearly vanishes", "escapes the band")  # levels
EFFECTS = [s for s, _ in TESTABLE if not any(word in s.claim for word in NO_EFFECT)]


def verdicts_when_shuffled(statement):
    rows = stored(statement.study)
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(rows))
        shuffled = {name: rows[name].to_numpy()[order] for name in rows.columns.intersection(MEASURED)}
        yield statement.judge(rows.assign(**shuffled)).outcome


@pytest.mark.slow
@pytest.mark.parametrize("statement", EFFECTS, ids=label)
def test_shuffled_results_reproduce_no_effect(statement):
    assert REPRODUCED not in verdicts_when_shuffled(statement)


@pytest.mark.parametrize("statement", grid.BEST_SETTINGS + grid.ANY_BLEND, ids=label)
def test_shuffled_results_put_no_setting_behind_another(statement):
    """Settings that are all alike are all within a point of the best, so they cannot refute the slide."""
    assert NOT_REPRODUCED not in verdicts_when_shuffled(statement)


def test_new_data_is_a_fresh_draw_where_there_is_a_generator_and_otherwise_the_corrected_interval():
    (madelon, _), (arcene, _) = curves.BEST_OF_BOTH.values()
    rewrite = REWRITES["lower error curve"]
    old, new = madelon.answers(lambda study: rewrite(stored(study), study is madelon.study))
    assert (old.outcome, new.outcome) == (REPRODUCED, NOT_REPRODUCED)
    assert arcene.answers(stored) == tuple(arcene.judge(stored(arcene.study), d) for d in (REPEATS, CORRECTED))


def test_a_lead_at_one_size_does_not_decide_a_curve():
    statement = curves.BEST_OF_BOTH["arcene"][0]
    rows = stored(statement.study)
    lead = np.where(rows["size"] <= 20, -0.1, 0.05) * (rows.method == statement.case)
    assert statement.judge(noisy(rows, error=0.2 + lead)).outcome == NOT_REPRODUCED
    assert curve_mean([0, 1, 1], [1, 3, 11]) == pytest.approx(0.9)


def test_almost_any_allows_two_bad_pairs_and_any_allows_none():
    assert [s.judge(bad_pairs(stored(FINAL), 2)).verdict for s in grid.ANY_BLEND] == [NOT_REPRODUCED, REPRODUCED]


def test_d_fuses_grid_is_q_alone():
    rows = stored(GRID)
    ruined = rows.assign(error=rows.error.where((rows.c_e == 1) & (rows.c_prime == 100), rows.q))
    for statement in grid.BEST_SETTINGS[::2]:
        assert "D-FUSE" in statement.case
        assert statement.judge(ruined) == statement.judge(rows)


@pytest.mark.parametrize("design", [REPEATS, CORRECTED], ids=["repeats", "corrected"])
def test_a_figures_band_is_its_tables_interval(design):
    rows = stored(curves.EQUIVALENT.study)
    x, y = curve_plots.plot(rows, design).axes[0].collections[0].get_paths()[0].vertices.T
    low, high = 100 * y[x == 50].min(), 100 * y[x == 50].max()
    assert (
        curve_tables.errors(rows, [50], design)["50 features"][0] == f"{(low + high) / 2:.1f}% ± {(high - low) / 2:.1f}"
    )


def test_an_unfinished_repeat_is_left_out_and_one_repeat_bounds_nothing():
    values = pd.Series([1.0] * 5 + [3.0] * 5 + [100.0] * 4)
    assert REPEATS.units(values).tolist() == [1, 3]
    assert REPEATS.interval(values[:5]) == REPEATS.interval(values[:3]) == (1, -np.inf, np.inf)
    assert len(INDEPENDENT.units(values)) == 14


def test_an_open_verdict_says_how_many_more_repeats_it_needs():
    rule = curves.BEATS_CFS[0].rule
    row = {"slide": 46, "claim": "", "verdict": INCONCLUSIVE, "rule": rule, "intervals": [Interval(-1, -4, 2)]}
    assert "About 9 times" in overview.still_open(pd.DataFrame([row]))["what would settle it"][0]


@pytest.mark.parametrize(
    ("interval", "remedy"),
    [
        (Interval(20, 5, np.inf), "times as many repeats"),
        (Interval(3, 2, np.inf), "Longer searches"),
        (Interval(3, 0, np.inf), "More whole repeats"),
    ],
)
def test_an_open_speed_up_says_whether_it_needs_repeats_or_iterations(interval, remedy):
    row = {"slide": 61, "claim": "", "verdict": INCONCLUSIVE, "rule": effort.FASTER[0].rule, "intervals": [interval]}
    assert remedy in overview.still_open(pd.DataFrame([row]))["what would settle it"][0]


def test_the_summary_names_the_cases_that_hold_even_if_they_are_the_most():
    cases = pd.DataFrame({"case": list("abc"), "verdict": [REPRODUCED, REPRODUCED, NOT_REPRODUCED]})
    cases = cases.assign(slide=61, words="", topic="", generalises=INCONCLUSIVE, turns=[[]] * 3)
    assert overview.summary(cases).verdict[0] == "reproduced (a; b), otherwise not reproduced"


def test_a_control_voids_a_verdict_and_earns_none():
    rows = stored(DIAGRAM)
    assert phases.BAND_OF_Q.judge(rows.assign(satisfied=0.0)).verdict == NOT_REPRODUCED  # failure everywhere
    assert phases.BAND_OF_Q.judge(rows.assign(satisfied=1.0)).verdict == NOT_REPRODUCED  # only the control holds
    assert phases.BAND_OF_ERROR.judge(rows[rows.m_pos == rows.m_neg]).verdict == UNTESTABLE


def test_fast_paths_do_not_make_the_rankings_fast():
    rows = stored(effort.FASTER_AT_TOP[0].study)
    rows = faster(rows, False).mask(~rows.method.str.endswith("^R"), faster(rows, True))
    assert {statement.judge(rows).verdict for statement in effort.FASTER_AT_TOP} == {NOT_REPRODUCED}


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


def test_an_interval_from_few_repeats_is_shown_sensibly():
    assert rate(Interval(0.006, -0.005, 0.016)) == "0.6% (0.0% to 1.6%)"
    assert rate(Interval(0.5, -np.inf, np.inf)) == "50.0% (too few observations for an interval)"
