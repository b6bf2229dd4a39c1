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


def shop(**options):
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
    return RelatedTables(main, {"orders": orders}, "id", time="day", cutoff="until", **options), y


def patients():
    """Columns of every kind. Which test tells the outcome depends on the ward."""
    random = np.random.RandomState(4)
    table = pd.DataFrame(random.standard_normal((600, 4)).round(2), columns=["blood", "scan", "pulse", "weight"])
    table["ward"] = random.choice(["north", "south"], 600)
    table["stage"] = pd.Categorical(random.choice(["I", "II", "III"], 600), ["I", "II", "III"], ordered=True)
    table["seen"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.randint(300, size=600), "D")
    table["dose"] = random.randint(100, size=600).astype(str)
    table.loc[::17, "pulse"] = np.nan
    return table, np.where(table.ward == "north", table.blood, table.scan) + 0.3 * table.stage.cat.codes.to_numpy()


def store():
    """Orders with zoned times, their lines, and a look-up table of products."""
    random, start = np.random.RandomState(5), pd.Timestamp("2020-01-01 09:00", tz="Europe/Paris")
    main = pd.DataFrame({"id": range(300), "until": start + pd.Timedelta(days=90)})
    days = random.randint(120, size=900)
    orders = pd.DataFrame({"order": range(900), "id": random.randint(300, size=900)})
    orders["at"] = start + pd.to_timedelta(24 * days + 3, "h")
    lines = pd.DataFrame({"order": random.randint(900, size=2500), "product": random.randint(40, size=2500)})
    lines["price"] = random.gamma(2, 10, 2500).round(2)
    products = pd.DataFrame({"product": range(40), "aisle": random.choice(["fruit", "toys", "tools"], 40)})
    is_toy = products.aisle.to_numpy()[lines["product"]] == "toys"
    y = np.bincount(orders.id[lines.order], (days[lines.order] < 90) * is_toy * lines.price, 300)
    y += 30 * np.bincount(orders.id, (days >= 70) & (days < 90), 300)
    related = {"orders": orders, "lines": lines, "products": products}
    joins = {"links": {"lines": ("orders", "order")}, "lookups": {"products": ("lines", "product")}}
    joins["timeless"] = ["lines", "products"]
    return RelatedTables(main, related, "id", time={"orders": "at"}, cutoff="until", **joins), y


def reward(subset):
    return (1 + len({1, 4} & set(subset.tolist()))) / (3 + 0.1 * len(subset))


def write_files(folder):
    """A shop as a European program exports it, and a file of bags. Returns the arguments that name each set."""
    random = np.random.RandomState(6)
    owner, days = random.randint(300, size=1500), random.randint(120, size=1500)
    amount, kind = random.gamma(2, 400, 1500).round(2), random.choice(["12", "12A", "7", "n/a"], 1500)
    dates = (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).strftime("%d.%m.%Y")
    orders = pd.DataFrame({"id": owner, "day": dates, "amount": amount, "kind": kind})
    worth = (days < 90) * (amount / 800 + 2 * (kind == "12") + 2 * (days >= 70))
    main = pd.DataFrame({"id": range(300), "until": "31.03.2020", "member": random.choice(["true", "false"], 300)})
    main["spent"] = (np.bincount(owner, worth, 300) + 4 * (main.member == "true")).round(3)
    for name, table in {"customers": main, "orders": orders}.items():
        table.to_csv(folder / f"{name}.csv", sep=";", decimal=",", index=False)
    balls = pd.DataFrame(np.concatenate(BALLS).round(4), columns=list("xyz"))
    balls.assign(bag=np.repeat(range(100), 5), hit=np.repeat(IN_BALL, 5)).to_csv(folder / "balls.csv", index=False)
    return {
        "shop": [str(folder / "customers.csv"), "--related", str(folder / "orders.csv")],
        "balls": [str(folder / "balls.csv")],
    }
