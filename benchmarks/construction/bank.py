"""Which loans of a Czech bank will not be repaid (Berka 1999)? The constructor against features made by hand."""

import io
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

from thesis.construction import FuseConstructor, RelatedTables, UnmatchedKeysWarning
from thesis.data import public
from thesis.evaluation.statistics import p_value
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.construction import VERSION, evidence

from . import problems
from .comparison import OURS, PLAIN

REPEATS = Knob("bank_repeats", 10, 1)  # of the cross-validation: there are only 30 defaults
FILE = "berka/trans_test.csv"
FOLDS, MOST_FEATURES = 5, 12
BY_HAND = "made by hand"


def _read(file: str) -> pd.DataFrame:
    table = pd.read_csv(io.BytesIO(public.read(file)), sep=";", na_values=["?", " "])
    for name in {"date", "issued"}.intersection(table):
        table[name] = pd.to_datetime(table[name].astype(str).str[:6], format="%y%m%d")
    return table


@cache
def load() -> tuple[RelatedTables, np.ndarray]:
    """The loans whose accounts' transactions are known, and whether each went into default."""
    related = {"trans": _read(FILE)}
    related |= {name: _read(f"berka/{name}.asc") for name in ("order", "disp", "card", "client", "account", "district")}
    related = {
        name: table.drop(columns=["trans_id", "order_id", "card_id"], errors="ignore")
        for name, table in related.items()
    }
    loans = _read("berka/loan.asc").drop(columns="loan_id")
    loans = loans[loans.account_id.isin(related["trans"].account_id)].reset_index(drop=True)
    y = loans.pop("status").isin(["B", "D"]).to_numpy()
    lookups = {"client": ("disp", "client_id"), "account": (None, "account_id"), "district": ("account", "district_id")}
    with warnings.catch_warnings(action="ignore", category=UnmatchedKeysWarning):  # most accounts have no such loan
        tables = RelatedTables(
            loans,
            related,
            "account_id",
            foreign_key={"district": "A1"},
            links={"card": ("disp", "disp_id")},
            lookups=lookups,
            time={"trans": "date", "card": "issued", "account": "date"},
            cutoff="date",
            timeless=["order", "disp", "client", "district"],
            same_day=False,
        )
    return tables, y


def by_hand(tables: RelatedTables) -> np.ndarray:
    """What an analyst writes in ten minutes, beside the loan's own three numbers."""
    loans, related = tables.main.set_index("account_id"), tables.related
    trans = related["trans"].sort_values("date", kind="stable")
    age = (trans.account_id.map(loans.date) - trans.date).dt.days
    parts = [loans[["amount", "duration", "payments"]]]
    for days in (30, 90, np.inf):
        account = trans[age.between(1, days)].groupby("account_id")
        parts += [account.balance.agg(["min", "mean", "max", "std"]), account.amount.agg(["count", "mean"])]
    parts += [account.balance.last(), loans.payments / account.balance.mean()]
    parts += [related[name].groupby("account_id").size() for name in ("disp", "order")]
    return pd.concat(parts, axis=1).reindex(loans.index).to_numpy(float)


def _plan(scale: Scale) -> list[Row]:
    return [{"repeats": REPEATS(scale), "fold": fold} for fold in range(FOLDS * REPEATS(scale))]


def _fold(unit: Row, seed: int) -> list[Row]:
    X, y = load()
    splitter = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=unit["repeats"], random_state=unit["seed"])
    train, test = list(splitter.split(y, y))[unit["fold"]]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        constructor = FuseConstructor(max_features=MOST_FEATURES, random_state=0).fit(X[train], y[train])
    tables = {
        OURS: constructor.transform(X),
        BY_HAND: by_hand(X),
        PLAIN: evidence.plain_aggregates(X[train], X),
        "main table alone": evidence.main_columns(X),
    }
    rows = []
    for method, Z in tables.items():
        chances = problems.forest().fit(Z[train], y[train]).predict_proba(Z[test])[:, 1]
        rows.append({"method": method, "auc": round(roc_auc_score(y[test], chances), 4), "features": Z.shape[1]})
    return rows


def table(rows: pd.DataFrame) -> pd.DataFrame:
    """The p-value is that of the paired t-test, corrected for folds that share rows."""
    scores = rows.pivot_table("auc", "fold", "method", sort=False)
    p = {method: p_value(scores[OURS] - scores[method], 1 / (FOLDS - 1)) for method in scores.columns.drop(OURS)}
    return pd.DataFrame({
        "AUC": scores.mean().map("{:.3f}".format),
        "number": rows.groupby("method").features.mean().map("{:.0f}".format),
        "p, against ours": pd.Series(p).map(lambda p: "< 0.01" if p < 0.01 else f"{p:.2f}"),
    }).loc[scores.columns].fillna("").rename_axis("features").reset_index()  # fmt: skip


BANK = Study("construction-bank", VERSION, _plan, _fold, checks=1, tolerance=problems.TOLERANCE)
