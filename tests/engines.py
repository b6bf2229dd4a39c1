"""Run a statement on some tables in SQLite, DuckDB, or a throw-away PostgreSQL that listens on a local socket only."""

import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager

import duckdb
import numpy as np
import pandas as pd
import psycopg

from thesis.tools.construction.dialects import identifier

_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP", "O": "TEXT"}


def postgresql_program(name):
    """Debian keeps the server's programs off the path."""
    return shutil.which(name) or max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None)


@contextmanager
def postgresql_server():
    """Yields the folder of its socket. The server refuses to run as root."""
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        if user:
            shutil.chown(folder, "nobody")

        def run(name, *options):
            command = [postgresql_program(name), "-D", f"{folder}/data", *options]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL, **user)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        settings = f"-k {folder} -c listen_addresses= -c fsync=off -c jit=off -c timezone=Asia/Tokyo"
        run("pg_ctl", "-o", settings, "-l", f"{folder}/log", "-w", "start")
        try:
            yield folder
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def _type(column):
    if column.dtype == np.float32:
        return "REAL"
    return "TIMESTAMPTZ" if getattr(column.dtype, "tz", None) else _TYPES[column.dtype.kind]


def _cell(value, dialect):
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat(" ") if dialect == "sqlite" else value.to_pydatetime()
    return value.item() if isinstance(value, np.generic) else value


def run_sql(statement, tables, dialect="sqlite", socket=None):
    """The result as a DataFrame of objects. Each column is stored with the engine's type for its dtype."""
    if dialect == "postgresql":
        database = psycopg.connect(host=socket, user="tester", dbname="postgres")
    else:
        database = (sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")
    with closing(database):
        for name, table in tables.items():
            types = [
                _type(column).replace("TIMESTAMP", "TEXT") if dialect == "sqlite" else _type(column)
                for _, column in table.items()
            ]
            columns = ", ".join(
                f"{identifier(column)} {sql_type}" for column, sql_type in zip(table, types, strict=True)
            )
            database.execute(f"CREATE TEMPORARY TABLE {identifier(name)} ({columns})")
            cells = [_cell(value, dialect) for value in table.astype(object).to_numpy().ravel()]
            mark, target = "?", identifier(name)
            if dialect == "postgresql":
                mark, target = "%s", target.replace("%", "%%")
            row = f"({', '.join([mark] * table.shape[1])})"
            database.execute(f"INSERT INTO {target} VALUES {', '.join([row] * len(table))}", cells)
        cursor = database.execute(statement)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)
