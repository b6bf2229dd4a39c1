import os
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.utils import Bunch

from thesis.benchmarks import losses, measure
from thesis.benchmarks.comparison import EPISTASIS, methods, real
from thesis.benchmarks.peers import pair_test, plink, selectors
from thesis.benchmarks.selector.subsets import SUBSETS
from thesis.data import generated, public
from thesis.runner.run import COMMITTED, Run
from thesis.runner.update import update


def targets(signal):
    return {"two": (signal > 0).astype(int), "three": np.digitize(signal, [-1, 1]), "quantity": signal}


@pytest.mark.parametrize("kind", ["two", "three", "quantity"])
@pytest.mark.parametrize("method", ["ANOVA", "Lasso", "mRMR", "LightGBM"])
def test_peers_rank_plain_effects_first(method, kind):
    X = np.random.default_rng(0).standard_normal((300, 12))
    X[:, 0] = 1
    order = methods.ranked(methods.RANKERS[method], X, targets(2 * X[:, 7] + X[:, 4])[kind], [2, 6], 0)[0]
    assert order[:2].tolist() == [7, 4]
    assert len(set(order)) == 6


@pytest.mark.slow
def test_turf_answers_each_size_and_skips_a_quantity():
    data = generated.parity(300, 12, 2)
    order = selectors.turf(data["X"], data["y"], [2, 5], 0)
    assert set(order[:2]) == set(data["relevant"])
    assert len(set(order)) == 5
    assert methods.ranked(selectors.turf, data["X"], data["X"][:, 0], [2], 0) == (None, {"skipped": "classes only"})


def test_mrmr_agrees_with_its_package():
    package = pytest.importorskip("mrmr")
    data = generated.redundant(150, 45)
    expected = package.mrmr_classif(pd.DataFrame(data["X"]), pd.Series(data["y"]), K=10, n_jobs=1, show_progress=False)
    assert selectors.mrmr(data["X"], data["y"], [10], 0).tolist() == expected


def naive_chi_square(a, b, y):
    return stats.chi2_contingency(stats.contingency.crosstab(3 * a + b, y).count, correction=False)


@pytest.mark.parametrize("seed", range(3))
def test_pair_test_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    X = rng.binomial(2, rng.uniform(0.05, 0.5, 14), (203, 14)).astype(np.int8)  # rare genotypes leave cells empty
    y = (rng.random(203) < 0.35).astype(int)
    tests = {pair: naive_chi_square(*X[:, pair].T, y) for pair in combinations(range(14), 2)}
    pairs, statistics = pair_test.strongest_pairs(X, y, 10)
    assert tuple(pairs[0]) == min(tests, key=lambda pair: tests[pair].pvalue)
    assert statistics == pytest.approx([tests[tuple(pair)].statistic for pair in pairs])


@pytest.mark.skipif(not shutil.which(plink.PROGRAM), reason="PLINK is not installed")
def test_boost_finds_a_pair():
    data = generated.epistasis(1001, 30)  # the rows do not fill the file's last byte
    assert set(plink.boost(data["X"], data["y"], [2], 0)) == set(data["relevant"])


def test_without_plink_a_fresh_run_keeps_boosts_rows_and_another_leaves_them_out(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(plink, "PROGRAM", "no-such-plink")
    monkeypatch.setenv("THESIS_JOBS", "1")
    monkeypatch.setattr(public, "gametes", lambda *_: Bunch(**generated.epistasis(100, 5)))
    monkeypatch.setattr(public, "available", lambda file: True)
    boost = replace(EPISTASIS, plan=lambda scale: [u for u in EPISTASIS.plan(scale) if u["method"] == "BOOST"][:2])
    update(run := Run(output=tmp_path), [boost], fresh=True)
    assert run.store.records(boost.name).items() <= COMMITTED.records(boost.name).items()
    assert run.tally == {"reused": 2}
    other = Run(seed=1, output=tmp_path / "other")
    assert other.rows(boost).empty and not other.store.read(boost.name)  # so they are computed once it is installed
    assert capsys.readouterr().err.count("no-such-plink is not installed") == 2


def test_a_check_is_skipped_with_a_notice_if_lightgbm_cannot_load(monkeypatch, capsys, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.setattr(public, "available", lambda file: True)
    monkeypatch.setattr(real, "load", lambda *_: Bunch(**generated.linear(90, 12)))
    run = Run()
    run.jobs = 1
    run.check(SUBSETS)
    assert not run.tally["checked"]
    assert "a check is skipped. The package lightgbm cannot be loaded: Library not" in capsys.readouterr().err


@pytest.mark.parametrize(("kind", "chance"), [("two", 0.5), ("three", 0.55), ("quantity", 1.0)])
def test_judges_tell_signal_from_noise(kind, chance):
    X = np.random.default_rng(0).standard_normal((400, 4))
    y = targets(2 * X[:, 0] + X[:, 1] ** 2 - 1)[kind]
    signal, noise = ((part[:200], y[:200], part[200:], y[200:]) for part in (1000 * X[:, :2], X[:, 2:]))
    assert max(losses.svm_loss(*signal), losses.trees_loss(*signal, 20)) < chance / 3
    assert min(losses.svm_loss(*noise), losses.trees_loss(*noise, 20)) > 0.8 * chance


def test_cpu_time_counts_a_subprocess():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    assert measure.cpu_timed(subprocess.run, [sys.executable, "-c", spin])[1] >= 0.15


def test_a_new_process_starts_from_a_notebook(monkeypatch):
    monkeypatch.delattr(sys.modules["__main__"], "__spec__")  # as in IPython
    assert measure.in_new_process(os.getpid) != os.getpid()


def test_union_is_decided_by_its_relevant_columns():
    data = generated.union(500, 20)
    a, b, c, d = data["X"][:, data["relevant"]].T
    assert np.array_equal(data["y"] > 0, (abs(abs(a) + abs(b) - 0.8) < 0.17) | (c * d > 0.2))
