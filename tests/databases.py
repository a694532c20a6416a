"""Real databases, each as a function that loads a frame and runs a query on it."""

import hashlib
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import MappingProxyType

import duckdb
import polars as pl
import psycopg
import pymysql
import pytest

#: No policy in the tests has this zone, and its clocks change on other days than theirs.
SESSION_ZONE = "America/Sao_Paulo"
#: Where scripts/install_programs.sh puts each server from conda-forge.
PROGRAMS = Path(os.environ.get("CUTLINE_PROGRAMS", Path.home() / ".cache/cutline"))
#: A database's own type for any column that Polars has no type for.
_NO_TYPES = MappingProxyType({})
_MYSQL_TYPES = {
    pl.Float64: "double",
    pl.Float32: "float",
    pl.Int64: "bigint",
    pl.Int32: "integer",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.String: "text",
    pl.Binary: "varbinary(99)",
    pl.Time: "time(6)",
}
_POSTGRES_TYPES = {
    pl.Float64: "double precision",
    pl.Float32: "real",
    pl.Int64: "bigint",
    pl.Int32: "integer",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Decimal: "numeric",
    pl.Binary: "bytea",
    pl.Time: "time",
    pl.String: 'text COLLATE "und-x-icu"',  # As in most databases, "a" comes before "B".
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def fetched(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()


def in_duckdb(query, frame, table="rows", zone=SESSION_ZONE, types=_NO_TYPES):
    with closing(duckdb.connect(config={"threads": 1})) as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        connection.register("given", frame.to_arrow())
        connection.execute(f"CREATE TABLE {quoted(table)} AS SELECT * FROM given")
        for name, kind in types.items():
            connection.execute(f"ALTER TABLE {quoted(table)} ALTER {quoted(name)} TYPE {kind}")
        result = pl.DataFrame(connection.sql(query))
        return result.columns, result.rows()


def in_sqlite(query, frame, table="rows", zone=None):
    """SQLite has no type for times, so they are ISO text, as its own functions take them."""
    frame = frame.with_columns(
        pl.selectors.temporal().dt.to_string(), pl.selectors.decimal().cast(pl.String)
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.create_function("md5", 1, lambda t: t and hashlib.md5(t.encode()).hexdigest())
        connection.execute(
            f"CREATE TABLE {quoted(table)} ({', '.join(map(quoted, frame.columns))})"
        )
        marks = ", ".join("?" * frame.width)
        connection.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", frame.rows())
        return fetched(connection.execute(query))


def in_postgres(folder, query, frame, table="rows", zone=SESSION_ZONE, types=_NO_TYPES):
    def kind(dtype):
        if dtype == pl.Datetime:
            return "timestamptz" if dtype.time_zone else "timestamp"
        return _POSTGRES_TYPES[dtype.base_type()]

    columns = ", ".join(
        f"{quoted(name)} {types.get(name) or kind(dtype)}" for name, dtype in frame.schema.items()
    )
    with closing(psycopg.connect(host=folder, user="postgres")) as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        connection.execute(f"CREATE TABLE {quoted(table)} ({columns})")
        with connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)
        return fetched(connection.execute(query))


@contextmanager
def postgres_server():
    """Start a throwaway server that listens only on a Unix socket, and give its folder."""
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if initdb is None:  # .ci/run has by then refused to go on.
        pytest.skip("PostgreSQL is not installed")
    programs = Path(initdb).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "--username=postgres",
            "--auth=trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        settings = f"-c listen_addresses='' -c fsync=off -k {folder}"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", settings)
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def _program(name):
    found = shutil.which(
        name, path=f"{PROGRAMS / name / 'bin'}{os.pathsep}{os.environ['PATH']}:/usr/sbin"
    )
    return Path(found or pytest.skip(f"{name} is not installed"))


@contextmanager
def _running(command, connect, **options):
    """Start a server, and wait until it answers."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as server:
        try:
            for _ in range(1200):
                assert server.poll() is None, f"{command[0]} stopped"
                with suppress(OSError, pymysql.OperationalError):
                    connect()
                    break
                time.sleep(0.25)
            yield
        finally:
            server.kill()


def in_mysql(path, query, frame, table="rows", zone="-03:00", charset="utf8mb4", types=_NO_TYPES):
    """MySQL has no NaN or infinity, and only a TIMESTAMP stands for an instant."""

    def kind(dtype):
        if dtype == pl.Datetime:
            return "timestamp(6) NULL" if dtype.time_zone else "datetime(6)"
        if dtype == pl.Decimal:
            return f"decimal({dtype.precision}, {dtype.scale})"
        return _MYSQL_TYPES[dtype.base_type()]

    def name(text):
        return "`" + text.replace("`", "``") + "`"

    columns = ", ".join(
        f"{name(each)} {types.get(each) or kind(dtype)}" for each, dtype in frame.schema.items()
    )
    rows = frame.with_columns(
        pl.when(pl.selectors.float().is_finite()).then(pl.selectors.float()).name.keep(),
        pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC"),
    ).rows()
    with pymysql.connect(unix_socket=path, user="root") as own, own.cursor() as cursor:
        for step in ("DROP DATABASE IF EXISTS d", "CREATE DATABASE d", "USE d"):
            cursor.execute(step)
        cursor.execute("SET time_zone = '+00:00'")
        cursor.execute(f"CREATE TABLE {name(table)} ({columns})")
        marks = ", ".join(["%s"] * frame.width)
        cursor.executemany(f"INSERT INTO {name(table).replace('%', '%%')} VALUES ({marks})", rows)
        own.set_character_set(charset)
        cursor.execute(f"SET time_zone = '{zone}'")
        cursor.execute(query)
        return fetched(cursor)


@contextmanager
def mysql_server():
    """Start a throwaway server that listens only on a Unix socket, and give that."""
    with tempfile.TemporaryDirectory() as folder:
        start = [_program("mysqld"), "--no-defaults", f"--datadir={folder}/data"]
        start += ["--user=root"] if os.geteuid() == 0 else []
        subprocess.run([*start, "--initialize-insecure"], check=True, capture_output=True)
        path = f"{folder}/socket"
        start += ["--skip-networking", "--mysqlx=OFF", "--skip-log-bin", f"--socket={path}"]

        def connect():
            Path(path).stat()  # PyMySQL leaves its socket open if the server has none yet.
            with pymysql.connect(unix_socket=path, user="root") as own, own.cursor() as cursor:
                if tuple(map(int, own.get_server_info().split(".")[:2])) >= (9, 6):
                    cursor.execute("INSTALL COMPONENT 'file://component_classic_hashing'")

        with _running(start, connect):
            yield path


@contextmanager
def mariadb_server():
    """Start a throwaway server that listens only on a Unix socket, and give that."""
    with tempfile.TemporaryDirectory() as folder:
        path, settings = f"{folder}/socket", ["--no-defaults", f"--datadir={folder}/data"]
        settings += ["--user=root"] if os.geteuid() == 0 else []
        install = [_program("mariadb-install-db"), *settings]
        install += ["--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, check=True, capture_output=True)
        start = [_program("mariadbd"), *settings, "--skip-networking", f"--socket={path}"]
        start.append("--character-set-server=utf8mb4")

        def connect():
            Path(path).stat()
            pymysql.connect(unix_socket=path, user="root").close()

        with _running(start, connect):
            yield path


def in_trino(port, query, frame, table="rows", zone=SESSION_ZONE, types=_NO_TYPES):
    """The rows go in as one JSON text, since Trino is slow to plan a long list of values."""
    import trino

    def kind(dtype):
        if dtype == pl.Datetime:
            return "timestamp(6)" + " with time zone" * bool(dtype.time_zone)
        if dtype == pl.Decimal:
            return f"decimal({dtype.precision}, {dtype.scale})"
        own = {pl.Float32: "real", pl.String: "varchar", pl.Binary: "varbinary"}
        return (_MYSQL_TYPES | own)[dtype.base_type()]

    texts = frame.with_columns(
        pl.selectors.float().cast(pl.String).replace({"inf": "Infinity", "-inf": "-Infinity"})
    )
    rows = json.dumps(texts.cast(pl.String).rows()).replace("'", "''")
    columns = ", ".join(
        f"CAST(r[{at}] AS {types.get(name) or kind(dtype)}) AS {quoted(name)}"
        for at, (name, dtype) in enumerate(frame.schema.items(), 1)
    )
    source = f"UNNEST(CAST(JSON_PARSE('{rows}') AS ARRAY(ARRAY(VARCHAR)))) AS given (r)"
    terms = {"user": "test", "catalog": "memory", "schema": "default", "timezone": zone}
    with trino.dbapi.connect("127.0.0.1", port, **terms) as connection:
        cursor = connection.cursor()
        cursor.execute(f"DROP TABLE IF EXISTS {quoted(table)}").fetchall()
        cursor.execute(f"CREATE TABLE {quoted(table)} AS SELECT {columns} FROM {source}").fetchall()
        rows = cursor.execute(query).fetchall()
        return [column[0] for column in cursor.description], rows


@contextmanager
def trino_server():
    """Start a throwaway server on a free port of this machine, and give that port."""
    home = _program("trino-server").parents[1]
    import trino

    with tempfile.TemporaryDirectory() as folder, closing(socket.socket()) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        for part in ("plugin", "etc/catalog"):
            Path(folder, part).mkdir(parents=True)
        Path(folder, "plugin/memory").symlink_to(home / "opt/trino-server/plugin/memory")
        Path(folder, "etc/catalog/memory.properties").write_text("connector.name=memory")
        settings = {
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{port}",
            "plugin.dir": f"{folder}/plugin",
            "query.max-length": 10**8,
        }
        Path(folder, "config").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        command = [home / "lib/jvm/bin/java", "-Xmx4G", "-XX:TieredStopAtLevel=1"]
        command += ["-Djdk.attach.allowAttachSelf=true", f"-Dconfig={folder}/config", "-cp"]
        command += [f"{home}/opt/trino-server/lib/*", "io.trino.server.TrinoServer"]

        def connect():
            try:
                in_trino(port, "SELECT 1", pl.DataFrame({"id": [1]}))
            except trino.exceptions.Error as error:
                raise OSError from error

        with _running(command, connect, cwd=folder):
            yield port
