"""The databases that a query is run on. MariaDB and Trino each have a make target of their own."""

import os
from functools import partial

import databases
import pytest
from exported import decisions, to_sql

ENGINES = ["duckdb", "sqlite", "postgres", "mysql"]
ENGINES += [name for name in ("mariadb", "trino") if f"CUTLINE_{name.upper()}" in os.environ]


@pytest.fixture(scope="module")
def postgres():
    with databases.postgres_server() as folder:
        yield partial(databases.in_postgres, folder)


@pytest.fixture(scope="module")
def mysql():
    with databases.mysql_server() as path:
        yield partial(databases.in_mysql, path)


@pytest.fixture(scope="module")
def mariadb():
    with databases.mariadb_server() as path:
        yield partial(databases.in_mysql, path)


@pytest.fixture(scope="module")
def trino():
    with databases.trino_server() as port:
        yield partial(databases.in_trino, port)


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def dialect(engine):
    return "mysql" if engine == "mariadb" else engine


@pytest.fixture
def database(engine, request):
    if engine in ("duckdb", "sqlite"):
        return getattr(databases, f"in_{engine}")
    return request.getfixturevalue(engine)


@pytest.fixture
def run(dialect, database):
    def run(policy, frame, order="id", **more):
        query = to_sql(policy, dialect, order=order, **more)
        return decisions(database(query, frame), frame, order)

    return run
