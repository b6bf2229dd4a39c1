"""A long run says how long it expects to take."""

import json

import pytest

from thesis.runner import forecast, run
from thesis.runner.forecast import Forecast, cost_of, in_words
from thesis.runner.store import Store
from thesis.runner.study import Study
from thesis.studies.catalogue import REPRODUCTION
from thesis.studies.curves.units import CURVES
from thesis.studies.hyperparameters import race

STUDY = Study("toy", 1, list, list)


def units(method, count, **fields):
    return [{"method": method, "split": split, "iterations": 1000, **fields} for split in range(count)]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    for method, seconds in (("slow", 30), ("fast", 2)):
        for unit in units(method, 4):
            store.write(STUDY.name, STUDY.key(unit), unit, [], {"seconds": seconds})
    return store


def test_a_unit_costs_what_those_most_like_it_did_in_proportion_to_its_size(store):
    cost = cost_of(STUDY, store, {})
    assert cost({"method": "slow", "split": 77, "seed": 5, "iterations": 500, "settings": {"q": 0.5}}) == 15
    assert cost({"method": "fast", "iterations": 3000}) == 6
    assert cost_of(Study("other", 1, list, list), store, {}) is None


def test_units_that_were_timed_again_set_the_pace_of_their_kind(store):
    cost = cost_of(STUDY, store, {STUDY.key(units("slow", 1)[0]): 10, STUDY.key(units("fast", 1)[0]): 3})
    assert [cost(units(method, 9)[8]) for method in ("slow", "fast")] == pytest.approx([10, 3])


def finish(expected, planned, seconds):
    for unit in planned:
        expected.done(STUDY, STUDY.key(unit), {"seconds": seconds})


def test_a_long_run_speaks_once_and_a_short_one_never(store, capfd):
    line = "\n40 units of work are left. Going by stored timings, expect about 10 minutes on 2 cores.\n"
    for planned, seconds, said in ((units("fast", 20), 2, ""), (units("slow", 40), 33, line)):
        expected = Forecast(store)
        expected.expect([(STUDY, planned, 2)])
        assert capfd.readouterr().err == said
        expected.expect([(STUDY, planned, 2)])
        finish(expected, planned, seconds)
        assert capfd.readouterr().err == ""


@pytest.mark.parametrize("has_timings", [True, False])
def test_a_run_that_is_far_slower_or_has_nothing_to_go_by_goes_by_its_own_pace(has_timings, store, tmp_path, capfd):
    expected, planned = Forecast(store if has_timings else Store(tmp_path / "empty")), units("fast", 43)
    expected.expect([(STUDY, planned, 2)])
    finish(expected, planned[:2], 500)  # these waited for the compiler
    assert capfd.readouterr().err == ""
    finish(expected, planned[2:], 30)
    assert capfd.readouterr().err == "\n40 units of work are left. At this pace, expect about 10 minutes more.\n"


def test_one_run_speaks_for_a_whole_sweep_even_if_it_is_short_itself(store, tmp_path, capfd, monkeypatch):
    monkeypatch.setenv(forecast.SWEEP, json.dumps([30, str(tmp_path / "spoken")]))
    for _ in range(3):
        expected = Forecast(store)
        expected.expect([(STUDY, units("fast", 10), 1)])
        finish(expected, units("fast", 10), 2)
    line = "Going by stored timings, and if its runs are alike, the sweep will take about 10 minutes more."
    assert capfd.readouterr().err.split("\n") == ["", line, ""]


def test_a_rerun_counts_only_the_units_that_its_parameters_change(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(forecast, "LONG", 1)
    run.Run(output=tmp_path, splits=50).foresee(CURVES["arcene"], race.FINAL)
    assert capfd.readouterr().err == ""
    run.Run(output=tmp_path, c_prime=0).foresee(CURVES["arcene"], race.FINAL)
    assert capfd.readouterr().err.startswith("\n100 units of work are left. Going by stored timings, expect about")


def test_every_study_of_the_thesis_has_timings_to_go_by():
    retimed = Forecast(run.COMMITTED)._retimed
    assert [study.name for study in REPRODUCTION if not cost_of(study, run.COMMITTED, retimed)] == []


@pytest.mark.parametrize(
    ("seconds", "words"), [(1, "5 seconds"), (58, "1 minute"), (200, "3 minutes"), (9000, "2.5 hours")]
)
def test_a_time_in_words(seconds, words):
    assert in_words(seconds) == words
