"""The data on which the estimators in released/ were fitted. RandomState's streams never change."""

import numpy as np
import pandas as pd

from thesis.construction import RelatedTables

X = pd.DataFrame(np.random.RandomState(0).standard_normal((120, 8)).round(3), columns=list("abcdefgh"))
Y = (X.b * X.e > 0).to_numpy()
PARITY_X = pd.DataFrame(np.random.RandomState(1).randint(2, size=(400, 12)), columns=list("abcdefghijkl"))
PARITY_Y = PARITY_X[list("acegi")].sum(axis=1).to_numpy() % 2
_random = np.random.RandomState(0)
BAGS = [_random.standard_normal((1 + i % 3, 2)) + i % 2 for i in range(20)]
BALLS = list(np.random.RandomState(2).standard_normal((100, 5, 3)))
IN_BALL = [(np.linalg.norm(bag - [0.7, -0.5, 0.3], axis=1) < 1).any() for bag in BALLS]


def shop():
    """Dated orders, with codes as text and sizes as an ordered category, and a target that reads all three."""
    random, start = np.random.RandomState(3), pd.Timestamp("2020-01-01")
    main = pd.DataFrame({"id": range(400), "age": random.randint(18, 80, 400), "until": start + pd.Timedelta(days=90)})
    days = random.randint(120, size=2000)
    orders = pd.DataFrame({
        "id": random.randint(400, size=2000),
        "day": start + pd.to_timedelta(days, "D"),
        "code": random.choice(["1", "2", "3", "4"], 2000),
        "size": pd.Categorical(random.choice(["S", "M", "L"], 2000), ["S", "M", "L"], ordered=True),
    })  # fmt: skip
    worth = (days <= 90) * ((orders.code == "2") + 0.8 * (orders["size"] == "M") + 0.6 * (days >= 60))
    y = np.bincount(orders.id, worth, 400) + main.age / 20
    return RelatedTables(main, {"orders": orders}, "id", time="day", cutoff="until"), y
