"""A fingerprint changes with whatever can change a result, and with little else."""

import ast
import shutil
import sys
import textwrap
import threading
from functools import cached_property, partial
from types import ModuleType

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from thesis import FuseSelector
from thesis.bags import BagRegressor
from thesis.benchmarks.comparison import REAL
from thesis.cli.catalogue import STUDIES
from thesis.common.home import HOME, modules_in, source_files
from thesis.evaluation import baselines
from thesis.runner.definitions import Definitions
from thesis.runner.edits import todays_code
from thesis.runner.fingerprint import fingerprint, reached
from thesis.studies.curves.units import CURVES, METHODS

PACKAGE = {
    "__init__": "def __getattr__(name): ...",
    "main": '''
        import numpy as np
        from pack import lazily, tools
        from .limits import LIMIT as TOP

        WEIGHTS = {"a": 1}
        WEIGHTS["b"] = 2
        rows = [1, 2]

        def compute(unit: dict, seed: int, scale=TOP) -> list:
            """Some words."""
            from pack.late import late
            total = np.mean([rows * 2 for rows in rows])  # a comment
            other = sorted(unit, key=lambda item: item[0])
            return tools.Model(total - other).fit() * WEIGHTS[unit] * scale + late() + lazily() + tools.pick(low=1)

        def plot(rows):
            return rows + 1
    ''',
    "tools": """
        class Model:
            def fit(self):
                return 3

        def pick(low=0, high=5):
            if low < 0:
                raise ValueError("Too low.")
            return low - high

        def register(kind):
            return lambda function: function

        @register(Model)
        def _typing():
            return 11

        def unused():
            return 4
    """,
    "limits": "LIMIT = 10\nCOLOUR = 'red'",
    "late": "def late():\n    return 5",
    "hidden": "def lazily():\n    return 6",
}


def of_package(folder, *edits):
    (folder / "pack").mkdir(parents=True)
    files = {name: textwrap.dedent(text) for name, text in PACKAGE.items()}
    for old, new in edits:
        assert any(old in text for text in files.values()), old
        files = {name: text.replace(old, new) for name, text in files.items()}
    for name, text in files.items():
        (folder / "pack" / f"{name}.py").write_text(text)

    exec("def compute(): ...", module := {"__name__": "pack.main"})
    return fingerprint(module["compute"], Definitions(modules_in(folder / "pack", "pack")))


@pytest.mark.parametrize(
    "edits",
    [
        [("np.mean", "np.median")],
        [("import numpy as np", "import jax.numpy as np")],
        [("total - other", "other - total")],
        [("rows = [1, 2]", "rows = [1, 3]")],
        [('WEIGHTS["b"] = 2', 'WEIGHTS["b"] = 2.0')],
        [('WEIGHTS["b"] = 2', 'WEIGHTS["b"] = 2\nWEIGHTS.update(a=0)')],
        [("LIMIT = 10", "LIMIT = 20")],
        [("return 3", "return -3")],
        [("return 5", "return 7")],
        [("return 6", "return 7")],
        [("return 11", "return 12")],
        [("low=0, high=5", "high=0, low=5"), ("low - high", "high - low")],
        [("item[0]", "item[1]")],
        [("low < 0", "low < 1")],
    ],
    ids=lambda edits: edits[0][1],
)
def test_an_edit_to_anything_that_is_used_is_seen(tmp_path, edits):
    assert of_package(tmp_path / "new", *edits) != of_package(tmp_path / "old")


@pytest.mark.parametrize(
    "edits",
    [
        [("# a comment", "\n\n    # another")],
        [("Some words.", "Others.")],
        [("unit: dict", "unit: Row")],
        [("total", "plot")],
        [("rows * 2 for rows", "row * 2 for row")],
        [("item", "pair")],
        [("WEIGHTS", "FACTORS")],
        [("import numpy as np", "import os, numpy"), ("np.", "numpy.")],
        [("LIMIT = 10", "from pack.late import LIMIT"), ("def late", "LIMIT = 10\ndef late")],
        [("return rows + 1", "return 1 - rows")],
        [("'red'", "'blue'")],
        [("return 4", "return 0")],
        [("Too low.", "Give more.")],
    ],
    ids=lambda edits: edits[0][1],
)
def test_words_names_places_and_unused_code_do_not_count(tmp_path, edits):
    assert of_package(tmp_path / "new", *edits) == of_package(tmp_path / "old")


