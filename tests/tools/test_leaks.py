"""With a cut-off, a value counts only if it is known to be earlier. Counters and copies of records never do."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from drawn_schemas import draw_schema
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from thesis import ChanceWarning, FuseConstructor, SelectionWarning
from thesis.cli import main as thesis
from thesis.construction import RelatedTables
from thesis.tools.construction import sql
from thesis.tools.construction.features import Features
from thesis.tools.construction.grammar.queries import Condition, Query
from thesis.tools.construction.relations import joined_of
from thesis.tools.construction.screening import screened

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

CUT = pd.Timestamp("2024-06-03 09:00")
ROWS = 300
Y = np.random.default_rng(0).integers(0, 2, ROWS)
MAIN = pd.DataFrame({"id": range(ROWS), "at": CUT})


@pytest.fixture
def quietly():
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


def fit(X, y=Y, **options):
    return FuseConstructor(**{"max_iter": 1, "random_state": 0, **options}).fit(X, y)


def cut(related, main=MAIN, **options):
    return RelatedTables(main, related, "id", **{"time": "on", "cutoff": "at", **options})


def past():
    """Records that say nothing of Y."""
    random = np.random.default_rng(1)
    ages = pd.to_timedelta(random.integers(4 * 86400, 700 * 86400, 5 * ROWS), "s")
    return pd.DataFrame({"id": random.integers(0, ROWS, 5 * ROWS), "on": CUT - ages})


def with_future(hours=5):
    """The same, and a record after the cut-off for each row of one class."""
    later = pd.DataFrame({"id": np.flatnonzero(Y), "on": CUT + pd.Timedelta(hours=hours)})
    return pd.concat([past(), later], ignore_index=True)


def assert_nothing_is_found(X, notice=None):
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit(X)
    assert ChanceWarning in {warning.category for warning in caught}
    notices = [str(warning.message) for warning in caught if warning.category is SelectionWarning]
    assert any(notice in text for text in notices) if notice else not notices


def features_of(X, **queries):
    tables, _ = screened(joined_of(X), [], are_bags=False)
    return Features(queries, tables.types, tables.layout)


def counts(X, table="orders"):
    return features_of(X, count=Query(table, "count", None)).values(X)[:, 0]


def held_out_auc(schema):
    X, y, _ = schema
    values = fit(X[:300], y[:300]).transform(X)
    forest = ExtraTreesClassifier(20, min_samples_leaf=5, random_state=0).fit(values[:300], y[:300])
    return roc_auc_score(y[300:], forest.predict_proba(values[300:])[:, 1])


@pytest.mark.slow
def test_a_drawn_schema_is_refused_or_predicts_no_better_than_chance(tmp_path, quietly):
    """On 200 rows, chance has a standard error of 0.04. With the cut-offs moved, the same judge sees the future."""
    scores, with_leak = {}, []
    for seed in range(100):
        schema = draw_schema(seed, tmp_path)
        try:
            scores[schema.description] = held_out_auc(schema)
        except ValueError as error:
            assert any(remedy in str(error) for remedy in ("timeless=", "their zone", "Make dates of")), error
            continue
        if seed < 10:
            with_leak.append(held_out_auc(draw_schema(seed, tmp_path, delay=400)))
    assert len(scores) > 60
    assert {name: score for name, score in scores.items() if score > 0.65} == {}
    assert abs(np.mean(list(scores.values())) - 0.5) < 0.015
    assert np.median(with_leak) > 0.75


@pytest.mark.slow
def test_the_sql_cuts_and_hides_a_drawn_schema_as_transform_does(tmp_path, engine, quietly):
    (dialect, run), n_compared = engine, 0
    for seed in range(100, 130):
        X, _, description = draw_schema(seed, tmp_path)
        if "period" in description or "file" in description:  # the engines are not given those as they are written
            continue
        X = X[:40]
        try:
            types = features_of(X).types
        except ValueError:
            continue
        queries = {}
        for table in joined_of(X).layout.queried:
            queries[f"all of {table}"] = Query(table, "count", None) if table else Query(table, "max", "size")
            for name in types[table].keys() & {"outcome", "bill", "end", "state", "refund"}:
                queries[f"{table}.{name}"] = Query(table, "exists", None, (Condition(name, "is missing"),))
        features = features_of(X, **queries)
        tables = {name: table[table.id < 40] if "id" in table else table for name, table in X.related.items()}
        found = run(sql.select(features, "main", dialect), {"main": X.main, **tables})
        np.testing.assert_allclose(found.iloc[:, 2:].astype(float), features.values(X), err_msg=description)
        n_compared += 1
    assert n_compared >= 10


def test_a_table_without_a_time_is_refused_until_it_is_declared_timeless():
    related = {"orders": past(), "tickets": with_future().rename(columns={"on": "opened"})}
    with pytest.raises(ValueError, match=r"'opened' of 'tickets' has \d+ dates after.*--time tickets"):
        fit(cut(related))
    assert_nothing_is_found(cut(related, time={"orders": "on", "tickets": "opened"}))
    related = {"orders": past(), "tickets": MAIN.loc[Y == 1, ["id"]]}
    for lookups in (None, {"tickets": (None, "id")}):
        with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="'tickets' has no time"):
            fit(cut(related, lookups=lookups))
    with pytest.warns(SelectionWarning, match="alone explains"):
        assert fit(cut(related, timeless=["tickets"])).beats_chance_


@pytest.mark.parametrize("as_numbers", [False, True])
def test_records_of_the_cut_off_s_day_count_only_on_the_user_s_word(as_numbers):
    main, orders = MAIN, with_future().assign(on=lambda table: table.on.dt.normalize())
    if as_numbers:
        main, orders = main.assign(at=0.4), orders.assign(on=(orders.on - CUT.normalize()).dt.days)
    assert_nothing_is_found(cut({"orders": orders}, main), f"does not show that {Y.sum()} records came before")
    assert_nothing_is_found(cut({"orders": orders}, main, same_day=False))
    kept, dropped = (counts(cut({"orders": orders}, main, same_day=word)) for word in (True, None))
    assert (kept - dropped).tolist() == Y.tolist()


def test_a_time_of_day_before_the_cut_off_counts_and_the_cut_off_s_own_moment_does_not():
    assert (counts(cut({"orders": with_future(-1)})) - counts(cut({"orders": with_future(0)}))).tolist() == Y.tolist()


@pytest.mark.parametrize(("period", "end"), [("W", "2024-06-10"), ("M", "2024-07-01"), ("Q", "2024-07-01")])
@pytest.mark.parametrize("form", ["period", "date", "zoned"])
def test_a_coarse_date_counts_from_the_end_of_its_period_and_no_later(period, end, form):
    periods = with_future().on.dt.to_period(period)
    zone = "Asia/Tokyo" if form == "zoned" else None
    orders = with_future().assign(on=periods if form == "period" else periods.dt.start_time.dt.tz_localize(zone))

    def n_counted(cutoff, **options):
        return counts(cut({"orders": orders}, MAIN.assign(at=cutoff.tz_localize(zone)), **options)).sum()

    n_earlier = (periods < CUT.to_period(period)).sum()
    last_second = pd.Timestamp(end) - pd.Timedelta(seconds=1)
    assert n_counted(CUT) == n_counted(last_second) == n_counted(last_second, same_day=True) == n_earlier
    assert n_counted(pd.Timestamp(end)) == len(orders)


def test_regular_times_can_be_declared_exact():
    orders = pd.DataFrame({"id": 0, "on": pd.date_range("2024-01-01", "2024-07-01", freq="MS")})
    assert [counts(cut({"orders": orders}, exact=exact))[0] for exact in ([], ["orders"])] == [5, 6]


@pytest.mark.parametrize("zone", [None, "America/Lima"])
def test_among_times_of_day_only_midnight_is_taken_for_a_whole_day(zone):
    times = pd.date_range("2024-05-20", "2024-06-04", freq="6h", tz=zone)
    X = cut({"orders": pd.DataFrame({"id": 0, "on": times})}, MAIN.assign(at=CUT.tz_localize(zone)))
    assert counts(X)[0] == (times < CUT.tz_localize(zone)).sum() - 1


def test_a_stray_date_does_not_make_quarters_exact():
    orders = with_future().assign(on=lambda table: table.on.dt.to_period("Q").dt.start_time)
    orders.loc[[0, 1], "on"] = pd.to_datetime(["2023-02-01", "2023-05-17"])
    assert counts(cut({"orders": orders})).sum() == (orders.on < "2024-04-01").sum()


@pytest.mark.parametrize("period", ["W", "Q"])
def test_a_table_with_a_single_date_has_the_period_of_the_others(period):
    orders = past().assign(on=lambda table: table.on.dt.to_period(period).dt.start_time)
    main = MAIN.assign(at=CUT + pd.Timedelta(days=2))
    calls = pd.DataFrame({"id": [0, 1], "on": CUT.to_period(period).start_time})
    main.loc[0, "at"] += pd.Timedelta(days=40)
    assert counts(cut({"orders": orders, "calls": calls}, main), "calls")[:2].tolist() == [1, 0]


def test_new_rows_are_cut_as_in_the_fit_however_few_they_are():
    quarters = with_future().assign(on=lambda table: table.on.dt.to_period("Q").dt.start_time)
    features = features_of(cut({"orders": quarters}), count=Query("orders", "count", None))
    new = cut({"orders": pd.DataFrame({"id": [0], "on": pd.Timestamp("2024-04-01")})}, MAIN[:1])
    assert counts(new) == 1
    assert features.values(new) == features.values(pickle.loads(pickle.dumps(new))) == 0


def test_a_zone_on_one_side_only_is_refused():
    local = with_future().assign(on=lambda table: table.on.dt.tz_localize("Asia/Tokyo"))
    with pytest.raises(ValueError, match="'on' of 'orders' and the cut-off 'at' do not both have a time zone"):
        fit(cut({"orders": local}))
    main = MAIN.assign(at=CUT.tz_localize("Asia/Tokyo"))
    assert_nothing_is_found(cut({"orders": local}, main))
    features = features_of(cut({"orders": local}, main), count=Query("orders", "count", None))
    with pytest.raises(ValueError, match="do not both have a time zone"):
        features.values(cut({"orders": local}))
    in_part = local.assign(on=local.on.astype(str).where(local.index < 900, local.on.astype(str).str[:19]))
    with pytest.raises(ValueError, match="in some cells only"):
        fit(cut({"orders": in_part}, main))


def plans():
    """The plans of one class will end, and have been given their reason."""
    table = past().assign(price=np.random.default_rng(2).lognormal(size=5 * ROWS))
    will_end = Y[table.id] == 1
    return table.assign(
        end=pd.Series(CUT + pd.Timedelta(days=9), table.index).where(will_end), why=np.where(will_end, "moved", None)
    )


@pytest.mark.parametrize("form", ["date", "text", "no end is 9999", "in the main table", "looked up"])
def test_what_was_filled_in_with_a_late_date_is_hidden_with_it(form):
    main, related, joins = MAIN, {"orders": plans()}, {}
    if form == "text":
        related["orders"]["end"] = plans().end.dt.strftime("%Y-%m-%d")
    if form == "no end is 9999":
        related["orders"]["end"] = plans().end.dt.as_unit("s").fillna(pd.Timestamp("9999-12-31"))
    if form == "in the main table":
        main, related = MAIN.join(plans().groupby("id")[["end", "why"]].first()), {"orders": past()}
    if form == "looked up":
        related["reasons"] = pd.DataFrame({"why": ["moved"], "weight": 2.5})
        joins = {"lookups": {"reasons": ("orders", "why")}, "timeless": ["reasons"]}
    assert_nothing_is_found(cut(related, main, **joins), "missing until they have passed: 'why'.")


def test_a_duration_that_every_record_has_is_hidden_with_its_end():
    orders = plans().drop(columns="why")
    orders["days"] = (orders.end.fillna(CUT + pd.Timedelta(days=60)) - orders.on).dt.days
    assert_nothing_is_found(cut({"orders": orders}), "missing until they have passed: 'days'.")


def test_a_column_that_was_there_before_the_end_is_not_hidden():
    orders = plans()
    with pytest.warns(SelectionWarning):
        constructor = fit(cut({"orders": orders}), np.bincount(orders.id, orders.price, ROWS))
    assert constructor.features_.feature[0] == "sum(price of orders)"


@pytest.mark.parametrize("declared", ["orders.end", "orders.why"])
def test_the_user_may_vouch_for_a_column(declared):
    with pytest.warns(SelectionWarning):
        assert fit(cut({"orders": plans()}, timeless=[declared])).beats_chance_


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("in_main", [False, True])
def test_a_date_filled_in_later_is_missing_unless_it_was_set_in_advance(as_text, in_main):
    ended = pd.Series(CUT + pd.Timedelta(days=9), range(ROWS)).where(Y == 1)
    ended = ended.dt.strftime("%Y-%m-%d") if as_text else ended
    main = MAIN.assign(ended=ended) if in_main else MAIN
    related = {"orders": past() if in_main else past().assign(ended=past().id.map(ended))}
    declared = "ended" if in_main else "orders.ended"
    assert_nothing_is_found(cut(related, main), f"--timeless {declared}")
    with pytest.warns(SelectionWarning, match="ended.* alone explains"):
        assert fit(cut(related, main, timeless=[declared])).beats_chance_


def test_a_date_that_every_record_has_hides_its_record_s_columns_or_is_refused():
    stays = past().assign(end=CUT + pd.Timedelta(days=9), bill=lambda table: Y[table.id] + table.index / 1e4)
    assert_nothing_is_found(cut({"orders": stays}), "missing until they have passed: 'bill'")
    with pytest.raises(ValueError, match="nothing shows what was written later"):
        fit(cut({"orders": past()}, MAIN.assign(end=CUT + pd.Timedelta(days=9), bill=Y)))
    with pytest.raises(ValueError, match=r"'last_login' of the main table .* overwritten"):
        fit(cut({"orders": past()}, MAIN.assign(last_login=CUT + pd.to_timedelta(20 * Y - 10, "D"))))


@pytest.mark.parametrize("name", ["due", "expiryDate"])
def test_a_due_date_hides_nothing_but_itself(name):
    orders = past().assign(
        price=np.random.default_rng(2).lognormal(size=5 * ROWS), **{name: CUT + pd.Timedelta(days=9)}
    )
    features = features_of(X := cut({"orders": orders}), price=Query("orders", "sum", "price"))
    np.testing.assert_allclose(features.values(X)[:, 0], np.bincount(orders.id, orders.price, ROWS))


@pytest.mark.parametrize("outcome", ["rare", "apart"])
def test_a_few_open_records_do_not_clear_a_column(outcome):
    stays = past().assign(end=CUT + pd.Timedelta(days=9))
    stays.loc[:19, "end"] = pd.NaT
    noise = np.random.default_rng(2).random(len(stays))
    stays["outcome"] = stays.end.notna() * (noise < 0.1) if outcome == "rare" else 2 * stays.end.notna() + noise
    assert features_of(cut({"orders": stays})).types["orders"]["outcome"].known_with == (("orders", "end"),)


@pytest.mark.parametrize("join", ["links", "lookups"])
def test_what_was_filled_in_below_a_late_date_is_hidden(join):
    orders = plans().rename_axis("plan").reset_index()
    lines = orders[["plan", "why"]] if join == "links" else orders[["plan", "why", "id"]]
    joins = {"links": {"lines": ("orders", "plan")}, "lookups": {"orders": ("lines", "plan")}}
    X = cut(
        {"orders": orders.drop(columns=["why", *["id"] * (join == "lookups")]), "lines": lines}, **{join: joins[join]}
    )
    assert_nothing_is_found(X, "as lines.why")


def test_an_early_date_for_no_end_and_a_late_entry_are_refused():
    with pytest.raises(ValueError, match="seems to have 1900-01-01 for no date"):
        fit(cut({"orders": plans().fillna({"end": pd.Timestamp("1900-01-01")})}))
    with pytest.raises(ValueError, match=r"when a record was entered.*--time orders\.created_at"):
        fit(cut({"orders": past().assign(created_at=plans().end.fillna(past().on))}))


@pytest.mark.parametrize("frequency", ["BMS", "SMS", "2W-MON", "4W-SUN"])
def test_a_record_of_any_regular_period_does_not_count_on_its_third_day(frequency):
    starts = pd.date_range("2023-01-01", "2024-06-20", freq=frequency)
    main = MAIN[: len(starts)].assign(at=starts + pd.Timedelta(days=3))
    main.loc[0, "at"] += pd.Timedelta(days=33)
    found = counts(cut({"orders": pd.DataFrame({"id": range(len(starts)), "on": starts})}, main))
    assert found.tolist() == [1] + [0] * (len(starts) - 1)


def test_what_came_with_a_late_date_in_another_table_is_refused():
    with pytest.raises(ValueError, match="'status' of the main table tells which rows have a 'end' of 'orders'"):
        fit(cut({"orders": plans()}, MAIN.assign(status=np.where(Y, "closed", "open"))))
    orders = plans().rename_axis("plan").reset_index()
    links = {"notes": ("orders", "plan")}
    with pytest.raises(ValueError, match="'notes' have no time, and may have come with 'end'"):
        fit(cut({"orders": orders, "notes": orders.loc[orders.end.notna(), ["plan"]]}, links=links))
    assert counts(cut({"orders": orders, "notes": orders[["plan"]]}, links=links), "notes").sum() == len(orders)


@pytest.mark.parametrize(
    ("name", "low", "high"), [("zip", 44000, 46000), ("salary", 44000, 46000), ("kcal", 2020, 2028)]
)
def test_numbers_that_only_have_the_size_of_dates_are_not_refused(name, low, high):
    main = MAIN.assign(**{name: np.random.default_rng(0).integers(low, high, ROWS)})
    assert counts(cut({"orders": past()}, main)).sum() == len(past())


def as_serial(dates):
    return (dates - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)


DISGUISES = {
    "serial": as_serial,
    "epoch": lambda dates: (dates - pd.Timestamp("1970-01-01")) / pd.Timedelta(milliseconds=1),
    "compact": lambda dates: dates.dt.strftime("%Y%m%d").astype(float),
    "year": lambda dates: dates.dt.year + 1,
    "text": lambda dates: dates.dt.strftime("%d/%m/%Y"),
    "with a word": lambda dates: dates.dt.strftime("%Y-%m-%d").fillna("open"),
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_a_late_date_in_disguise_is_refused_and_an_early_one_is_not(disguise):
    orders = plans().drop(columns="why")
    with pytest.raises(ValueError, match=r"'end' of 'orders' seems to hold times after.*--timeless orders.end"):
        fit(cut({"orders": orders.assign(end=disguise(orders.end))}))
    assert counts(cut({"orders": orders.assign(end=disguise(orders.on - pd.Timedelta(days=800)))})).sum() == len(orders)


@pytest.mark.parametrize("start", [0, 45000])
def test_beside_a_cut_off_that_is_a_number_so_is_a_late_end(start):
    orders = plans().drop(columns="why")
    days = {name: as_serial(orders[name]) - 44700 + start for name in ("on", "end")}
    main = MAIN.assign(at=as_serial(CUT) - 44700 + start)
    with pytest.raises(ValueError, match="'end' of 'orders' seems to hold times after the cut-off, as numbers"):
        fit(cut({"orders": orders.assign(**days)}, main))
    assert_nothing_is_found(cut({"orders": orders.assign(on=days["on"], end=300 * orders.price)}, main))


@pytest.mark.parametrize("form", ["%Y%m%d", "%y%m%d", "%Y%m"])
def test_times_that_spell_dates_are_refused(form):
    orders = past().assign(on=lambda table: table.on.dt.strftime(form).astype(int))
    with pytest.raises(ValueError, match=f"spell dates.*format='{form}'"):
        fit(cut({"orders": orders}, MAIN.assign(at=int(CUT.strftime(form)))))


@pytest.mark.parametrize("timeless", [[], ["lines"]])
def test_records_are_cut_by_the_time_of_their_look_up_table(timeless):
    orders = with_future().rename_axis("order").reset_index()
    related = {"lines": orders[["id", "order"]], "orders": orders[["order", "on"]]}
    X = cut(related, lookups={"orders": ("lines", "order")}, timeless=timeless)
    assert counts(X, "lines").tolist() == np.bincount(past().id, minlength=ROWS).tolist()
    assert_nothing_is_found(X)


def test_records_with_a_time_of_their_own_wait_for_their_look_up_unless_the_user_vouches_for_its_key():
    orders = past().rename_axis("invoice").reset_index()
    invoices = orders[["invoice"]].assign(on=orders.on + pd.Timedelta(days=31))
    related, lookups = {"orders": orders, "invoices": invoices}, {"invoices": ("orders", "invoice")}
    assert_nothing_is_found(X := cut(related, lookups=lookups), "--timeless orders.invoice")
    assert counts(X).sum() == (invoices.on < CUT).sum()
    assert counts(cut(related, lookups=lookups, timeless=["orders.invoice"])).sum() == len(orders)


def test_the_key_of_a_later_event_is_hidden_and_its_record_stays():
    orders = past().assign(refund=lambda table: pd.Series(table.index).where(Y[table.id] == 1))
    refunds = pd.DataFrame({"refund": orders.refund.dropna(), "on": CUT + pd.Timedelta(days=2)})
    X = cut({"orders": orders, "refunds": refunds}, lookups={"refunds": ("orders", "refund")})
    assert counts(X).sum() == len(orders)
    assert_nothing_is_found(X)


def write(folder, **tables):
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    related = [f"--related={folder / name}.csv" for name in tables if name != "main"]
    return ["construct", str(folder / "main.csv"), "--target", "y", "--key", "id", "--quiet", *related]


def test_the_command_gives_a_time_to_the_tables_that_have_it(tmp_path, capsys):
    orders = with_future().rename_axis("order").reset_index()
    command = write(tmp_path, main=MAIN.assign(y=Y), lines=orders[["id", "order"]], orders=orders[["order", "on"]])
    command += ["--lookup", "orders.order=lines.order", "--cutoff", "at"]
    assert thesis([*command, "--time", "on"]) == 0
    assert "may describe noise" in capsys.readouterr().out
    assert thesis([*command, "--time", "when"]) == 1


SORTED = np.arange(ROWS) >= ROWS // 2


def sorted_orders():
    random = np.random.default_rng(3)
    return pd.DataFrame({"id": np.sort(random.integers(0, ROWS, 3000)), "amount": random.random(3000).round(4)})


def assert_sorting_is_not_learned(X):
    with pytest.warns(ChanceWarning), pytest.warns(SelectionWarning, match="numbers its lines, and is set aside"):
        fit(X, SORTED)


@pytest.mark.parametrize("form", ["index", "shuffled", "filtered", "two files", "shared by lines", "in the main table"])
def test_a_counter_of_sorted_records_is_set_aside(form):
    main, orders = MAIN[["id"]], sorted_orders().assign(seq=lambda table: 5000 + table.index)
    if form == "shuffled":
        orders = orders.sample(frac=1, random_state=0)
    if form == "filtered":
        orders = orders[orders.amount < 0.3]
    if form == "two files":
        orders["seq"] = orders.index % 2000
    if form == "shared by lines":
        orders = orders.assign(invoice=orders.groupby(["id", orders.pop("seq") // 3]).ngroup())
    if form == "in the main table":
        main, orders = main.reset_index(), sorted_orders()
    assert_sorting_is_not_learned(RelatedTables(main, {"orders": orders}, "id"))


def test_a_counter_that_the_user_vouches_for_and_a_record_s_place_in_its_bag_are_kept():
    orders = sorted_orders().assign(seq=pd.array(range(3000), "Float64"))
    assert fit(RelatedTables(MAIN[["id"]], {"orders": orders}, "id"), SORTED).beats_chance_
    X = RelatedTables(MAIN[["id"]], {"orders": sorted_orders().assign(place=orders.groupby("id").cumcount())}, "id")
    assert features_of(X).types["orders"]["place"].kind == "number"


@pytest.mark.parametrize(
    "form", ["with an identifier", "without", "in a block", "numbered afresh", "one month", "in files"]
)
def test_records_that_were_loaded_twice_are_refused(form, tmp_path, capsys):
    orders = sorted_orders().assign(order_id=lambda table: 10**6 + table.index)
    again = orders[Y[orders.id] == 1]
    orders = pd.concat(
        [orders, again[::10] if form in ("one month", "in a block", "in files") else again], ignore_index=True
    )
    if form == "in files":
        assert thesis(write(tmp_path, main=MAIN[["id"]].assign(y=Y), orders=orders)) == 1
        assert "repeated, with the same 'order_id'" in capsys.readouterr().err
        return
    if form in ("without", "in a block", "numbered afresh"):
        orders = orders.drop(columns="order_id").reset_index(drop=form != "numbered afresh")
    if form == "without":
        orders = orders.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=r"records of 'orders' are repeated.*drop_duplicates"):
        fit(RelatedTables(MAIN[["id"]], {"orders": orders}, "id"))


def test_so_is_a_single_copy_with_its_identifier():
    orders = sorted_orders().assign(order_id=lambda table: 10**6 + table.index)
    with pytest.raises(ValueError, match=r"1 of .* are repeated, with the same 'order_id'"):
        fit(RelatedTables(MAIN[["id"]], {"orders": pd.concat([orders, orders[:1]])}, "id"))


@pytest.mark.parametrize("kinds", [2, 5, 500])
def test_records_that_repeat_in_the_ordinary_way_are_not(kinds):
    random = np.random.default_rng(kinds)
    orders = pd.DataFrame({"id": np.repeat(range(ROWS), 4), "kind": random.integers(kinds, size=4 * ROWS).astype(str)})
    for table in (orders, pd.concat([orders, orders.sample(frac=0.3, random_state=0)]).sort_index()):
        assert counts(RelatedTables(MAIN[["id"]], {"orders": table}, "id")).sum() == len(table)


def test_a_few_symmetric_rows_among_many_repeats_are_not():
    random = np.random.default_rng(0)
    atoms = pd.DataFrame({"id": np.repeat(range(ROWS), 10), "charge": random.normal(size=10 * ROWS)})
    times = np.where(atoms.id < 30, 2, random.integers(1, 4, len(atoms)))
    X = RelatedTables(MAIN[["id"]], {"atoms": atoms.loc[atoms.index.repeat(times)]}, "id")
    assert counts(X, "atoms").sum() == times.sum()


@pytest.mark.slow
def test_related_tables_get_no_prototype_unless_it_is_asked_for(tmp_path, capsys):
    random = np.random.default_rng(0)
    values = 50 + 10 * random.normal(size=(ROWS, 6, 8))
    values[Y == 1, 0] = 50 + 6 * random.choice([-1, 1], 8) + 3 * random.normal(size=(Y.sum(), 8))
    labs = pd.DataFrame(values.reshape(-1, 8).round(3)).add_prefix("lab").assign(id=np.repeat(range(ROWS), 6))
    X = RelatedTables(MAIN[["id"]], {"labs": labs}, "id")
    with warnings.catch_warnings(action="ignore", category=ChanceWarning):
        assert fit(X).prototypes_.empty
    assert not fit(X, prototypes=True).prototypes_.empty
    assert not fit(list(values)).prototypes_.empty
    command = write(tmp_path, main=MAIN[["id"]].assign(y=Y), labs=labs)
    for options in ([], ["--prototypes"]):
        assert thesis([*command, *options]) == 0
        assert ("distance(" in capsys.readouterr().out) == bool(options)


@pytest.mark.parametrize(
    ("table", "label", "shown"), [("status", "text", 'status.text = "a c"'), ("clients", "name", "")]
)
def test_a_look_up_table_s_label_stands_for_its_key_unless_it_names_a_person(tmp_path, capsys, table, label, shown):
    random = np.random.default_rng(0)
    labels = pd.DataFrame({"refId": range(40), label: [f"{a} {b}" for a in "abcdefgh" for b in "cdefg"]})
    events = pd.DataFrame({"id": random.integers(0, ROWS, 2000), "refId": random.integers(-3, 40, 2000).clip(0)})
    main = MAIN[["id"]].assign(y=MAIN.id.isin(events.id[events.refId == 0]))
    command = write(tmp_path, main=main, events=events, **{table: labels})
    assert thesis([*command, "--lookup", f"{table}.refId=events.refId"]) == 0
    assert f"""exists(events where {shown or 'refId = "0"'})""" in capsys.readouterr().out


@pytest.mark.parametrize("spell", ["{:03}".format, "{} ".format])
def test_keys_that_differ_only_in_how_they_are_written_are_refused(spell):
    orders = sorted_orders().assign(id=lambda table: table.id.map(spell).where(table.id < 99, table.id.astype(str)))
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="Write the keys alike"):
        fit(RelatedTables(MAIN[["id"]].astype(str), {"orders": orders}, "id"))
