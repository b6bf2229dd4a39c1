"""The rule of slide 61's speed-up, on curves whose answer is known."""

import numpy as np
import pandas as pd
import pytest

from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, REPEATS, Interval
from thesis.runner import Run
from thesis.studies.effort import claims
from thesis.studies.effort.speedup import LowerBound, UpperBound, speedup, times
from thesis.studies.effort.units import TOPS
from thesis.studies.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, UNTESTABLE

SNAPSHOTS = [100, 1000, 5000, 50_000, 200_000]
STATEMENT = claims.faster("D-FUSE", 5)
EARLY, LATE = [0.5, 0.3, 0.1, 0.1, 0.1], [0.5, 0.5, 0.4, 0.3, 0.1]
STUCK = [0.5, 0.35, 0.3, 0.3, 0.3]


def curves(fuse, rand, splits=50, noise=1e-3):
    named = {"D-FUSE^R": fuse, "RAND^R": rand}
    points = [(name, *point) for name, errors in named.items() for point in zip(SNAPSHOTS, errors, strict=True)]
    rows = pd.DataFrame(points, columns=["method", "iterations", "error"])
    rows = rows.merge(pd.DataFrame({"split": range(splits), "size": 5, "data": "madelon"}), how="cross")
    return rows.assign(error=rows.error + np.random.default_rng(0).normal(0, noise, len(rows)))


@pytest.mark.parametrize("design", [REPEATS, CORRECTED, INDEPENDENT], ids=lambda design: design.name)
def test_a_rival_that_never_catches_up_gives_a_lower_bound(design):
    found = STATEMENT.judge(curves(EARLY, STUCK), design)
    arrival = 1000 * 5 ** ((0.3 - 0.11) / (0.3 - 0.1))
    assert isinstance(found.interval, LowerBound)
    assert found.interval.estimate == pytest.approx(200_000 / arrival, rel=0.01)
    assert 40 < found.interval.low <= found.interval.estimate and found.interval.high == np.inf
    assert found.verdict == REPRODUCED and "at least 43 times" in found.ours


def test_a_lower_bound_under_ten_refutes_nothing():
    found = STATEMENT.judge(curves(LATE, STUCK))
    assert found.interval.estimate < 2 and found.verdict == INCONCLUSIVE


def test_a_method_that_never_catches_up_gives_an_upper_bound():
    found = STATEMENT.judge(curves(STUCK, EARLY))
    assert isinstance(found.interval, UpperBound) and found.verdict == NOT_REPRODUCED
    assert found.interval.estimate == pytest.approx(1 / speedup(curves(EARLY, STUCK), "D-FUSE^R", REPEATS)[0], rel=0.01)


def test_a_curve_that_rises_again_has_still_arrived():
    rising = speedup(curves([0.5, 0.3, 0.1, 0.15, 0.2], STUCK, noise=0), "D-FUSE^R", REPEATS)
    assert rising == pytest.approx(speedup(curves(EARLY, STUCK, noise=0), "D-FUSE^R", REPEATS))


def test_a_curve_that_must_stay_gets_no_credit_for_a_dip():
    dips, steady = [0.5, 0.1, 0.45, 0.45, 0.45], [0.5, 0.3, 0.12, 0.12, 0.12]
    assert [STATEMENT.judge(curves(dips, steady), stay=stay).verdict for stay in (False, True)] == [
        REPRODUCED,
        NOT_REPRODUCED,
    ]
    assert STATEMENT.judge(curves(EARLY, STUCK), stay=True).verdict == REPRODUCED


def test_each_level_of_error_has_its_own_speed_up():
    rows = curves(EARLY, [0.5, 0.5, 0.3, 0.2, 0.2], noise=0)
    high, low, too_low = (speedup(rows, "D-FUSE^R", REPEATS, level=level) for level in (0.30001, 0.15, 0.05))
    assert type(high) is Interval and high.estimate == pytest.approx(5, rel=0.01)
    assert isinstance(low, LowerBound) and np.isnan(too_low.estimate)


def test_curves_that_learn_nothing_decide_nothing():
    assert STATEMENT.judge(curves([0.5] * 5, [0.5] * 5)).verdict == INCONCLUSIVE


def test_only_its_own_size_decides_a_statement():
    assert claims.faster("D-FUSE", 7).judge(curves(EARLY, STUCK)).verdict == UNTESTABLE


@pytest.mark.parametrize("design", [REPEATS, CORRECTED], ids=lambda design: design.name)
def test_plausible_means_spread_as_the_interval_says_and_keep_their_pairing(design):
    values = pd.DataFrame({"a": np.random.default_rng(1).standard_normal(30)}).assign(b=lambda table: table.a + 1)
    means, (_, low, high) = design.plausible_means(design.units(values)), design.interval(values.a)
    assert np.mean((means[:, 0] > low) & (means[:, 0] < high)) == pytest.approx(0.95, abs=0.015)
    assert np.allclose(means[:, 1] - means[:, 0], 1)


@pytest.mark.parametrize(
    ("ratio", "text"),
    [
        (Interval(2, 1, 4), "2.0 times (1.0 to 4.0)"),
        (Interval(8, 3, np.inf), "8.0 times (3.0 or more)"),
        (Interval(0.1, 0, np.inf), "0.1 times (too noisy for an interval)"),
        (LowerBound(43.2, 38.4, np.inf), "at least 43 times (38 or more)"),
        (UpperBound(0.02, 0, 0.3), "at most 0.02 times (0.3 or less)"),
    ],
)
def test_a_speed_up_in_words(ratio, text):
    assert times(ratio) == text


@pytest.mark.parametrize("given", [[3, 7], "3,7", "[3, 7]"])
def test_sizes_may_come_as_the_text_that_papermill_passes(given):
    assert TOPS.plan(Run(sizes=given).scale)[0]["tops"] == [3, 7]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("three", "sizes must be a list"),
        ("", "sizes must hold at least one"),
        ("2.5", "sizes must be a list"),
        (0, "Each of sizes must be a whole number of at least 1"),
    ],
)
def test_sizes_that_are_no_numbers_of_features_are_refused(given, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        TOPS.plan(Run(sizes=given).scale)
