"""What only a new process can show."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from thesis.runner.run import HOME

FIT = """
import numpy as np
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    import thesis
    assert not compiled.buffer
    data = thesis.data.generated.madelon(300, 40)
    for options in ({}, {"published": True}, {"published": True, "heuristic": "continuous"}):
        selector = thesis.FuseSelector(max_iter=1500, random_state=0, **options).fit(data["X"], data["y"])
        print(selector.ranking_.tolist(), selector.scores_.tolist())
print(len(compiled.buffer))
"""


def python(*args, cwd=None, interpreter=sys.executable, **environment):
    done = subprocess.run([interpreter, *args], env=os.environ | environment, cwd=cwd, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_second_process_compiles_nothing_and_a_generic_cpu_without_a_cache_agrees(tmp_path):
    first, second = python("-c", FIT), python("-c", FIT)
    assert second == [*first[:-1], "0"]
    # A file where each cache folder would go makes them unwritable, even for root.
    shutil.copytree(HOME / "thesis", tmp_path / "thesis", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (tmp_path / "thesis").glob("**/__init__.py"):
        folder.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], os.devnull)
    generic = python("-c", FIT, cwd=tmp_path, NUMBA_CPU_NAME="generic", **nowhere)
    assert generic[:-1] == first[:-1]
    assert int(generic[-1]) > 0


def test_a_wheel_draws_figures_outside_the_checkout(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, HOME)
    python("-m", "venv", "--without-pip", tmp_path / "env")
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    command = "-c", "import sys, thesis.cli; sys.exit(thesis.cli.main(['figures', '--notebook', '04']))"
    python(*command, cwd=tmp_path, interpreter=tmp_path / "env/bin/python", THESIS_OUTPUT="")
    assert (tmp_path / "figures/real-bags.md").read_text() == (HOME / "figures/real-bags.md").read_text()
    assert (tmp_path / "figures/notebooks/04_real_bags.ipynb").is_file()


def test_plain_papermill_refuses_an_unknown_parameter(tmp_path):
    from thesis.runner.execute import execute

    with pytest.raises(ValueError, match=r"Unknown parameter split\b"):
        execute(HOME / "notebooks/07_curves.ipynb", tmp_path / "out.ipynb", {"split": 3})
