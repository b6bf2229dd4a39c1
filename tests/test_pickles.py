"""The second promise: what a released version pickled opens, whole.

The files in released/ were written by db1ea30 from the data below. expected.json holds what that version then gave.
"""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from thesis import BagClassifier, FuseSelector, report
from thesis.common import pickling

FOLDER = Path(__file__).with_name("released")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
X = pd.DataFrame(np.random.RandomState(0).standard_normal((120, 8)).round(3), columns=list("abcdefgh"))
Y = (X.b * X.e > 0).to_numpy()
_random = np.random.RandomState(0)
BAGS = [_random.standard_normal((1 + i % 3, 2)) + i % 2 for i in range(20)]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
needs_pandas_3 = pytest.mark.skipif(int(pd.__version__.split(".")[0]) < 3, reason="the files hold frames of pandas 3")


def released(name):
    estimator = pickle.loads(gzip.decompress((FOLDER / f"{name}.pickle.gz").read_bytes()))
    assert set(EXPECTED[name]["attributes"]) <= set(vars(estimator))
    assert estimator.get_params().keys() == type(estimator)().get_params().keys()
    return pickle.loads(pickle.dumps(estimator))


@needs_pandas_3
@pytest.mark.parametrize("name", ["guided", "published", "continuous"])
def test_a_released_selector_transforms_plots_and_takes_a_warm_start(name):
    selector, expected = released(name), EXPECTED[name]
    assert type(selector) is FuseSelector
    assert selector.ranking_.tolist() == expected["ranking"]
    assert selector.scores_.tolist() == expected["scores"]
    assert np.array_equal(selector.transform(X), X[expected["selected"]])
    plots = [report.plot_ranking, report.plot_convergence, report.plot_tree]
    for plot in plots if selector.published else [*plots, report.plot_sizes]:
        assert plot(selector).axes[0].has_data()

    with pytest.raises(ValueError, match="other data"):
        selector.fit(X + 1, Y)
    assert selector.fit(X, Y).n_iter_ == 600
    if selector.published:
        assert selector.ranking_.tolist() == expected["ranking_after_warm_start"]
        assert selector.scores_.tolist() == expected["scores_after_warm_start"]
    else:
        assert selector.get_feature_names_out().tolist() == ["a", "b", "e"]
        assert released(name).explain(X, Y, progress=False).interactions.features.tolist() == [("b", "e")]


@pytest.mark.parametrize("kernel", ["averaging", "mean-embedding", "min-max", "max-similarity"])
def test_a_released_classifier_predicts_as_it_did(kernel):
    classifier, decisions = released(kernel), EXPECTED[kernel]["decisions"]
    assert classifier.decision_function(BAGS) == pytest.approx(decisions, abs=1e-7)
    assert classifier.predict(BAGS).tolist() == np.where(np.array(decisions) > 0, "yes", "no").tolist()
    assert classifier.fit(BAGS, ["no", "yes"] * 10).decision_function(BAGS) == pytest.approx(decisions, abs=1e-2)


@pytest.mark.parametrize("estimator", [FuseSelector(), BagClassifier()])
def test_a_pickle_of_a_later_format_is_refused(estimator, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "FORMAT", pickling.FORMAT + 1)
        later = pickle.dumps(estimator)
    with pytest.raises(ValueError, match="upgrade fuse-thesis"):
        pickle.loads(later)
