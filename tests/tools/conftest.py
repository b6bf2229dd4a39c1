"""The three engines, for the tests of the SQL."""

from functools import partial

import pytest
from engines import postgresql_program, postgresql_server, run_sql


@pytest.fixture(scope="session")
def socket():
    if not postgresql_program("initdb"):
        pytest.skip("PostgreSQL is not installed, so its dialect is not tested. `apt-get install postgresql` adds it.")
    with postgresql_server() as folder:
        yield folder


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def engine(request):
    """A dialect, and the function that runs a statement in it."""
    socket = request.getfixturevalue("socket") if request.param == "postgresql" else None
    return request.param, partial(run_sql, dialect=request.param, socket=socket)
