import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from studies import TOY

from thesis.benchmarks.search.units import LATTICES
from thesis.common.home import HOME
from thesis.data import named
from thesis.runner import origin
from thesis.runner.checks import same_rows
from thesis.runner.run import RowsDifferError, Run
from thesis.runner.store import DamagedRowWarning, Store
from thesis.runner.update import absence, update
from thesis.runner.workers import compute
from thesis.studies.curves.units import CURVES
from thesis.studies.phases.units import DIAGRAM

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
SCRIPT = "import sys, studies; from thesis.runner.run import Run; Run(output=sys.argv[1]).rows(studies.TOY)"


def values(run, study=TOY):
    return run.rows(study).value.tolist()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return values(Run(output=tmp_path_factory.mktemp("reference")))


def test_a_units_seed_depends_on_its_key_alone(tmp_path, expected):
    assert values(Run(output=tmp_path / "a", splits=3), replace(TOY, mode="alone")) == expected[:3]
    assert not set(values(Run(seed=1, output=tmp_path / "b"))) & set(expected)
    assert not set(values(Run(output=tmp_path / "c"), replace(TOY, version=2))) & set(expected)


def test_a_damaged_row_is_computed_again_with_a_warning(tmp_path, expected):
    Run(output=tmp_path).rows(TOY)
    path = tmp_path / "results" / "toy.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"value":', b'"value":1', 1)[:-20])
    run = Run(output=tmp_path)
    with pytest.warns(DamagedRowWarning, match="computed again"):
        assert values(run) == expected
    assert run.tally == {"reused": 48, "computed": 2}
    assert len(path.read_text().splitlines()) == 50


@pytest.mark.slow
def test_a_check_ignores_times_and_fails_on_a_changed_result(tmp_path):
    run = Run(output=tmp_path, splits=4)
    run.rows(TOY)
    run.check(TOY)
    assert run.tally["checked"] == 2
    with pytest.raises(RowsDifferError, match="toy"):
        run.check(replace(TOY, compute=lambda unit, seed: [{"value": seed + 1}]))


@pytest.mark.slow
def test_a_killed_run_resumes_and_two_at_once_agree(tmp_path, expected):
    command = [sys.executable, "-c", SCRIPT, tmp_path]
    dying = {**ENVIRONMENT, "KILL_AT": "10", "KILLED": str(tmp_path / "killed"), "THESIS_JOBS": "1"}
    assert subprocess.run(command, env=dying).returncode == -9
    assert len(Store(tmp_path / "results").read("toy")) == 10
    assert [process.wait() for process in [subprocess.Popen(command, env=ENVIRONMENT) for _ in range(2)]] == [
        0,
        0,
    ]
    run = Run(output=tmp_path)
    assert values(run) == expected
    assert run.tally["computed"] == 0
    assert len(run.store.path("toy").read_text().splitlines()) == 50


