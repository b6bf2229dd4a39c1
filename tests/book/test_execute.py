"""Notebooks that fail, kernels that die, and the files that they hold open."""

import gc
import subprocess
import sys
import warnings

import nbformat
import psutil
import pytest

from thesis.runner.execute import KERNEL, execute

pytestmark = pytest.mark.slow
FOR_EVER = "import time; time.sleep(3600)"  # a test that waits for this does not end


@pytest.fixture(autouse=True)
def nothing_is_left_open():
    gc.collect()
    with warnings.catch_warnings(record=True, action="always", category=ResourceWarning) as caught:
        yield
        gc.collect()
    assert [str(one.message) for one in caught if one.category is ResourceWarning] == []


def notebook(path, *cells):
    path.parent.mkdir(exist_ok=True)
    cells = list(map(nbformat.v4.new_code_cell, cells))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), path)
    return path


def test_a_dead_kernel_ends_the_run_with_its_workers_and_names_its_notebook(tmp_path):
    worker = f"import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', {FOR_EVER!r}]).pid)"
    sources = [
        notebook(tmp_path / "01_slow.ipynb", FOR_EVER),
        notebook(tmp_path / "02_dies.ipynb", worker, "import os; os.kill(os.getpid(), 9)"),
        notebook(tmp_path / "03_waits.ipynb", FOR_EVER),
    ]
    with pytest.raises(OSError, match=r"02_dies\.ipynb: its kernel died"):
        execute(sources, tmp_path / "out", {}, 2)
    (copy,) = (tmp_path / "out").iterdir()
    pid = int(nbformat.read(copy, 4).cells[0].outputs[0].text)
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_failed_notebook_is_kept_apart_from_the_stored_one_until_it_runs(tmp_path):
    source = notebook(tmp_path / "{notebooks}/01.ipynb", "print('so far')", "1 / 0")
    stored, copy = source.read_bytes(), tmp_path / "runs/01.failed.ipynb"
    with pytest.raises(ValueError, match=r"01\.ipynb, cell 2: ZeroDivisionError") as caught:
        execute([source], source.parent, {})
    assert str(copy) in str(caught.value) and source.read_bytes() == stored
    outputs = [output for cell in nbformat.read(copy, 4).cells for output in cell.get("outputs", [])]
    assert (outputs[0].text, outputs[1].ename) == ("so far\n", "ZeroDivisionError")
    execute([notebook(source, "1 / 1")], source.parent, {})
    assert not copy.exists()


def test_a_cell_that_stops_at_an_unknown_magic_fails(tmp_path):
    with pytest.raises(ValueError, match=r"01\.ipynb, cell 1"):
        execute([notebook(tmp_path / "01.ipynb", "%tiem\nassert 1 == 2")], tmp_path / "out", {})


def test_many_notebooks_on_many_cores_need_half_of_a_macs_open_files(tmp_path):
    for number in range(24):
        notebook(tmp_path / f"{number}.ipynb", "import time; time.sleep(0.5)")
    script = """
import pathlib, resource
from thesis.runner.execute import execute
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
execute(sorted(pathlib.Path.cwd().glob("*.ipynb")), pathlib.Path("out"), {}, 16)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("out/*"))) == 24
