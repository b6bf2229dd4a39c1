"""What only a new process can show."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from thesis.common.home import HOME

FIT = """
import numpy as np
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    import thesis
    assert not compiled.buffer
    data = thesis.data.make_madelon(300, 40)
    for options in ({}, {"published": True}, {"published": True, "heuristic": "continuous"}):
        selector = thesis.FuseSelector(max_iter=1500, random_state=0, **options).fit(data["X"], data["y"])
        print(selector.ranking_.tolist(), selector.scores_.tolist())
print(len(compiled.buffer))
"""


def python(*args, cwd=None, interpreter=sys.executable, **environment):
    done = subprocess.run([interpreter, *args], env=os.environ | environment, cwd=cwd, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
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


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The Python of an environment that has the wheel, and not the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", folder, HOME)
    python("-m", "venv", "--without-pip", folder / "env")
    (site,) = folder.glob("env/lib/*/site-packages")
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(site)
    assert sorted(path.name.partition("-")[0] for path in site.iterdir()) == ["fuse_thesis", "thesis"]
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/python"


def command(installed, folder, *arguments):
    script = "import sys, thesis.cli; assert 'site-packages' in thesis.__file__; sys.exit(thesis.cli.main())"
    return python("-c", script, *arguments, cwd=folder, interpreter=installed, THESIS_OUTPUT="")


@pytest.mark.slow
@pytest.mark.parametrize(("notebook", "table"), [("04_real_bags", "real-bags"), ("15_convergence", "search-ranks")])
def test_a_wheel_draws_the_thesis_and_the_benchmarks_outside_the_checkout(installed, tmp_path, notebook, table):
    (tmp_path / "benchmarks.py").write_text("raise ImportError('a file of the user, which only shares the name')")
    command(installed, tmp_path, "figures", "--notebook", notebook[:2])
    file = f"figures/additions/{table}.csv"
    assert (tmp_path / file).read_text() == (HOME / file).read_text()
    assert (tmp_path / f"figures/notebooks/{notebook}.ipynb").is_file()


@pytest.mark.slow
def test_a_wheel_selects_outside_the_checkout(installed, tmp_path):
    (tmp_path / "table.csv").write_text("a,b,y\n" + "".join(f"{i % 7},{i % 5},{i % 5 > 1}\n" for i in range(200)))
    command(installed, tmp_path, "select", "table.csv", "--target", "y", "--no-explain", "--report", "report.html")
    assert "<td>b</td>" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_benchmarks_compiled_code_is_cached():
    script = """
from numba.core.dispatcher import Dispatcher
from thesis.benchmarks.peers import pair_test
print({one.stats.cache_path is not None for one in vars(pair_test).values() if isinstance(one, Dispatcher)})
"""
    assert python("-c", script) == ["{True}"]


def test_help_and_import_load_no_heavy_library():
    script = """
import contextlib, io, sys, thesis, thesis.cli
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    thesis.cli.main(["--help"])
print(sorted({"sklearn", "numba", "scipy", "matplotlib"} & sys.modules.keys()))
"""
    assert python("-c", script) == ["[]"]


@pytest.mark.slow
def test_an_edit_to_code_recompiles_what_uses_it_and_one_to_a_comment_does_not(tmp_path):
    for folder in ("thesis", "thesis/common", "thesis/compute"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "__init__.py").touch()
    for file in ("thesis/common/home.py", "thesis/compute/jit.py"):
        shutil.copy(HOME / file, tmp_path / file)
    caller = "from thesis.compute.jit import compiled\nfrom thesis.record import Pair\n@compiled\ndef a():\n"
    script = "from thesis.first import a; print(a(), len(a.stats.cache_misses))"
    for fields, words, expected in (("a b", "One", "1 1"), ("b a", "One", "2 1"), ("b a", "Two\n# lines", "2 0")):
        record = f"# {words}\nimport collections as c; Pair = c.namedtuple('Pair', '{fields}')"
        (tmp_path / "thesis/record.py").write_text(record)
        (tmp_path / "thesis/first.py").write_text(f"# {words}\n{caller}  {words!r}\n  return Pair(1, 2).a")
        assert python("-B", "-c", script, cwd=tmp_path) == [expected]
        assert sorted(path.suffix for path in tmp_path.rglob("*.nb?")) == [".nbc", ".nbi"]  # the stale ones went


@pytest.mark.slow
def test_a_damaged_compile_cache_is_filled_again(tmp_path):
    script = "from thesis.compute.random import *; print(below(new_state(0), 1) + 1, len(below.stats.cache_misses))"
    assert python("-c", script, NUMBA_CACHE_DIR=str(tmp_path)) == ["1 1"]
    for pattern, share in (("*.nbi", 0), ("*.nbi", 0.5), ("*.nbc", 0), ("*.nbc", 0.5)):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
        assert python("-c", script, NUMBA_CACHE_DIR=str(tmp_path)) == ["1 1"]
    assert python("-c", script, NUMBA_CACHE_DIR=str(tmp_path)) == ["1 0"]


@pytest.mark.slow
def test_a_users_own_functions_compile_from_a_cell_and_are_never_stale(tmp_path):
    head = "from thesis.compute.jit import compiled\n"
    (tmp_path / "caller.py").write_text(f"{head}from callee import b\n@compiled\ndef a(): return b()")
    for value in ("1", "2"):
        (tmp_path / "callee.py").write_text(f"{head}@compiled\ndef b(): return {value}")
        cell = f"{head}from caller import a\n@compiled\ndef c(): return a()\nprint(c())"
        assert python("-B", "-c", cell, cwd=tmp_path) == [value]


@pytest.mark.slow
def test_the_search_runs_without_the_compiler_and_agrees():
    script = """
import numpy as np
from thesis.fuse import PublishedSearch, make_parameters, training_set
X = np.random.default_rng(0).standard_normal((40, 5))
for heuristic in ("discrete", "continuous"):
    search = PublishedSearch(training_set(X, X[:, 0] > 0, m=8), make_parameters(heuristic), 0).run(40)
    print(search.path, search.scores.tolist())
"""
    assert python("-c", script, NUMBA_DISABLE_JIT="1") == python("-c", script)
