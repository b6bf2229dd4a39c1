"""A sample of each study's committed rows is computed again. The notebooks only read them, so nbval cannot do that."""

import pytest

from thesis.cli.catalogue import STUDIES
from thesis.runner.run import COMMITTED, Run

pytestmark = pytest.mark.slow
CHECKABLE = [study for study in STUDIES if study.checks]


@pytest.mark.parametrize("study", CHECKABLE, ids=lambda study: study.name)
def test_the_code_still_computes_a_sample_of_the_rows(study, capsys):
    run = Run()
    run.jobs = 1
    run.check(study)
    lacking = [line for line in capsys.readouterr().err.splitlines() if "a check is skipped" in line]
    if run.absent and not run.tally["checked"]:
        lacking.append(f"{study.name} is not checked without {', '.join(sorted(run.absent))}: see docs/data.md.")
    if lacking:
        pytest.skip(lacking[0])
    assert run.tally["checked"] == len(run.sample(study)) > 0


def test_only_timings_and_other_environments_go_unchecked():
    unchecked = [study.name for study in STUDIES if not study.checks and study.mode != "alone"]
    assert unchecked == ["construction-peers", "study-times"]  # the second is timed with both cores busy


def test_the_committed_rows_are_of_todays_code():
    """If this fails, its message gives the two commands of which one mends it."""
    assert Run().settle_edits(*STUDIES) == []


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.name)
def test_the_committed_rows_are_exactly_the_plan(study):
    stored = COMMITTED.read(study.name)
    assert set(stored) == {study.key(unit) for unit in Run().units(study, stored)}
