"""The second promise: what a released version pickled opens, whole.

Each folder of released/ was written by the commit that names it, from `released_data`. Its expected.json holds what
that version then gave.
"""

import gzip
import io
import json
import pickle
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from engines import run_sql
from released_data import BAGS, BALLS, IN_BALL, PARITY_X, PARITY_Y, X, Y, patients, reward, shop, store, write_files
from sklearn.base import clone

from thesis import BagClassifier, FuseConstructor, FuseSelector, LocalSelector, report, search_subsets
from thesis.bags import BagRegressor
from thesis.cli import main
from thesis.common import pickling
from thesis.common.schema import ColumnType
from thesis.construction import RelatedTables
from thesis.tools.commands import saved
from thesis.tools.construction import sql
from thesis.tools.construction.instances import as_tables

FOLDER = Path(__file__).with_name("released")
RELEASES = ["db1ea30", "0e197fa", "956d62c"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
needs_pandas_3 = pytest.mark.skipif(int(pd.__version__.split(".")[0]) < 3, reason="the files hold frames of pandas 3")


def released(name):
    """What was stored, after a second round of pickling, in today's format, and what it should give."""
    path = FOLDER / f"{name}.pickle.gz"
    expected = json.loads(path.with_name("expected.json").read_text())[Path(name).name]
    estimator = pickle.loads(gzip.decompress(path.read_bytes()))
    if hasattr(estimator, "fit"):
        assert set(expected["attributes"]) <= set(vars(estimator))
        assert estimator.get_params().keys() == type(estimator)().get_params().keys()
    return pickle.loads(pickle.dumps(estimator)), expected


def our_classes_in_pickle(value):
    named = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("thesis"):
                named.add((module, name))
            return super().find_class(module, name)

    Reader(io.BytesIO(pickle.dumps(value))).load()
    return named


def assert_opens_whole(selector, expected, table):
    assert type(selector) is FuseSelector
    assert selector.ranking_.tolist() == expected["ranking"]
    assert selector.scores_.tolist() == expected["scores"]
    assert np.array_equal(selector.transform(table), table[expected["selected"]])
    assert report.plot_tree(selector).axes[0].has_data() == (selector.history_.iteration.iloc[-1] > 0)
    plots = [report.plot_ranking, report.plot_convergence]
    for plot in plots if selector.published else [*plots, report.plot_sizes]:
        assert plot(selector).axes[0].has_data()


@needs_pandas_3
@pytest.mark.parametrize(
    "name", ["db1ea30/continuous", *(f"{release}/{kind}" for release in RELEASES for kind in ("guided", "published"))]
)
def test_a_released_selector_transforms_plots_and_takes_a_warm_start(name):
    selector, expected = released(name)
    assert_opens_whole(selector, expected, X)
    with pytest.raises(ValueError, match="other data"):
        selector.fit(X + 1, Y)
    assert selector.fit(X, Y).n_iter_ == 600
    if selector.published or name.startswith("956d62c"):  # the default search has changed only in its rounding
        assert selector.ranking_.tolist() == expected["ranking_after_warm_start"]
        rounding = 0 if selector.published else 1e-12
        np.testing.assert_allclose(selector.scores_, expected["scores_after_warm_start"], rtol=rounding)
    else:
        assert selector.get_feature_names_out().tolist() == ["a", "b", "e"]
        assert released(name)[0].explain(X, Y, progress=False).interactions.features.tolist() == [("b", "e")]


@needs_pandas_3
@pytest.mark.parametrize(
    ("name", "data", "group", "iterations"),
    [("screened", (X, Y), "be", 100), ("concluded", (PARITY_X, PARITY_Y), "acegi", 1600)],
)
def test_a_selector_with_no_tree_search_or_a_finished_one_keeps_its_findings(name, data, group, iterations):
    selector, expected = released(f"0e197fa/{name}")
    assert_opens_whole(selector, expected, data[0])
    assert (selector.n_iter_, selector.path_.tolist(), len(selector.tree_)) == tuple(
        expected[key] for key in ("iterations", "path", "nodes")
    )
    assert selector.explain(*data, progress=False).interactions.features.tolist() == [tuple(group)]
    assert selector.set_params(max_iter=100).fit(*data).n_iter_ == iterations
    assert selector.get_feature_names_out().tolist() == expected["selected"]


@needs_pandas_3
@pytest.mark.parametrize(
    ("name", "data"),
    [
        *((f"{release}/related", shop()) for release in RELEASES[1:]),
        *((f"{release}/bags", (BALLS, IN_BALL)) for release in RELEASES[1:]),
        ("956d62c/linked", store()),
    ],
)
def test_a_released_constructor_gives_the_same_features_and_sql(name, data):
    constructor, expected = released(name)
    assert constructor.get_feature_names_out().tolist() == constructor.features_.feature.tolist() == expected["names"]
    np.testing.assert_allclose(constructor.transform(data[0][:10]), expected["values"], rtol=1e-12)
    tables = as_tables(data[0])
    before, now = (
        run_sql(text, {"main": tables.main, **tables.related}) for text in (expected["sql"], constructor.to_sql())
    )
    pd.testing.assert_frame_equal(now.infer_objects(), before.infer_objects(), check_dtype=False, rtol=1e-12)
    if name.endswith("related"):  # the released default must now be asked for
        data = shop(same_day=True)
    pd.testing.assert_frame_equal(constructor.fit(*data).features_, clone(constructor).fit(*data).features_)
    if name != "956d62c/bags":  # its classes are now numbered the other way round, so a refit has other folds
        assert len(constructor.features_) == len(expected["names"])


@needs_pandas_3
def test_a_selector_of_columns_of_every_kind_and_its_explanation_open():
    selector, expected = released("956d62c/screened")
    table, y = patients()
    assert_opens_whole(selector, expected, table)
    explanation, expected = released("956d62c/explanation")
    text = expected["text"]  # of which two phrases have been reworded
    text = text.replace("that chose nothing", "that were not used to choose the columns")
    text = text.replace("that the other half of the rows chose", "that were chosen from the other half of the rows")
    assert repr(explanation) == text
    assert explanation.scores.score.tolist() == expected["scores"]
    again = selector.explain(table, y, progress=False)  # only the intervals are computed in another way
    assert explanation.features.status.tolist() == again.features.status.tolist() == expected["status"]
    assert again.scores.score.tolist() == pytest.approx(expected["scores"], abs=1e-9)
    interval = r"\([\d.]+ to [\d.]+\)"
    assert re.sub(interval, "", repr(again)) == re.sub(interval, "", text)


@needs_pandas_3
def test_an_explanation_from_before_the_quoted_scores_still_prints():
    explanation, expected = released("0e197fa/explanation")
    assert explanation.features.status.tolist() == expected["status"]
    assert "b and e" in repr(explanation)


@needs_pandas_3
@pytest.mark.parametrize("name", ["local", "local-regressor"])
def test_a_released_local_selector_reads_and_predicts_as_it_did(name):
    selector, expected = released(f"956d62c/{name}")
    table = patients()[0][:40]
    assert selector.apply(table).tolist() == expected["regions"]
    assert selector.masks(table).tolist() == expected["masks"]
    assert selector.predict(table).tolist() == pytest.approx(expected["predictions"], abs=1e-7)
    assert list(selector.measure_next(table.assign(blood=np.nan, scan=np.nan))) == expected["next"]
    if "probabilities" in expected:
        np.testing.assert_allclose(selector.predict_proba(table), expected["probabilities"], atol=1e-7)
    for plot in (report.plot_regions, report.plot_costs):
        assert plot(selector).axes[0].has_data()


@needs_pandas_3
def test_released_tables_and_evidence_open():
    with warnings.catch_warnings(action="error", category=UserWarning):
        tables, expected = released("956d62c/tables")
    assert repr(tables) == expected["text"]
    assert vars(tables).keys() == vars(shop()[0]).keys()
    np.testing.assert_allclose(released("956d62c/linked")[0].transform(tables), expected["values"], rtol=1e-12)
    tables, expected = released("0e197fa/tables")
    np.testing.assert_allclose(released("0e197fa/related")[0].transform(tables), expected["values"], rtol=1e-12)
    evidence, _ = released("956d62c/evidence")
    assert evidence.features.feature.tolist() == released("956d62c/related")[1]["names"]
    (features, y, notices, columns), expected = released("956d62c/table")
    assert (list(features.columns), y.name, notices) == (expected["columns"], "spent", expected["notices"])
    assert columns.column.tolist() == ["id", "until", "member", "spent"]


@pytest.mark.parametrize("name", ["0e197fa/search-discrete", "956d62c/search-discrete", "956d62c/search-consistent"])
def test_a_released_search_result_opens_and_can_be_resumed(name):
    result, expected = released(name)
    assert (result.path, result.ranking.tolist()) == (expected["path"], expected["ranking"])
    assert result.rewards.tolist() == expected["rewards"]
    assert [reward(result.tree.subset(i)) for i in range(64)] == pytest.approx(expected["rewards"])
    resumed = search_subsets(reward, 8, iterations=64, heuristic="consistent", random_state=0, resume=result)
    assert resumed.rewards[:64].tolist() == expected["rewards"]
    assert sorted(resumed.path) == [1, 4]
    if "rewards_after_resume" in expected:
        assert resumed.rewards.tolist() == expected["rewards_after_resume"]


def test_a_released_published_search_goes_on():
    search, expected = released("956d62c/published-search")
    assert search.ranking.tolist() == expected["ranking"]
    assert search.run(200).scores.tolist() == expected["scores_after_more"]


@pytest.mark.parametrize("name", ["shop", "balls"])
def test_released_saved_features_give_the_same_values(name, tmp_path):
    path, output = FOLDER / f"956d62c/{name}.json", tmp_path / "values.csv"
    assert main(["apply", str(path), *write_files(tmp_path)[name], "--output", str(output)]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(output), pd.read_csv(path.with_suffix(".csv")), rtol=1e-12)


def test_released_saved_features_still_know_how_their_files_are_written(tmp_path):
    write_files(tmp_path)
    texts = {
        name: pd.read_csv(tmp_path / f"{name}.csv", sep=";", dtype=str, keep_default_na=False)
        for name in ("customers", "orders")
    }
    features = saved.load(FOLDER / "956d62c/shop.json").features
    found = run_sql(sql.select(features, "customers", "sqlite"), texts).astype({"id": int}).sort_values("id")
    expected = pd.read_csv(FOLDER / "956d62c/shop.csv")
    np.testing.assert_allclose(found.iloc[:, 2:].astype(float), expected.iloc[:, 2:], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("kernel", ["averaging", "mean-embedding", "min-max", "max-similarity"])
def test_a_released_classifier_predicts_as_it_did(release, kernel):
    classifier, expected = released(f"{release}/{kernel}")
    decisions = expected["decisions"]
    assert classifier.decision_function(BAGS) == pytest.approx(decisions, abs=1e-7)
    assert classifier.predict(BAGS).tolist() == np.where(np.array(decisions) > 0, "yes", "no").tolist()
    assert classifier.fit(BAGS, ["no", "yes"] * 10).decision_function(BAGS) == pytest.approx(decisions, abs=1e-2)


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_released_regressor_predicts_as_it_did(release):
    regressor, expected = released(f"{release}/regressor")
    assert regressor.predict(BAGS) == pytest.approx(expected["predictions"], abs=1e-7)


@pytest.mark.parametrize(
    ("estimator", "data"),
    [
        (FuseSelector(), (X, Y)),
        (FuseSelector(max_iter=1500), (PARITY_X, PARITY_Y)),
        (FuseSelector(max_iter=100, published=True), (X, Y)),
        (LocalSelector(), (X, Y)),
        (FuseConstructor(), shop()),
        (FuseConstructor(), (BALLS, IN_BALL)),
        (BagClassifier(), (BAGS, [0, 1] * 10)),
        (BagRegressor(), (BAGS, np.arange(20.0))),
    ],
)
@pytest.mark.filterwarnings("ignore::thesis.ChanceWarning")
def test_a_new_pickle_names_no_class_of_ours_but_the_public_one(estimator, data):
    public_module = "thesis.bags" if isinstance(estimator, BagRegressor) else "thesis"
    assert our_classes_in_pickle(estimator.fit(*data)) == {(public_module, type(estimator).__name__)}


def test_a_pickle_of_related_tables_names_only_their_public_class():
    orders = shop()[0].related["orders"]
    types = {"orders": {"code": ColumnType("category", missing=("4",))}}
    typed = RelatedTables(pd.DataFrame({"id": range(400)}), {"orders": orders}, "id", types=types)
    for tables in (store()[0][5:15], typed):
        assert our_classes_in_pickle(tables) == {("thesis.construction", "RelatedTables")}


@pytest.mark.parametrize("estimator", [FuseSelector(), BagClassifier(), store()[0]])
def test_a_pickle_of_a_later_format_is_refused(estimator, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "FORMAT", pickling.FORMAT + 1)
        later = pickle.dumps(estimator)
    with pytest.raises(ValueError, match="upgrade fuse-thesis"):
        pickle.loads(later)


@pytest.mark.parametrize(
    "statement",
    [
        "from thesis.fuse.team import Nonsense",
        "from thesis.selection.estimator import select",
        "import thesis.core.trees",
    ],
)
def test_an_old_module_serves_only_what_a_pickle_can_name(statement):
    with pytest.raises(ImportError):
        exec(statement)


@needs_pandas_3
def test_the_first_releases_scores_by_size_are_said_to_be_too_high():
    old, recent = released("db1ea30/guided")[0], released("0e197fa/guided")[0]
    assert "too high" in report.plot_sizes(old).get_label()
    assert "too high" in old.explain(X, Y, progress=False).notices[-1]
    assert "too high" not in report.plot_sizes(recent).get_label()
    assert "too high" not in report.plot_sizes(old.fit(X, Y)).get_label()
