"""The data and the tables behind notebook 14."""

import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from thesis.benchmarks.construction import PEERS, bank, plots
from thesis.benchmarks.construction.comparison import OURS
from thesis.benchmarks.peers import relational
from thesis.cli import main
from thesis.data import public, related
from thesis.runner.run import COMMITTED, Run
from thesis.runner.update import update
from thesis.tools.commands import saved


@pytest.mark.parametrize("rule", related.RULES)
def test_a_customers_label_follows_its_two_queries_but_for_the_noise(rule):
    data = related.customers(rule, 2000, seed=1)
    assert data.related["orders"].drop(columns="id").shape[1] == 20
    halves = [(values > values.median(), values >= values.median()) for _, values in data.truth.items()]
    best = max(np.mean(related.RULES[rule](*pair) == data.y) for pair in product(*halves))
    assert best == pytest.approx(1 - related.LABEL_NOISE, abs=0.015)


def test_mutagenesis_has_its_published_size():
    if not public.available("mutagenesis/atom.csv"):
        pytest.skip("needs THESIS_DATA")
    data = related.mutagenesis()
    assert sorted(np.unique(data.y, return_counts=True)[1]) == [63, 125]
    assert len(data.related["atoms"]) == 4893
    assert data.main.columns.tolist() == ["id", "logp", "lumo"]


def test_the_comparison_reports_a_loss_as_a_loss():
    errors = {("won", OURS): 0.1, ("won", "peer"): 0.3, ("lost", OURS): 0.3, ("lost", "peer"): 0.2}
    rows = pd.DataFrame(
        {"problem": problem, "method": method, "fold": fold, "error": error + fold / 1000 * (method == OURS)}
        for (problem, method), error in errors.items()
        for fold in range(5)
    ).assign(folds=5, features=2)
    table = plots.comparison(rows).set_index("problem")
    assert table.loc["lost"].tolist() == ["30.2% (2)", "20.0% (2)", "< 0.01"]
    assert table.loc["mean rank", OURS] == "1.50"


def test_an_absent_peer_keeps_its_committed_rows_with_their_origin_and_says_so(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(relational, "available", lambda peer: False)
    monkeypatch.setenv("THESIS_JOBS", "1")
    update(run := Run(output=tmp_path), [PEERS], fresh=True)
    assert run.store.path(PEERS.name).read_bytes() == COMMITTED.path(PEERS.name).read_bytes()
    said = capsys.readouterr()
    assert "62 reused, 0 checked, 0 computed" in said.out
    assert "62 units keep their committed rows" in said.err and "featuretools is not installed" in said.err


@pytest.mark.slow
def test_the_manual_s_command_joins_the_bank_as_the_study_does(tmp_path, monkeypatch):
    if not public.available(bank.FILE):
        pytest.skip("needs THESIS_DATA")
    manual = (Path(__file__).parents[2] / "docs/construct.md").read_text()
    prepare, command = re.search(r'python -c "(.*?)"\n\nthesis (.*?) --cv', manual, re.DOTALL).groups()
    monkeypatch.chdir(tmp_path)
    for file in (file for file in public.SOURCES if file.startswith("berka/")):
        Path(Path(file).name).write_bytes(public.read(file))
    subprocess.run([sys.executable, "-c", prepare], check=True)
    assert main([*command.replace("\\", "").split(), "--quiet", "--save", "saved.json", "--output", "out.csv"]) == 0
    tables, written = bank.load()[0], pd.read_csv("out.csv").iloc[:, 2:-1]
    assert {"exists(trans where balance < 0)", "count(disp)"} <= set(written)
    np.testing.assert_allclose(saved.load(Path("saved.json")).features.values(tables), written)
