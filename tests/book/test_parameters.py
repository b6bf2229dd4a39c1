"""Papermill, `make` and `thesis figures` read a parameter alike, by the type that its notebook declares."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
import yaml
from papermill.cli import _resolve_type
from papermill.translators import translate_parameters

from thesis.common.home import HOME
from thesis.runner import Run, parameters

NOTEBOOKS = {path.name[:2]: path for path in sorted(HOME.glob("notebooks/*.ipynb"))}


def code_cells(number):
    return [cell.source for cell in nbformat.read(NOTEBOOKS[number], 4).cells if cell.cell_type == "code"]


@pytest.fixture
def in_kernel(monkeypatch):
    """Run a notebook's cell of parameters, the cell that papermill adds for these values, and any others."""

    def run(number, given, *others):
        cells = [code_cells(number)[0], translate_parameters("python3", "python", given), *others]
        shell = type("Shell", (), {"user_ns": {"In": []}})
        monkeypatch.setattr("IPython.get_ipython", lambda: shell)
        for cell in cells:
            shell.user_ns["In"].append(cell)
            exec(cell, shell.user_ns)
        parameters.read_parameters()
        return shell.user_ns

    return run


@pytest.mark.parametrize(
    ("number", "name", "text", "value"),
    [
        *[("11", "time_order", text, False) for text in ("false", "False", "no", "0")],
        *[("11", "time_order", text, True) for text in ("true", "YES")],
        ("11", "include", "NO", "NO"),
        ("11", "include", "weight, kg", "weight, kg"),
        ("11", "include", "[NO, 01]", ["NO", "01"]),
        ("11", "target", "2020", "2020"),
        ("11", "target", "no", "no"),
        ("11", "features", "auto", "auto"),
        ("11", "features", "7", 7),
        ("11", "reading", "{ignore: [no, 1.50], transpose: yes}", {"ignore": ["no", "1.50"], "transpose": True}),
        ("11", "reading", "{separator: ';', header_line: 2}", {"separator": ";", "header_line": 2}),
        ("11", "reading", '{"records": false, "sheet": "1"}', {"records": False, "sheet": "1"}),
        ("07", "c_e", "1e-4", 1e-4),
        ("07", "c_prime", "0", 0),
        ("07", "iterations", "2e5", 200_000),
        ("07", "splits", "None", None),
        ("07", "output", "0.9", "0.9"),
        ("07", "data", "madelon, colon", ["madelon", "colon"]),
        ("07", "data", "[madelon, colon]", ["madelon", "colon"]),
        ("02", "C", "tuned", "tuned"),
        ("02", "C", "100", 100),
        ("02", "norm", "none", "none"),
        ("09", "sizes", "3", [3]),
        ("09", "sizes", "3,7", [3, 7]),
        ("12", "orders", "[3, 4]", [3, 4]),
    ],
)
def test_every_route_gives_the_same_value(in_kernel, number, name, text, value):
    on_the_command_line = parameters.for_notebook(NOTEBOOKS[number], {name: text})
    found = [
        on_the_command_line[name],
        in_kernel(number, on_the_command_line)[name],
        in_kernel(number, {name: _resolve_type(text)})[name],  # papermill -p
        in_kernel(number, {name: text})[name],  # papermill -r
    ]
    assert list(map(repr, found)) == [repr(value)] * 4


@pytest.mark.parametrize("text", ["1e3", "01", "1.50"])
def test_a_name_that_looks_like_a_number_stays_text(text):
    assert parameters.for_notebook(NOTEBOOKS["11"], {"groups": text}) == {"groups": text}


def test_values_from_yaml_and_from_numpy_are_read(in_kernel):
    given = yaml.safe_load("c_e: 1e-4") | {"k": np.int64(3), "q": np.float32(0.5), "sizes": np.array([3, 7])}
    found = in_kernel("09", given | {"file": Path("a/b.csv"), "seed": np.int8(2)})
    assert repr([found[name] for name in (*given, "file", "seed")]) == "[0.0001, 3, 0.5, [3, 7], 'a/b.csv', 2]"
    assert in_kernel("09", {"sizes": (3, 7)})["sizes"] == [3, 7]
    assert Run("quick", np.int64(1)).seed == 1


