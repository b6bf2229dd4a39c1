"""`thesis.sweep`: a notebook over a grid."""

import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

import thesis
from thesis.common.home import HOME
from thesis.runner.execute import KERNEL

PARAMETERS = """
profile: str = "thesis"
seed: int = 0
output: str = None
q: float = None
steps: int = 2
name: str = "a"
"""
BODY = """
import os
from thesis.runner import Chapter, Study, read_parameters
read_parameters()
run = Chapter(profile, seed, output, q=q, steps=steps)

def compute(unit, seed):
    if os.path.exists("broken") and unit["q"] == 0.5:
        raise OSError("a power cut")
    with open("log", "a") as log:
        print(unit["q"], file=log)
    return [{"steps": step, "value": 10 * (unit["q"] or 0) + step} for step in range(unit["most"])]

def plan(scale):
    return [{"q": q, "most": steps}, {"q": None, "most": steps}]  # the second is the same for every q

run.table(run.rows(Study("toy", 1, plan, compute, mode="alone")), "values")
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THESIS_JOBS", "1")
    cells = [nbformat.v4.new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}), nbformat.v4.new_code_cell(BODY)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), "toy.ipynb")
    return "toy.ipynb"


@pytest.mark.slow
def test_a_stopped_sweep_resumes_and_its_runs_share_rows_but_not_figures(toy):
    Path("broken").touch()
    with pytest.raises(ValueError, match=r"a power cut(?s:.*)q=0\.5"):
        thesis.sweep(toy, {"q": [0.25, 0.5]}, output="out")
    Path("broken").unlink()
    rows = thesis.sweep(toy, {"q": np.array([0.25, 0.5, 0.25])}, output="out", name="b")["toy"]
    assert Path("log").read_text().split() == ["0.25", "None", "0.5"]
    assert rows.groupby("q").value.apply(list).to_dict() == {0.25: [2.5, 3.5, 0, 1], 0.5: [5, 6, 0, 1]}
    assert set(rows.name) == {"b"}
    for q, (folder,) in rows.groupby("q").output.unique().items():
        assert folder == str(Path(f"out/q={q}").resolve())
        assert sorted(path.name for path in Path(folder).iterdir()) == ["toy.ipynb", "values.csv"]
        assert pd.read_csv(Path(folder, "values.csv")).q[0] == q


@pytest.mark.slow
def test_a_column_of_the_rows_is_never_overwritten_and_text_stays_in_the_folder(toy):
    rows = thesis.sweep(toy, {"steps": [1, 2], "name": ["../x", "X", "x"]}, q=0.5, output="out")["toy"]
    some = rows.query("name == 'x' and value >= 5")
    assert (some.steps.tolist(), some.row_steps.tolist()) == ([1, 2, 2], [0, 0, 1])
    assert {Path(folder).parent for folder in rows.output} == {Path("out").resolve()}
    assert rows.output.str.lower().nunique() == 6
    assert thesis.sweep(toy, {"q": [0.5]}, steps=2, output="out")["toy"].steps.tolist() == [0, 1, 0, 1]


@pytest.mark.slow
def test_a_default_is_a_group_of_its_own_and_a_notebook_without_rows_or_an_output_is_told_of(toy, capsys):
    rows = thesis.sweep(toy, {"q": [None, 0.5]}, output="out")["toy"]
    assert rows.groupby("q").value.max().to_dict() == {"default": 1, 0.5: 6}
    Path(toy).write_text(Path(toy).read_text().replace("run.table(", "# "))
    assert thesis.sweep(toy, {"q": [0.5]}, output="out") == {}
    assert "reads no study" in capsys.readouterr().err
    Path(toy).write_text(Path(toy).read_text().replace("output: str", "folder: str"))
    with pytest.raises(ValueError, match="needs the parameter output"):
        thesis.sweep(toy, {"q": [0.5]})


@pytest.mark.parametrize(
    ("notebook", "grid", "fixed", "message"),
    [
        ("99", {"q": [0.9]}, {}, "No single notebook"),
        (7, {"qq": [0.9]}, {}, "Unknown parameter qq"),
        ("07", {"q": [0.9]}, {"split": 2}, "Unknown parameter split"),
        ("07_curves", {"q": [0.9, "high"]}, {}, "q must be a number"),
        ("07", {"q": 0.9}, {}, "a list of values for q"),
        ("07", {"data": "colon"}, {}, "a list of values for data"),
        ("07", {"q": []}, {}, "a list of values for q"),
        ("07", {}, {}, "grid must be a dict"),
        ("07", {"q": [0.9]}, {"q": 0.5}, "cannot be in the grid"),
        ("07", {"q": [0.9]}, {"output": HOME / "figures"}, "thesis's figures"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(notebook, grid, fixed, message, monkeypatch):
    monkeypatch.delattr("thesis.runner.execute.execute_tasks")
    with pytest.raises(ValueError, match=message):
        thesis.sweep(notebook, grid, **fixed)


@pytest.mark.slow
def test_the_manuals_sweep_of_q_gives_one_plot(tmp_path, monkeypatch):
    monkeypatch.setenv("THESIS_JOBS", "2")
    monkeypatch.setattr("thesis.runner.sweeps.base_folder", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (HOME / "docs/running.md").read_text("utf-8"), re.S)[1], names)
    rows = names["rows"]
    assert (rows.q == rows.settings.str["q"]).all()
    assert len({line.get_ydata().tobytes() for line in names["axes"].lines}) == rows.q.nunique() == 3
    assert len({path.read_bytes() for path in tmp_path.glob("runs/*/q=*/colon-curves.png")}) == 3
    assert (tmp_path / "q.png").is_file()
