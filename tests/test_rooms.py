"""What each room loads when it runs. The import linter sees only what is written in an import statement."""

import subprocess
import sys

import pytest

LIBRARY = {"bags", "common", "compute", "data", "evaluation", "fuse", "search"}
DATA = "import numpy as np, pickle; X = np.random.default_rng(0).normal(size=(60, 4)); y = X[:, 0] > 0\n"
PROGRAMS = {
    "the published search": """
from thesis.fuse import PublishedSearch, make_parameters, training_set
search = PublishedSearch(training_set(X, y), make_parameters(), 0).run(50)
pickle.loads(pickle.dumps(search)).run(50)
""",
    "a bag kernel": """
from thesis import BagClassifier
from thesis.bags import averaging_kernel, phase_diagram
bags = list(X.reshape(30, 2, 4))
averaging_kernel(bags, gamma=0.1)
pickle.loads(pickle.dumps(BagClassifier().fit(bags, y[::2]))).predict(bags)
phase_diagram(step=100, couples=1, train_bags=10, test_bags=10)
""",
    "the error curves of a table": """
import pandas as pd
from thesis import error_curves
error_curves(pd.DataFrame(X).assign(kind=["a", "b"] * 30), y, sizes=[1], splits=1, iterations=50)
""",
}


def folders_loaded_by(program):
    report = "\nimport sys; print(*{name.split('.')[1] for name in sys.modules if name.startswith('thesis.')})"
    done = subprocess.run([sys.executable, "-c", DATA + program + report], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_library_runs_alone(name):
    loaded = folders_loaded_by(PROGRAMS[name])
    assert "compute" in loaded and loaded <= LIBRARY


@pytest.mark.slow
def test_the_thesis_s_studies_load_no_tool_and_no_reader():
    assert folders_loaded_by("import thesis.studies.catalogue, thesis.runner.notebook") - LIBRARY == {
        "runner",
        "studies",
    }


@pytest.mark.slow
def test_the_selector_loads_nothing_of_the_book():
    assert folders_loaded_by("import thesis; thesis.FuseSelector().fit(X, y)") - LIBRARY == {"tools"}