@pytest.mark.parametrize(
    ("number", "name", "text"),
    [
        *[("11", "time_order", "maybe"), ("11", "reading", "transpose"), ("11", "reading", "{decimal: '")],
        *[("11", "reading", "{transposed: true}"), ("07", "splits", "2.5"), ("07", "splits", "True")],
        *[("07", "q", "0,9"), ("07", "q", "nan"), ("07", "k", "inf"), ("09", "sizes", "3;7"), ("07", "data", "[a")],
        ("15", "evaluations", "1,000"),
    ],
)
def test_a_value_that_cannot_be_read_is_named(in_kernel, number, name, text):
    with pytest.raises(ValueError, match=f"^{name} must be .*, not "):
        parameters.for_notebook(NOTEBOOKS[number], {name: text})
    with pytest.raises(ValueError, match=f"^{name} must be .*, not "):
        in_kernel(number, {name: _resolve_type(text)})


def test_papermills_own_parameters_and_a_cell_run_twice_are_accepted(in_kernel):
    injected = translate_parameters("python3", "python", {"k": "3", "PAPERMILL_INPUT_PATH": "a"})
    assert in_kernel("05", {"k": 3}, "run = 1", injected, "other = 2")["k"] == 3
    with pytest.raises(ValueError, match=r"Unknown parameter kk\b"):
        in_kernel("05", {"kk": 3}, "other = 2")


@pytest.mark.parametrize("number", NOTEBOOKS)
def test_a_notebook_declares_every_type_and_reads_its_parameters_before_it_uses_one(number):
    first, second, *_ = code_cells(number)
    kinds = parameters.declared(first)
    assert None not in kinds.values()
    assert papermill.inspect_notebook(NOTEBOOKS[number]).keys() == kinds.keys()
    assert " = " not in second[: second.index("\nread_parameters()\n")]


def test_a_folder_may_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Run(output="~/run").output == tmp_path.resolve() / "run"


@pytest.mark.parametrize("jobs", ["two", "0"])
def test_a_bad_number_of_jobs_is_named(monkeypatch, jobs):
    monkeypatch.setenv("THESIS_JOBS", jobs)
    with pytest.raises(ValueError, match=r"^THESIS_JOBS must be"):
        Run()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("splits=5 k=3", {"splits": "5", "k": "3"}),
        ("target='Tumour  grade' file=year=2020/p.csv", {"target": "Tumour  grade", "file": "year=2020/p.csv"}),
        ("file=my data.csv target=patient's", {"file": "my data.csv", "target": "patient's"}),
        ("reading={decimal: ','} k=3", {"reading": "{decimal: ','}", "k": "3"}),
        ('target="a b=c" file=C:\\data\\*.csv', {"target": "a b=c", "file": "C:\\data\\*.csv"}),
        ("target=$HOME `id` $(shell id) #;&", {"target": "$HOME `id` $(shell id) #;&"}),
    ],
)
def test_make_hands_on_each_value_whole(tmp_path, text, expected):
    program = tmp_path / "thesis"
    program.write_text(f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))")
    program.chmod(0o755)
    shutil.copy(HOME / "Makefile", tmp_path)
    command = ["make", "-s", "-o", ".venv/installed", "figures", "BIN=.", "NOTEBOOK=07", f"PARAMS={text}"]
    environment = os.environ | {"MAKEFLAGS": ""}
    *_, flag, given = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))
    assert (flag, parameters.pairs(given)) == ("--params", expected)


def test_a_word_without_a_name_is_refused():
    with pytest.raises(ValueError, match="NAME=VALUE, and 'splits 5' is not"):
        parameters.pairs("splits 5")


@pytest.mark.slow
def test_notebook_11_under_plain_papermill_obeys_its_parameters_and_the_number_of_jobs(tmp_path):
    pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("aby")).to_csv(tmp_path / "p.csv")
    book = nbformat.read(NOTEBOOKS["11"], 4)
    last = next(number for number, cell in enumerate(book.cells) if "selector = FuseSelector(" in cell.source)
    book.cells[last].source = book.cells[last].source.split("with warnings")[0] + "print(selector.cv, selector.n_jobs)"
    del book.cells[last + 1 :]
    nbformat.write(book, tmp_path / "in.ipynb")
    given = {"file": "p.csv", "target": "y", "time_order": "false", "reading": "{decimal: '.'}", "output": "0.9"}
    command = [sys.executable, "-m", "papermill", "--inject-paths", "in.ipynb", "out.ipynb"]
    command += [word for name, value in given.items() for word in ("-p", name, value)]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"THESIS_JOBS": "1"}, capture_output=True, check=True)
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text == "None 1\n"
