"""The data and the tables behind notebook 14."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from thesis.data import public, related
from thesis.evaluation import relational_peers
from thesis.runner.profiles import Scale
from thesis.runner.run import COMMITTED
from thesis.studies.benchmarks.construction import PEERS, plots
from thesis.studies.benchmarks.construction.comparison import OURS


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


def test_an_absent_peer_keeps_its_committed_rows_and_says_so(monkeypatch, capsys):
    monkeypatch.setattr(relational_peers, "available", lambda peer: False)
    unit = {**PEERS.plan(Scale())[0], "seed": 0}
    assert PEERS.run(unit)[1] == COMMITTED.read(PEERS.name)[PEERS.key(unit)]
    assert "keeps its committed rows. featuretools is not installed" in capsys.readouterr().err
