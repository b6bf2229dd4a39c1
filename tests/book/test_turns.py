"""A verdict that turns on an open choice says so, and one that does not says nothing."""

from functools import cache

import pandas as pd
import pytest

from thesis.evaluation.statistics import Interval
from thesis.runner import Run
from thesis.studies.band import findings, region
from thesis.studies.band.units import READINGS
from thesis.studies.choices.turns import CHOICES, CONTROL_FAILS, Choice, Turn, turns, turns_among
from thesis.studies.overview import tables
from thesis.studies.phases.claims import BAND_OF_ERROR
from thesis.studies.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, STATED, Finding, Rule

stored = cache(Run().rows)


def judged(low, high, control=REPRODUCED):
    return Rule("", above=10).applied(Finding("", Interval((low + high) / 2, low, high), control))


def test_every_different_verdict_is_a_turn():
    tried = {1: judged(11, 12), 2: judged(9, 12), 3.0: judged(1, 2), "x": judged(11, 12, NOT_REPRODUCED)}
    tried["no rows"] = Finding("")
    failures = [Turn("c", ("3",), NOT_REPRODUCED), Turn("c", ("x",), CONTROL_FAILS)]
    assert turns_among("c", tried, REPRODUCED) == [Turn("c", ("2",), INCONCLUSIVE), *failures]
    assert turns_among("c", tried, INCONCLUSIVE) == [Turn("c", ("1",), REPRODUCED), *failures]


@pytest.mark.parametrize(("column", "value"), [("norm", "feature"), ("learner", "gaussian")])
def test_a_turn_follows_from_the_rows_of_its_choice(column, value):
    def rows_of(study):
        rows = stored(study)
        if study is READINGS:
            return rows.assign(error=0.5 * ((rows.m_pos == rows.m_neg) & (rows[column] != value)), error_sd=0.01)
        return rows

    found = turns(BAND_OF_ERROR, BAND_OF_ERROR.judge(stored(BAND_OF_ERROR.study)), rows_of)
    of_readings = [turn for turn in found if turn.choice in ("the norm", "the learner")]
    assert of_readings == [Turn(f"the {column}", (value,), NOT_REPRODUCED)]


def test_a_verdict_that_our_own_value_shares_in_a_smaller_study_is_no_turn():
    tried = {"ours": judged(9, 12), "alike": judged(8, 12), "other": judged(1, 2)}
    assert list(Choice("c", [], lambda *_: tried, "ours").tried(None, None)) == ["other"]


def test_every_choice_bears_on_a_statement_of_the_table():
    assert all(s in tables.STATEMENTS and s.kind == STATED for choice in CHOICES for s in choice.statements)


def test_the_summary_names_the_cases_that_differ_and_the_choices():
    verdicts = [NOT_REPRODUCED, REPRODUCED, NOT_REPRODUCED]
    rows = pd.DataFrame({"case": list("abc"), "verdict": verdicts, "generalises": INCONCLUSIVE})
    rows = rows.assign(slide=1, words="w", topic="t", turns=[[], [Turn("the norm", ("x",), NOT_REPRODUCED)], []])
    (row,) = tables.summary(rows).to_dict("records")
    assert row["verdict"] == "reproduced (b), otherwise not reproduced"
    assert (row["turns on"], row["generalises"]) == ("the norm", INCONCLUSIVE)


def test_a_bands_width_is_the_range_over_which_it_fails():
    assert findings.width(pd.Series([0, 0.5, 0.5, 0], [20, 40, 60, 100])) == pytest.approx(0.5, abs=0.002)
    assert findings.width(pd.Series([0, 0.2, 0], [20, 60, 100])) == 0


def test_a_regions_edge_is_the_largest_number_of_missed_predicates_that_fails():
    rows = pd.DataFrame({"P_m": [1, 5, 20] * 2, "train": [20] * 3 + [400] * 3, "error": [0.5, 0.3, 0.1, 0.2, 0.1, 0]})
    edge = region.last_failures(rows.assign(kernel="min-max", norm="size", learner="linear"))
    assert edge.loc["min-max", "linear"].to_dict() == {20: 5, 400: 0}