def test_a_fingerprint_is_the_same_in_every_python(tmp_path):
    """The committed ledger relies on it. A change to how code is spelled needs a migration of the ledgers."""
    assert of_package(tmp_path) == "9966358559ce"


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(HOME / "benchmarks", tmp_path / "benchmarks", ignore=shutil.ignore_patterns("__pycache__"))
    return shutil.copytree(HOME / "thesis", tmp_path / "thesis", ignore=shutil.ignore_patterns("__pycache__"))


def changed_methods(study, methods, copy, file, name):
    """After an edit to one definition."""
    with (copy / file).open("a") as source:
        source.write(f"{name} = edited({name})\n")
    before, after = todays_code(study), todays_code(study, Definitions(source_files(copy.parent)))
    return [method for method in methods if before({"method": method}) != after({"method": method})]


@pytest.mark.parametrize(
    ("file", "name", "methods"),
    [
        ("evaluation/baselines.py", "lasso", ["Lasso"]),
        ("evaluation/baselines.py", "forest", ["Random Forest"]),
        ("fuse/reward.py", "auc", METHODS[:3]),
        ("compute/simd_llvm.py", "load", METHODS),
        ("evaluation/splits.py", "FOLDS", METHODS),
        ("data/hosts.py", "PATIENCE", []),
        ("data/finding.py", "HOW_TO_GET", []),
    ],
)
def test_an_edit_outdates_the_methods_that_use_it(copy, file, name, methods):
    assert changed_methods(CURVES["arcene"], METHODS, copy, file, name) == list(methods)


def test_an_edit_to_the_selector_leaves_its_peers_rows(copy):
    assert changed_methods(REAL, ["FUSE", "Lasso", "LightGBM"], copy, "tools/selection/pipeline.py", "select") == [
        "FUSE"
    ]


