"""The notebooks under other parameters. nbval runs them with their defaults."""

import json

import numpy as np
import pandas as pd
import pytest

from thesis.cli import main
from thesis.runner import Chapter, Run
from thesis.runner.execute import execute
from thesis.runner.run import HOME
from thesis.studies.catalogue import REPRODUCTION


@pytest.mark.slow
def test_plain_papermill_refuses_an_unknown_parameter(tmp_path):
    with pytest.raises(ValueError, match=r"Unknown parameter split\b"):
        execute(HOME / "notebooks/05_the_game.ipynb", tmp_path / "out.ipynb", {"split": 3})


@pytest.mark.slow
def test_a_notebook_draws_a_users_file(tmp_path):
    X = np.random.default_rng(0).standard_normal((80, 4))
    pd.DataFrame(X).add_prefix("x").assign(no=X[:, 0] > 0).to_csv(tmp_path / "mine.csv", sep=";", decimal=",")
    parameters = {"file": tmp_path / "mine.csv", "target": "no", "reading": "{decimal: ','}", "iterations": 200, "k": 3}
    command = ["figures", "--notebook", "07", "--profile", "quick", "--output", str(tmp_path)]
    assert main(command + [word for name, value in parameters.items() for word in ("-p", name, str(value))]) == 0
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["own-curves.png"]
    assert len(pd.read_csv(tmp_path / "own-curves.csv")) == 6
    units = [json.loads(line)["unit"] for line in (tmp_path / "results/own-curves.jsonl").read_text().splitlines()]
    assert {unit["settings"]["k"] for unit in units if "settings" in unit} == {3}


@pytest.mark.parametrize("value", [0, -3, 2.5, "many", True])
@pytest.mark.parametrize("knob", ["splits", "iterations", "step", "couples", "bag_folds", "k", "m", "lattices"])
def test_an_impossible_size_is_refused_by_name(knob, value, tmp_path):
    scale = Run(output=tmp_path, **{knob: value}).scale
    with pytest.raises(ValueError, match=f"^{knob} must be"):
        for study in REPRODUCTION:
            study.plan(scale)


def test_prose_must_hold_in_the_thesiss_run_and_is_corrected_in_another(capsys):
    with pytest.raises(AssertionError, match="it rains"):
        Chapter("thesis", 0, None).expect(False, "it rains")
    Chapter("thesis", 1, None).expect(False, "it rains")
    assert "it rains. With these parameters, that is NOT so" in capsys.readouterr().out
