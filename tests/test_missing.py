"""A masked value is missing, wherever an array is taken. What lies under the mask is never read."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from thesis import BagClassifier, FuseConstructor, FuseSelector, LocalSelector, error_curves
from thesis.bags import averaging_kernel
from thesis.common.missing import as_floats, masked_as_nan
from thesis.evaluation import order_parameter
from thesis.evaluation.two_class import two_class_data
from thesis.fuse import training_set

RNG = np.random.default_rng(0)
CLEAN = RNG.normal(size=(200, 4))
Y = (CLEAN[:, 0] + RNG.normal(size=200) / 2 > 0).astype(int)
IS_MASKED = np.zeros(CLEAN.shape, bool)
IS_MASKED[RNG.random(200) < 0.8, 3] = True
MASKED = np.ma.array(np.where(IS_MASKED, 99 * Y[:, None], CLEAN), mask=IS_MASKED)  # the label lies under the mask
WITH_NAN = np.where(IS_MASKED, np.nan, CLEAN)
FORMS = {"an array": MASKED, "rows": list(MASKED), "cells": [list(row) for row in MASKED]}
CELLS = pd.DataFrame(FORMS["cells"])
OBJECTS = {"a DataFrame of cells": CELLS, "an array of cells": CELLS.to_numpy(object)}
in_each_form = pytest.mark.parametrize("X", (FORMS | OBJECTS).values(), ids=FORMS | OBJECTS)
FIRST_MASKED = np.arange(200) == 0
BAGS = list(CLEAN.reshape(200, 2, 2))


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint64", "bool", "U1", "object", "datetime64[ns]", "m8[s]"])
def test_only_the_masked_values_become_missing_and_the_users_array_is_untouched(dtype):
    given = np.ma.array(np.array([1, 0, 1]).astype(dtype), mask=[False, True, False])
    before = given.data.copy()
    values = masked_as_nan(given)
    assert type(values) is np.ndarray
    assert pd.isna(values).tolist() == [False, True, False]
    assert values[0] == before[0]
    assert np.array_equal(given.data, before)


@pytest.mark.parametrize("X", FORMS.values(), ids=FORMS)
def test_the_selector_reads_masked_values_as_nan(X):
    selector, expected = (FuseSelector(2, include=[3], random_state=0).fit(table, Y) for table in (X, WITH_NAN))
    np.testing.assert_array_equal(selector.scores_, expected.scores_)
    np.testing.assert_array_equal(selector.transform(X), WITH_NAN[:, [0, 3]])
    with pytest.raises(ValueError, match="NaN"):
        selector.inverse_transform(MASKED[:, [0, 3]])


@pytest.mark.parametrize("X", OBJECTS.values(), ids=OBJECTS)
def test_so_it_does_in_columns_of_objects(X):
    selector, expected = (FuseSelector(2, include=[3], random_state=0).fit(table, Y) for table in (X, WITH_NAN))
    np.testing.assert_array_equal(selector.scores_, expected.scores_)
    kept = pd.DataFrame(selector.transform(X)).infer_objects()  # a masked cell would keep its column from being floats
    pd.testing.assert_frame_equal(kept, pd.DataFrame(WITH_NAN[:, [0, 3]]), check_exact=True)


def test_masked_cells_are_found_in_lists_of_lists_of_text():
    cells = [list(row) for row in np.ma.array([["a", "b"], ["c", "d"]], mask=[[False, False], [True, False]])]
    assert pd.isna(np.array(masked_as_nan(cells), object)).tolist() == [[False, False], [True, False]]


def test_the_local_selector_reads_them_as_nan():
    local, expected = (LocalSelector(include=[3], random_state=0).fit(table, Y) for table in (MASKED, WITH_NAN))
    np.testing.assert_array_equal(local.predict_proba(MASKED), expected.predict_proba(WITH_NAN))


@pytest.mark.parametrize("container", [pd.Series, lambda row: pd.DataFrame([row])], ids=["a Series", "a table"])
def test_a_masked_value_is_still_to_be_measured(container):
    local = LocalSelector(include=[3], random_state=0).fit(WITH_NAN, Y)
    assert np.ravel(local.measure_next(container([0.0, 0.0, 0.0, np.ma.masked]))).tolist() == [3]


def test_the_rest_of_a_table_with_masked_cells_is_unchanged():
    def table(gap):
        keys = np.array([2**60 + 1, 2**60 + 2, None], object)
        keys[2:] = pd.Series([gap], dtype=object).to_numpy()
        columns = {"key": keys, "count": [1, 2, 3], "kind": pd.Categorical(list("aba")), "name": list("xyz")}
        return pd.DataFrame(columns, index=[0, 0, 1])

    assert table(np.ma.masked).key.iloc[2] is np.ma.masked
    pd.testing.assert_frame_equal(masked_as_nan(table(np.ma.masked)), table(np.nan), check_exact=True)


def test_masked_cells_reach_polars_as_missing():
    table = CELLS.add_prefix("x")
    kept = FuseSelector(2, include=["x3"], random_state=0).set_output(transform="polars").fit_transform(table, Y)
    assert kept["x3"].is_null().to_list() == IS_MASKED[:, 3].tolist()


def test_the_users_table_keeps_its_masked_cells():
    table = pd.DataFrame(FORMS["cells"])
    FuseSelector(2, random_state=0).fit(table, Y)
    assert [cell is np.ma.masked for cell in table[3]] == IS_MASKED[:, 3].tolist()


@in_each_form
def test_so_does_the_protocol(X):
    np.testing.assert_array_equal(two_class_data(X, Y)[0], WITH_NAN)


@pytest.mark.parametrize("X", [MASKED, pd.DataFrame(WITH_NAN).astype("Float64")], ids=["masked", "NA"])
@pytest.mark.parametrize(
    "use",
    [training_set, FuseSelector(published=True).fit, partial(order_parameter, relevant=[0], q=0.9, iterations=9)],
    ids=["training_set", "published", "order_parameter"],
)
def test_the_published_search_names_the_column_with_a_missing_value(use, X):
    with pytest.raises(ValueError, match="Column 3 of X holds infinity or NaN"):
        use(X, Y)


@pytest.mark.parametrize(
    ("use", "X"),
    [
        (training_set, CLEAN),
        (error_curves, CLEAN),
        (FuseSelector().fit, CLEAN),
        (LocalSelector().fit, CLEAN),
        (FuseConstructor().fit, BAGS),
        (BagClassifier().fit, BAGS),
    ],
)
@pytest.mark.parametrize("labels", [Y, np.where(Y, "high", "low")], ids=["numbers", "text"])
@pytest.mark.parametrize("container", [np.ma.asarray, list, lambda y: pd.Series(list(y), dtype=object)])
def test_a_masked_label_is_refused(use, X, labels, container):
    with pytest.raises(ValueError, match=r"missing|no label"):
        use(X, container(np.ma.array(labels, mask=FIRST_MASKED)))


def test_a_masked_label_is_not_scored():
    labels = np.where(Y, "high", "low")
    with pytest.raises(ValueError, match="y is missing"):
        LocalSelector(random_state=0).fit(CLEAN, labels).score(CLEAN, list(np.ma.array(labels, mask=FIRST_MASKED)))


def test_a_masked_symbol_is_refused():
    with pytest.raises(ValueError, match="A symbol is missing"):
        averaging_kernel(BAGS[:2], symbols=[np.ma.array([0, 1], mask=[False, True]), [0, 1]])


def test_text_that_spells_numbers_is_still_read_beside_truth_values():
    assert as_floats([[True, "0.5"]]).tolist() == [[1, 0.5]]


@pytest.mark.parametrize("name", ["groups", "sample_weight"])
def test_a_masked_group_or_weight_is_refused(name):
    with pytest.raises(ValueError, match=f"{name} (is missing|must be finite)"):
        FuseSelector().fit(CLEAN, Y, **{name: np.ma.array(np.arange(200) + 1, mask=FIRST_MASKED)})