def _rename_variables(function):
    inside = list(ast.walk(function))
    stored = {node.id for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    stored -= {node.arg for node in inside if isinstance(node, ast.arg)}
    stored -= {name for node in inside if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    for node in inside:
        if isinstance(node, ast.Name) and node.id in stored:
            node.id += "_renamed"


@pytest.mark.slow
def test_no_study_notices_if_all_comments_go_and_all_local_variables_are_renamed(copy):
    for path in copy.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
            _rename_variables(function)
        path.write_text(ast.unparse(tree), "utf-8")
    edited = Definitions(source_files(copy.parent))
    assert [one.name for one in STUDIES if fingerprint(one.compute, edited) != fingerprint(one.compute)] == []


@pytest.mark.slow
def test_no_study_depends_on_a_plot():
    modules = {name.module for study in STUDIES for name in reached(study.compute)}
    assert "thesis.fuse.reward" in modules
    assert [module for module in modules if module.endswith(("plots", "style", "effects", ".report.regions"))] == []


def of_cell(text, **names):
    exec(text, names := names | {"__name__": "__main__"})
    return fingerprint(names["compute"])


def test_a_users_function_counts_with_its_helpers_constants_and_data():
    cell = """
import functools
SIZE = 3
class Scaled:
    @property
    def _offset(self): return 7
    def apply(self, x): return x * 2 + self._offset
def logged(function): return functools.wraps(function)(lambda x: function(x) - 5)
@logged
@functools.cache
def helper(x, power=1): return Scaled().apply(x) ** power + mine.shift(x)
def compute(unit, seed):
    with lock:
        value = helper(X.sum()) + SIZE  # a comment
    return [value, baselines.lasso, [compute for _ in ()]]
"""
    mine, other = ModuleType("mine"), ModuleType("mine")
    mine.shift, other.shift = lambda x: x + 1, lambda x: x + 2
    names = {"X": np.arange(3), "baselines": baselines, "lock": threading.Lock(), "mine": mine}
    first = of_cell(cell, **names)
    assert of_cell(cell.replace("value", "result").replace("a comment", ""), **names) == first
    edits = [("SIZE = 3", "SIZE = 4"), ("x * 2", "x * 3"), ("power=1", "power=2"), ("lasso", "forest"), ("sum", "max")]
    edits += [("return 7", "return 8"), ("- 5", "- 6")]
    others = [of_cell(cell.replace(*edit), **names) for edit in edits]
    others += [of_cell(cell, **names | change) for change in ({"X": np.arange(4)}, {"mine": other})]
    assert len({first, *others}) == 10


@pytest.mark.parametrize(
    "cell",
    [
        "def compute(unit, seed):\n    from helpers import score\n    return score(unit)",
        "def compute(unit, seed):\n    import helpers\n    return helpers.score(unit)",
        "import helpers\ndef compute(unit, seed): return getattr(helpers, unit)(helpers.OTHER)",
        "import helpers\ndef use(module): return module.score(1)\ndef compute(unit, seed): return use(helpers)",
        "def score(x): return x + VALUE\ndef compute(unit, seed): return globals()[unit](seed)",
        "from helpers import score\nmodel = make_pipeline(FunctionTransformer(score))\ncompute = lambda: model",
        "model = make_pipeline(FunctionTransformer(lambda x: x), SVC(C=VALUE))\ncompute = lambda: model",
        "import threading\nmodel = SVC(C=VALUE)\nmodel.A_lock = threading.Lock()\ncompute = lambda: model",
        "class Own:\n    @cached_property\n    def size(self): return VALUE\ncompute = lambda: Own().size",
        "class Own:\n    @classmethod\n    def size(cls): return VALUE\ncompute = Own.size",
        "compute = lambda: SVC().fit([[0], [1]], [0, 1], sample_weight=dict(a=VALUE))",
    ],
)
def test_a_users_code_is_seen_however_it_is_reached(cell, tmp_path, monkeypatch):
    def with_value(value, folder):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "helpers.py").write_text(f"OTHER = 0\ndef score(x): return x + {value}")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(tmp_path / folder)
            names = {one.__name__: one for one in (make_pipeline, FunctionTransformer, SVC, cached_property)}
            try:
                return of_cell(cell.replace("VALUE", value), **names)
            finally:
                sys.modules.pop("helpers", None)

    assert with_value("1", "first") == with_value("1", "again") != with_value("2", "edited")


@pytest.mark.parametrize(
    "body", ["from thesis.evaluation import baselines; baselines.lasso", "getattr(imported_before, unit)"]
)
def test_our_code_is_seen_through_an_import_or_a_look_up_in_a_users_function(body):
    exec(f"def compute(unit, seed): {body}", names := {"imported_before": baselines})
    assert ("thesis.evaluation.baselines", "lasso") in reached(names["compute"])


def test_a_class_that_goes_by_its_public_name_counts_with_its_code():
    def compute(unit, seed):
        return FuseSelector(), BagRegressor()

    assert {("thesis.tools.selection.pipeline", "select"), ("thesis.bags.regressor", "BagRegressor")} <= set(
        reached(compute)
    )


def test_a_users_docstring_does_not_count():
    assert of_cell("def compute():\n    'Words.'\n    return 3") == of_cell("def compute():\n    return 3")


def test_a_users_function_counts_with_the_code_of_ours_that_it_calls():
    def compute(factor, unit, seed):
        return baselines.lasso(unit, seed, factor)

    assert ("thesis.compute.scaling", "standardise") in reached(compute)
    assert ("thesis.evaluation.baselines", "forest") not in reached(compute)
    assert fingerprint(partial(compute, 1)) != fingerprint(partial(compute, 2))
