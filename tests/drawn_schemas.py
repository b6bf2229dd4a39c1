"""Databases drawn at random, whose label is known only to the future.

Every event has a true moment. Those before a row's cut-off are noise, and those after it follow the label. What is
drawn is how a database records them: the joins, the zones, and the coarseness and the notation of the dates.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis import read_table
from thesis.construction import RelatedTables

ROWS = 500
COARSENESS = {
    "exact": lambda times: times,
    "minute": lambda times: times.dt.floor("min"),
    "hour": lambda times: times.dt.floor("h"),
    "day": lambda times: times.dt.normalize(),
    "noon": lambda times: times.dt.normalize() + pd.Timedelta(hours=12),
    "some days": lambda times: times.where(times.dt.second % 2 == 0, times.dt.normalize()),
    "week": lambda times: times.dt.to_period("W").dt.start_time,
    "month": lambda times: times.dt.to_period("M").dt.start_time,
    "some months": lambda times: times.dt.normalize().where(times.dt.second % 2 == 0, COARSENESS["month"](times)),
    "mid-month": lambda times: COARSENESS["month"](times) + pd.Timedelta(days=14),
    "month's end": lambda times: times.dt.to_period("M").dt.end_time.dt.normalize(),
    "quarter": lambda times: times.dt.to_period("Q").dt.start_time,
    "year": lambda times: times.dt.to_period("Y").dt.start_time,
}
PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
ZONES = {"none": 6, "local": 2, "converted": 2, "one side": 1}  # with their weights, as below
NOTATIONS = {"native": 5, "iso": 3, "period": 3, "file": 3, "serial": 1, "epoch": 1, "compact": 1}
SHAPES = {
    "direct": 2,
    "link": 2,
    "look-up": 2,
    "look-ups in a chain": 2,
    "look-up beside a time": 1,
    "later event looked up": 2,
    "end date": 4,
    "end date of all": 2,
    "end date in the main table": 2,
    "overwritten date": 1,
    "uncut": 1,
}


class Schema(NamedTuple):
    X: RelatedTables
    y: np.ndarray
    description: str


def _pick(random, weights):
    return str(random.choice(list(weights), p=np.array(list(weights.values())) / sum(weights.values())))


def _seconds(values):
    return pd.to_timedelta(np.rint(values), "s")


def _filled_with_end(random, has_ended, days):
    """A column that is written when its record ends, in one of the ways that people do."""
    ways = [
        np.where(has_ended, random.choice(["moved", "price"], len(days)), None),
        np.where(has_ended, "closed", random.choice(["active", "paused"], len(days))),
        np.where(has_ended & (random.random(len(days)) < 0.6), random.lognormal(size=len(days)), 0),
        np.where(has_ended, 0, random.lognormal(size=len(days))),
        np.where(has_ended, days, np.nan),
    ]
    return ways[random.integers(len(ways))]


def _tables(random, shape, cutoffs, y):
    """The tables with their true moments, and the arguments that join them."""
    told = np.flatnonzero(random.random(ROWS) < np.where(y, 0.85, 0.1))
    future = cutoffs[told] + _seconds(1 + random.lognormal(random.choice([6, 9, 12]), 1, len(told)))
    owners = np.repeat(np.arange(ROWS), 4)
    past = cutoffs[owners] - _seconds(random.uniform(1, 900 * 86400, len(owners)))
    main = pd.DataFrame({"id": range(ROWS), "cut": cutoffs, "size": random.normal(size=ROWS)})
    events = pd.DataFrame({"id": np.r_[owners, told], "at": past.append(future)})
    events["kind"] = np.r_[random.choice(["sale", "gift"], len(owners)), ["complaint"] * len(told)]
    events["event"] = random.permutation(len(events))
    old = events[: len(owners)].drop(columns="event")
    headers, lines = events[["event", "at"]], events.drop(columns="at")
    is_told = np.isin(owners, told) & (np.arange(len(owners)) % 4 == 0)
    ends = pd.Series(future, told).reindex(owners).reset_index(drop=True).where(is_told)

    if shape == "direct":
        return main, {"events": events.drop(columns="event")}, {}
    if shape == "link":
        related = {"events": events.drop(columns="kind"), "lines": events[["event", "kind"]]}
        return main, related, {"links": {"lines": ("events", "event")}}
    if shape.startswith("look-up"):
        lookups = {"headers": ("lines", "event")}
        if shape == "look-up beside a time":
            lines = lines.assign(at=cutoffs[lines.id] - _seconds(random.uniform(1, 900 * 86400, len(lines))))
        if shape != "look-ups in a chain":
            return main, {"lines": lines, "headers": headers}, {"lookups": lookups}
        related = {"lines": lines, "headers": headers[["event"]].assign(day=headers.event), "days": headers}
        joins = {"lookups": lookups | {"days": ("headers", "day")}, "foreign_key": {"days": "event"}}
        return main, related, joins
    if shape == "later event looked up":
        refunds = pd.DataFrame({"refund": told, "at": future, "amount": random.random(len(told))})
        orders = old.assign(refund=old.id.where(is_told), state=np.where(is_told, "refunded", "paid"))
        return main, {"orders": orders, "refunds": refunds}, {"lookups": {"refunds": ("orders", "refund")}}
    if shape == "end date":
        ends = ends.mask(~is_told & (np.arange(len(old)) % 4 == 1), old["at"] + pd.Timedelta(seconds=1))
        outcome = _filled_with_end(random, ends.notna(), (ends - old["at"]).dt.days)
        return main, {"plans": old.assign(end=ends, outcome=outcome)}, {}
    if shape == "end date of all":
        is_running = np.arange(len(old)) % 4 == 0
        ends = (old["at"] + pd.Timedelta(seconds=1)).mask(is_running, cutoffs[owners] + pd.Timedelta(hours=3))
        return main, {"stays": old.assign(end=ends, bill=random.normal(size=len(old)) + 3 * is_told)}, {}
    if shape == "end date in the main table":
        ends = pd.Series(future, told).reindex(range(ROWS))
        outcome = _filled_with_end(random, ends.notna(), (ends - main.cut).dt.days)
        return main.assign(end=ends, outcome=outcome), {"events": old}, {}
    if shape == "overwritten date":
        return main, {"events": old.assign(updated=ends.fillna(old["at"]))}, {}
    return main, {"events": old, "tickets": lines.drop(columns="event")}, {}


def _written(times, coarseness, zone, notation, is_cutoff):
    """A column of true moments by the local clock, as the database holds it."""
    times = times if is_cutoff else COARSENESS[coarseness](times)
    if notation == "period" and not is_cutoff and zone == "none" and coarseness in PERIODS:
        return times.dt.to_period(PERIODS[coarseness])
    if notation == "serial":
        return (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    if notation == "epoch":
        return (times - pd.Timestamp("1970-01-01")) / pd.Timedelta(seconds=1)
    if notation == "compact":
        return times.dt.strftime("%Y%m%d").astype(float)
    if zone != "none" and (is_cutoff or not zone.startswith("one side")):
        name = zone.partition(":")[2]
        is_summer = np.zeros(len(times), bool)  # of the hour that comes twice
        times = times.dt.tz_localize(name, ambiguous=is_summer, nonexistent="shift_forward")
        times = times.dt.tz_convert("UTC") if zone.startswith("converted") else times
    if notation == "iso":
        return times.map(lambda time: time.isoformat(), na_action="ignore").astype(object).where(times.notna())
    return times


def draw_schema(seed, folder, delay=0):
    """`delay` moves the cut-offs by so many days, which lets the future in."""
    random = np.random.default_rng(seed)
    shape, notation, zone = (_pick(random, weights) for weights in (SHAPES, NOTATIONS, ZONES))
    coarseness = str(random.choice(list(COARSENESS)))
    if zone != "none":
        zone += ":" + random.choice(["America/Los_Angeles", "Europe/Paris", "Asia/Kolkata", "Pacific/Auckland"])
    date_format = str(random.choice(["%d/%m/%Y %H:%M:%S", "%m-%d-%y %H:%M:%S", "%d %b %Y %H:%M:%S"]))

    y = random.integers(0, 2, ROWS)
    cutoffs = pd.Timestamp("2024-02-01") + _seconds(random.uniform(0, 300 * 86400, random.choice([1, ROWS])))
    cutoffs = pd.DatetimeIndex(np.resize(cutoffs.floor(random.choice(["s", "h", "D"])), ROWS))
    main, related, joins = _tables(random, shape, cutoffs, y)
    main["cut"] += pd.Timedelta(days=delay)

    tables, types = {None: main, **related}, {}
    for name, table in tables.items():
        times = table.select_dtypes("datetime")
        table = table.assign(**{
            column: _written(times[column], coarseness, zone, notation, column == "cut") for column in times
        })  # fmt: skip
        if notation == "file":
            table.to_csv(folder / "table.csv", index=False, date_format=date_format if zone == "none" else None)
            keys = list(table.columns.intersection(["id", "event", "day", "refund"]))
            order = "dmy" if date_format.startswith("%d") else "mdy"
            read = read_table(folder / "table.csv", records=True, numeric=keys, date_order=order)
            table, types[name] = read.X, read.types
        tables[name] = table
    X = RelatedTables(tables.pop(None), tables, "id", time="at", cutoff="cut", types=types, **joins)
    return Schema(X, y, f"{seed}: {shape}, {coarseness}, {notation}, zone {zone}")
