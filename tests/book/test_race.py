"""The race of slide 62, on made-up errors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from thesis.runner import Run
from thesis.studies.hyperparameters import claims, race
from thesis.studies.hyperparameters.settings import ANY_PAIR, GRIDS, NAMED, Setting, errors_of
from thesis.studies.hyperparameters.units import GRID
from thesis.studies.verdicts import NOT_REPRODUCED, REPRODUCED

STRONG = Setting(0.999, 1.0, 1e4, 1e4)  # named for no data set


def made_up(units, error):
    """Rows for some units, or for the grid's, from a function of their setting."""
    rows = pd.DataFrame(units)
    errors = [error(Setting(*values)) for values in rows[list(Setting._fields)].to_numpy()]
    return rows.assign(error=errors + np.random.default_rng(0).normal(0, 1e-3, len(rows)))


def raced(error):
    """The rows of the grid and of each round that follows it."""
    run = Run()
    rounds = [made_up(run.rows(GRID), error)]
    for study in (race.FIRST, race.SECOND, race.FINAL):
        rounds.append(made_up(study.after[1](study.plan(run.scale), rounds[-1], run.scale), error))
    return rounds


@pytest.mark.slow
def test_rivals_thin_out_and_meet_the_named_settings_at_full_scale_on_unused_whole_repeats():
    rounds = raced(lambda setting: 0.2 - 0.005 * (setting == STRONG))
    assert [errors_of(rows, "madelon", "C-FUSE").shape for rows in rounds] == [(3, 108), (5, 48), (10, 12), (25, 4)]
    assert [set(rows.iterations) for rows in rounds] == [{5000}, {20_000}, {60_000}, {200_000}]
    assert sum(rows.split.nunique() for rows in rounds) == pd.concat(rounds).split.nunique()
    final = rounds[-1]
    assert final.split.min() % 5 == 0
    assert {STRONG, *NAMED["madelon", "C-FUSE"]} <= set(errors_of(final, "madelon", "C-FUSE"))
    assert set(ANY_PAIR["colon"]) <= set(errors_of(final, "colon", "C-FUSE"))
    assert {statement.judge(final).verdict for statement in claims.BEST_SETTINGS + claims.ANY_BLEND} == {REPRODUCED}


@pytest.mark.slow
def test_clear_losers_drop_out_at_once_and_a_strong_rival_wins():
    rounds = raced(lambda setting: 0.2 - 0.1 * (setting == STRONG))
    assert list(errors_of(rounds[1], "arcene", "C-FUSE")) == [STRONG]
    assert [s.judge(rounds[-1]).verdict for s in claims.BEST_SETTINGS] == [REPRODUCED, NOT_REPRODUCED] * 3


def test_a_round_computes_only_the_units_that_the_last_one_lets_through(tmp_path):
    def only_colon(scale):
        return [unit for unit in race.FIRST.plan(scale) if unit["data"] == "colon" and unit["heuristic"] == "discrete"]

    run = Run(output=tmp_path, iterations=1000, first_heat_splits=1)
    run.jobs = 1
    rows = run.rows(replace(race.FIRST, plan=only_colon))
    rivals = race.rivals(run.rows(GRID), "colon", "D-FUSE", 48)
    assert set(rows.q) == {setting.q for setting in rivals} < {setting.q for setting in GRIDS["D-FUSE"]}
    assert rows.error.tolist() == pytest.approx([0.25] * len(rows), abs=0.25)
