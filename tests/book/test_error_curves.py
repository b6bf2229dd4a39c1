import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import ShuffleSplit

from thesis import compare_rankers, error_curves
from thesis.data import named
from thesis.evaluation import baselines
from thesis.evaluation.statistics import CORRECTED
from thesis.runner import Run
from thesis.studies.curves import plots as curve_plots
from thesis.studies.curves import units as curves
from thesis.studies.effort import units as effort
from thesis.studies.effort.tables import speedup_table
from thesis.studies.hyperparameters import claims as grid_claims
from thesis.studies.hyperparameters import units as grid
from thesis.studies.own_table import own_data

X = np.random.default_rng(0).standard_normal((120, 6))
y = np.where(X[:, 0] * X[:, 1] > 0, "same", "other")
IN_ORDER = {"in order": lambda X, y: range(X.shape[1])}


@pytest.mark.slow
def test_the_thesiss_six_are_the_default_and_threads_change_nothing():
    rows = error_curves(X, y, sizes=[2], splits=2, iterations=2000)
    assert list(rows.columns) == ["method", "split", "size", "error"]
    errors = rows.groupby("method", sort=False).error.mean()
    assert tuple(errors.index) == curves.METHODS
    assert errors["D-FUSE^R"] < 0.2 < errors["Lasso"]
    assert rows.equals(error_curves(X, y, sizes=[2], splits=2, iterations=2000, n_jobs=2))


def test_a_ranker_sees_only_training_rows_filled_from_training_rows():
    seen, holed = [], X.copy()
    holed[0, 0], holed[100:, 0] = np.nan, 1e6
    spy = {"spy": lambda X, y: seen.append(X) or [0, 1]}
    error_curves(holed, y, spy, sizes=[2], splits=[(range(100), range(100, 120))])
    assert np.array_equal(seen[0][1:], X[1:100])
    assert seen[0][0, 0] == pytest.approx(np.median(X[1:100, 0]))


def test_frames_with_text_and_splitters_are_taken():
    frame = pd.DataFrame({"kind": y, "noise": X[:, 2]})
    rows = error_curves(frame, y, IN_ORDER, sizes=[1], splits=ShuffleSplit(3, random_state=0))
    assert rows.error.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rankers": {"short": lambda X, y: [0]}}, "'short' must return at least 6"),
        ({"rankers": {"scores": lambda X, y: X.std(axis=0)}}, "'scores' must return column indices"),
        ({"rankers": [len]}, "rankers must be a dict"),
        ({"sizes": [7]}, "sizes must"),
        ({"splits": 0}, "splits must"),
        ({"y": np.arange(120) % 3}, "two classes"),
        ({"rankers": None, "k": 0}, "k must"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        error_curves(**{"X": X, "y": y, "rankers": IN_ORDER, **arguments})


@pytest.fixture
def file(tmp_path):
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(tmp_path / "my $table$.csv", index=False)
    return tmp_path / "my $table$.csv"


def test_a_users_rows_are_reused_until_the_values_or_k_change(file, tmp_path):
    def tally(**knobs):
        run = Run("quick", output=tmp_path, splits=1, iterations=100, trees=5, **knobs)
        rows = run.rows(curves.study_of(own_data(file, "y")))
        assert curve_plots.plot(rows).axes[0].get_title() == r"my \$table\$.csv"
        return run.tally["computed"]

    assert [tally(), tally(), tally(k=3)] == [6, 0, 3]
    pd.read_csv(file).iloc[1:].to_csv(file, index=False)
    assert tally() == 6


def test_the_effort_and_the_grid_take_a_users_table(file, tmp_path):
    name = own_data(file, "y")
    run = Run("quick", output=tmp_path, effort_splits=1, iterations=300, grid_iterations=5, m=16)
    assert speedup_table(run.rows(effort.study_of(name)), CORRECTED).method.tolist() == ["D-FUSE^R", "C-FUSE^R"]
    assert grid_claims.table(run.rows(grid.study_of((name,)))).search.tolist() == ["D-FUSE", "C-FUSE"]


def test_a_file_needs_a_target_and_a_target_a_file(file):
    with pytest.raises(ValueError, match="parameter target"):
        own_data(file, None)
    with pytest.raises(ValueError, match="no file"):
        own_data(None, "y")


needs_colon = pytest.mark.skipif(bool(named.why_unavailable("colon")), reason="needs THESIS_DATA")


def test_the_plot_draws_what_error_curves_returns_and_any_method():
    names = ["mine", "cost in $ and $", "CFS", "third"]
    rows = error_curves(X, y, dict.fromkeys(names, IN_ORDER["in order"]), sizes=[1, 2], splits=2)
    figure = curve_plots.plot(rows)
    assert figure._repr_png_()
    assert len({(line.get_color(), line.get_marker()) for line in figure.axes[0].lines}) == 4
    assert [text.get_text() for text in figure.legends[0].texts] == ["mine", r"cost in \$ and \$", "CFS", "third"]


@needs_colon
@pytest.mark.slow
def test_a_stored_method_run_as_a_newcomer_differs_from_itself_on_no_split():
    rankers = {"again": lambda X, y: baselines.lasso(X, y, 200), **IN_ORDER}
    rows, figure, tests = compare_rankers("colon", rankers, splits=10)
    errors = rows.pivot(index=["split", "size"], columns="method", values="error")
    assert errors["again"].equals(errors["Lasso"])
    assert len(figure.axes[0].lines) == 8
    tests = tests.set_index(["method", "other", "size"])
    assert tests.loc["again", "Lasso", "all"][["difference", "p"]].tolist() == [0, 1]
    gap = (errors["in order"] - errors["CFS"]).xs(10, level="size")
    assert tests.difference["in order", "CFS", 10] == pytest.approx(gap.mean())
    assert tests.p["in order", "CFS", 10] == pytest.approx(
        stats.ttest_1samp([gap[:5].mean(), gap[5:].mean()], 0).pvalue
    )


@pytest.mark.parametrize("bad", [{"data": "iris"}, {"splits": 51}, {"rankers": {"CFS": len}}, {"rankers": len}])
def test_a_comparison_that_cannot_be_paired_is_refused(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} must"):
        compare_rankers(**{"data": "colon", "rankers": IN_ORDER, **bad})


@pytest.mark.parametrize("best", [1, 3])
def test_a_selectors_ranks_are_not_taken_for_indices(best):
    """They count from 1, and RFE gives that rank to all the columns that it keeps."""
    X = np.random.default_rng(0).normal(size=(60, 30))
    ranks = np.maximum(np.roll(np.arange(1, 31), 20) - best + 1, 1)
    with pytest.raises(ValueError, match=r"'ranks' must return .* np\.argsort\(ranking_\)"):
        error_curves(X, X[:, 20] > 0, {"ranks": lambda X, y: ranks}, sizes=[1, 5])
