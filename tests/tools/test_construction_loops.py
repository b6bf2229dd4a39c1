"""The constructor's compiled loops against plain NumPy, and its grammar."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thesis.common.rounding import roundest
from thesis.construction import RelatedTables
from thesis.tools.construction.arrays import to_arrays
from thesis.tools.construction.grammar.queries import AGGREGATES, Condition, Query
from thesis.tools.construction.grammar.table import TableGrammar
from thesis.tools.construction.relations import joined_of
from thesis.tools.construction.search.cuts import COUNT_BITS, WIDTH, best_cuts, is_above, new_scratch, recut

SEEDS = st.integers(0, 999)


def arrays_of(main, orders):
    tables = RelatedTables(main, {"orders": orders}, "id", time="day", cutoff="until")
    return to_arrays(joined_of(tables), sample=np.arange(len(main)))


@pytest.mark.parametrize("seed", range(3))
def test_the_search_sees_the_values_that_transform_gives(seed):
    """Along a random walk through the grammar."""
    random = np.random.default_rng(seed)
    orders = pd.DataFrame({"id": random.integers(40, size=130), "kind": random.choice(["a", "b", "c", None], 130)})
    orders = orders.assign(x=random.choice([np.nan, *random.normal(size=20)], 130), n=random.integers(4, size=130))
    main = pd.DataFrame({"id": range(45), "until": 9, "limit": random.integers(3, size=45)})
    orders["day"] = random.integers(9, size=130)
    grammar = TableGrammar(0, "orders", arrays_of(main, orders), False, random)
    coded, seen = tuple(grammar.starts(3, random)[0][0].tolist()), set()
    for _ in range(1500):
        coded = tuple(random.choice(grammar.steps(coded, 3, random)).tolist())
        query = grammar.decoded(coded)
        expected = query.values(grammar.records, grammar.main)
        np.testing.assert_allclose(grammar.values(np.array([coded]))[0], expected, atol=1e-5)
        seen |= {query.aggregate, len(query.conditions), query.versus and query.versus[0]}
    assert seen >= {*AGGREGATES, 3, "/"}
    assert 4 not in seen


def test_the_aggregates_are_those_of_pandas():
    random = np.random.default_rng(0)
    orders = pd.DataFrame(
        {"id": random.integers(9, size=90), "day": random.permutation(90), "x": random.normal(size=90)}
    )
    orders["kind"] = random.choice([*"abcdefgh", None], 90)
    main = pd.DataFrame({"id": range(9), "until": 99})
    records = arrays_of(main, orders).records["orders"]
    groups = orders.sort_values("day").groupby("id")
    for aggregate, column, expected in [
        ("sum", "x", groups.x.sum()),
        ("mean", "x", groups.x.mean()),
        ("min", "x", groups.x.min()),
        ("max", "x", groups.x.max()),
        ("spread", "x", groups.x.std(ddof=0)),
        ("last", "x", groups.x.last()),
        ("first", "x", groups.x.first()),
        ("trend", "x", [np.polyfit(group.day, group.x, 1)[0] for _, group in groups]),
        ("distinct", "kind", groups.kind.nunique()),
        ("last", Condition("kind", "=", "a"), groups.kind.last() == "a"),
    ]:
        query = Query(
            "orders", aggregate, column, clock=("day", -1) if aggregate in ("last", "first", "trend") else None
        )
        np.testing.assert_allclose(query.values(records), np.array(expected, float), err_msg=aggregate)


def explained(residual, cells):
    return (np.bincount(cells, residual) ** 2 / (np.bincount(cells) + 2.0)).sum()


def best_gain(residual, cells, codes):
    return max(explained(residual, 2 * cells + is_above(codes, cut + side)) for cut in range(7) for side in (0, WIDTH))


@given(SEEDS, st.integers(1, 3))
def test_cuts_agree_with_their_twin(seed, size):
    random = np.random.default_rng(seed)
    residual, codes = random.integers(-99, 99, 30), random.integers(seed % 2, 7, (size, 30)).astype(np.uint8)
    weights, scratch = (residual << COUNT_BITS) + 1, new_scratch()
    cells, gains, cuts = random.integers(4, size=30), np.empty(size), np.empty(size, np.int64)
    best_cuts(codes, 6, (cells * WIDTH).astype(np.uint16), 4, weights, 2.0, scratch, gains, cuts)
    for query_codes, gain, cut in zip(codes, gains, cuts, strict=True):
        assert gain == pytest.approx(explained(residual, 2 * cells + is_above(query_codes, cut)))
        assert gain == pytest.approx(best_gain(residual, cells, query_codes))

    gain = recut(codes, np.empty(30, np.uint16), weights, 2.0, scratch, np.empty(1), cuts)
    others = sum((is_above(codes[i], cuts[i]) << i for i in range(size - 1)), np.zeros(30, int))
    assert gain == pytest.approx(explained(residual, 2 * others + is_above(codes[-1], cuts[-1])))
    assert gain == pytest.approx(best_gain(residual, others, codes[-1]))


def test_thresholds_are_the_roundest_numbers_between_neighbours():
    low, high = np.array([39.7, -0.2, 0.29, 1234.5, 1e-9, 3.0]), np.array([41.2, 0.4, 0.31, 1234.56, 3e-9, 4.0])
    assert roundest(low, high).tolist() == [40, 0, 0.3, 1234.5, 1e-9, 3]