def test_a_fresh_run_keeps_the_old_rows_until_it_has_all_the_new(tmp_path):
    old = Run(output=tmp_path, splits=3).rows(TOY)
    with pytest.raises(ZeroDivisionError):
        update(
            Run(output=tmp_path, splits=3),
            [TOY, replace(TOY, name="bad", compute=lambda *_: 1 / 0)],
            fresh=True,
        )
    assert Run(output=tmp_path, splits=3).rows(TOY).equals(old)
    resumed = Run(output=tmp_path, splits=3)
    update(resumed, [TOY], fresh=True)
    assert resumed.tally["computed"] == 0
    assert (resumed.rows(TOY).seconds > old.seconds).all()


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_rows(tmp_path, expected):
    from distributed import Client, LocalCluster

    dying = {**ENVIRONMENT, "KILL_AT": "20", "KILLED": str(tmp_path / "killed")}
    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp"
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        options = ["--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        workers = [subprocess.Popen(command + options, env=dying) for _ in range(2)]
        try:
            with Client(cluster) as client:
                client.wait_for_workers(2, timeout=120)
            remote, local = (Run(output=tmp_path / name, couples=1, step=70) for name in "ab")
            remote.scheduler, local.jobs = cluster.scheduler_address, 1
            assert values(remote) == expected
            assert {worker.poll() for worker in workers} == {-9, None}
            assert remote.rows(DIAGRAM).equals(local.rows(DIAGRAM))
            unit = Run().sample(LATTICES)[0]  # of a benchmark, whose code lies outside the package
            (result,) = compute(LATTICES, [unit], jobs=1, scheduler=cluster.scheduler_address)
            assert same_rows(result.rows, LATTICES.run(unit)[1], LATTICES)
        finally:
            for worker in workers:
                worker.kill()


def test_only_the_thesiss_own_run_may_write_to_figures(monkeypatch):
    monkeypatch.delenv("THESIS_OUTPUT")
    assert Run().output == HOME / "figures"
    others = [{"profile": "quick"}, {"seed": 1}, {"splits": 3}, {"splits": 4}, {"file": "mine.csv"}]
    assert len({Run(**other).output for other in others} - {HOME / "figures"}) == 5
    with pytest.raises(ValueError, match="thesis's figures"):
        Run(seed=1, output=HOME / "figures")
    with pytest.raises(ValueError, match="splits must be"):
        Run(splits=0).rows(TOY)


def test_without_data_stored_rows_serve_and_generated_data_stands_in(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(named, "why_unavailable", lambda name: "It is not here.")
    update(run := Run(output=tmp_path), [CURVES["colon"]], fresh=False)
    assert "300 reused, 0 checked, 0 computed." in capsys.readouterr().out
    assert absence(run).startswith("No data for colon") and "It is not here." in absence(run)
    with pytest.raises(named.DataUnavailableError, match="THESIS_DATA"):
        update(Run(output=tmp_path), [CURVES["colon"]], fresh=True)
    rows = Run("quick", output=tmp_path, splits=1, iterations=50, trees=5).rows(CURVES["colon"])
    assert set(rows["data"]) == {"generated-colon"}


def test_format_1_opens_and_a_later_format_is_refused(tmp_path, monkeypatch):
    line = '{"check":"ce083b1b5afe168e","format":1,"key":"k","rows":[{"error":0.25}],"unit":{"seed":0}}'
    (tmp_path / "old.jsonl").write_text(line + "\n")
    assert Store(tmp_path).read("old") == {"k": json.loads(line)["rows"]}
    monkeypatch.setattr("thesis.runner.store.FORMAT", 0)
    with pytest.raises(ValueError, match="upgrade"):
        Store(tmp_path).read("old")


def test_new_rows_record_their_origin_beside_old_rows_that_have_none(tmp_path):
    old = '{"check":"ce083b1b5afe168e","format":1,"key":"k","rows":[{"error":0.25}],"unit":{"seed":0}}'
    run = Run(output=tmp_path, splits=2)
    run.store.folder.mkdir()
    run.store.path("toy").write_text(old + "\n")
    run.rows(TOY)
    assert old in run.store.path("toy").read_text().splitlines()
    first, _ = run.store.origins("toy")
    assert (first["commit"], first["processor"]) == (origin.commit(), origin.machine())
    assert first["versions"]["numpy"] == np.__version__
    assert first["seconds"] >= max(0.01, first["cpu_seconds"])  # the toy sleeps for that long


@pytest.mark.parametrize("folder", ["thesis", "benchmarks"])
def test_the_commit_is_the_checkouts_and_tells_of_edits(tmp_path, monkeypatch, folder):
    monkeypatch.setattr(origin, "HOME", tmp_path)
    (tmp_path / folder).mkdir()
    assert origin.commit() is None
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)[:10]
    (tmp_path / "figure.png").touch()
    assert origin.commit() == head
    (tmp_path / folder / "new.py").touch()
    assert origin.commit() == f"{head}+edits"


def test_a_fresh_run_leaves_another_studys_unfinished_one_alone(tmp_path, capsys):
    run, other = Run(output=tmp_path, splits=3), replace(TOY, name="other")
    run.rows(TOY)
    with pytest.raises(ZeroDivisionError):
        update(Run(output=tmp_path, splits=3), [other, replace(TOY, name="bad", compute=lambda *_: 1 / 0)], fresh=True)
    update(run, [TOY], fresh=True)
    assert "toy: 3 of 3 fresh units equal the stored ones" in capsys.readouterr().out
    resumed = Run(output=tmp_path, splits=3)
    update(resumed, [other], fresh=True)
    assert resumed.tally["computed"] == 0
