"""Keys and times as other systems hold them: the query and Python agree, or neither decides."""

import datetime
import os
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sqlglot
from exported import (
    NO_KEYS,
    NO_TIMES,
    ROWS,
    applied,
    changed,
    decisions,
    policy_of,
    to_sql,
    with_no_times,
)
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

import cutline
from cutline import InputError
from cutline.rules.logged import draw
from cutline.rules.sql.dialects import DIALECTS
from cutline.sources.keys import spelling, spellings

SOME = ROWS.head(200)
UUIDS = [
    uuid.UUID(int=n * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128, version=4) for n in range(200)
]


@pytest.mark.parametrize("form", NO_KEYS)
def test_a_key_with_no_spelling_is_refused_in_python_and_gets_no_draw(form, dialect, run):
    policy, frame = policy_of("holdout"), SOME.with_columns(payment=NO_KEYS[form])
    with pytest.raises(InputError, match=r'"payment" holds (values of type|ids that may have)'):
        policy.log(data=frame)
    key = frame["payment"].to_numpy()[-1] if "float32" in form else frame["payment"][-1]
    with pytest.raises(InputError, match=r"holds (values of type|ids that may have)"):
        policy.log_one({**frame.row(-1, named=True), "payment": key})
    # SQLite holds a time as text and has no float32. It and MySQL hold a boolean as a number.
    has_no_such_type = {
        "sqlite": ("timestamps", "times of day", "booleans", "float32s too large"),
        "mysql": ("booleans",),
    }
    if (dialect, form) == ("trino", "bytes"):  # No one expression takes both bytes and text there.
        with pytest.raises(Exception, match="Type not supported for formatting: varbinary"):
            run(policy, frame)
    elif form not in has_no_such_type.get(dialect, ()):
        assert run(policy, frame) == [None] * len(frame)


def test_a_uuid_is_drawn_by_its_lower_case_text(engine, dialect, database):
    policy, frame = policy_of("holdout"), SOME.with_columns(payment=pl.Series(map(str, UUIDS)))
    wanted = applied(policy, frame)
    objects = {"p": SOME["p"], "payment": UUIDS}
    assert policy.log(data=objects).rows() == wanted
    if engine not in ("sqlite", "mysql"):  # These have no such type.
        result = database(to_sql(policy, dialect), frame, types={"payment": "uuid"})
        assert decisions(result, frame) == wanted


@pytest.mark.parametrize(
    ("key", "text"),
    [
        (Decimal("12345678901234567891"), "12345678901234567891"),
        (Decimal("12345678901234567891.00"), "12345678901234567891"),
        (Decimal("1.2E+19"), "12000000000000000000"),
        (Decimal("7.50"), "7.50"),
        (2**70 + 1, "1180591620717411303425"),
        (1e15, "1000000000000000"),
        (UUIDS[1], str(UUIDS[1])),
        (datetime.date(2026, 3, 1), "2026-03-01"),
        ("cafe\u0301", "cafe\u0301"),
        (" a\u00a0 b\u200b ", "a b\u200b"),
        ("007.0", "7"),
    ],
)
def test_one_row_a_table_and_a_join_spell_a_key_alike(key, text, monkeypatch):
    drawn, policy = [], policy_of("holdout")
    monkeypatch.setattr("cutline.rules.logged.draw", lambda salt, own: drawn.append(own) or 0)
    policy.log(data={"p": [0.99], "payment": [key]})
    monkeypatch.setattr("cutline.sources.frames.to_column", None)  # One row makes no table.
    policy.log_one({"p": 0.99, "payment": key})
    assert drawn == [text, text]
    monkeypatch.undo()
    rows = {"s": [0.9, 0.1, 0.2], "id": [key, "other", "third"]}
    joined = cutline.evaluate("y", "s", data=rows, outcomes={"id": [text]}, key="id")
    assert joined.at(0.5).tp == 1


@pytest.mark.parametrize("key", [[1], np.timedelta64(1, "D"), bytearray(b"a"), {}, Decimal("NaN")])
def test_one_row_and_pandas_refuse_any_other_key(key):
    with pytest.raises(InputError, match="payment"):
        policy_of("holdout").log_one({"p": 0.99, "payment": key})
    with pytest.raises(InputError, match="payment"):
        policy_of("holdout").log(data=pd.DataFrame({"p": [0.9, 0.8], "payment": ["a", key]}))


@pytest.mark.parametrize(
    "keys",
    [
        pd.Series([Decimal(10**16 + n) for n in range(3)]),
        pd.Series([Decimal(n) + Decimal("0.50") for n in range(3)]),
        pd.Series([Decimal(n) / 4 for n in range(2, 5)], dtype=pd.ArrowDtype(pa.decimal128(9, 2))),
        pa.array([u.bytes for u in UUIDS[:3]], pa.uuid()).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_a_pandas_table_of_outcomes_keeps_its_keys(keys):
    rows = pd.DataFrame({"s": [0.9, 0.1, 0.2], "id": keys})
    joined = cutline.evaluate("y", "s", data=rows, outcomes=rows[:1][["id"]], key="id")
    assert joined.at(0.5).tp == 1


@pytest.mark.parametrize(
    ("own", "given"), [("\xe97", "e\u03017"), ("a", "\ufeffa"), ("7.50", "7.5")]
)
def test_an_outcome_whose_id_is_written_another_way_is_never_dropped(own, given):
    rows, outcomes = {"s": [0.9, 0.1, 0.2], "id": [own, "b", "c"]}, {"id": [given, "c"]}
    with pytest.raises(InputError, match="only in their zeros, Unicode form or hidden marks"):
        cutline.evaluate("y", "s", data=rows, outcomes=outcomes, key="id", drop_unmatched=True)


def test_a_key_in_parquet_keeps_its_apostrophe(tmp_path):
    rows = SOME.with_columns(payment=pl.format("'={}", "id"))
    rows.write_parquet(path := tmp_path / "rows.parquet")
    assert policy_of("holdout").log(data=path).equals(policy_of("holdout").log(data=rows))


def test_the_draw_of_a_plain_key_is_as_it_was_released():
    assert [draw("salt", spelling(key)) for key in (7, " 7.0 ")] == [0xEC2A2189] * 2


@given(st.lists(st.text("0179.eE+- \t\xa0a", max_size=24), min_size=1, max_size=9))
def test_a_column_of_texts_is_spelled_as_each_of_them_is(keys):
    assert spellings(pl.Series(keys)).to_list() == list(map(spelling, keys))


@given(st.lists(st.floats(allow_nan=False) | st.integers(-(2**54), 2**54).map(float), min_size=1))
def test_a_column_of_floats_is_spelled_as_each_of_them_is(keys):
    assert spellings(pl.Series(keys)).to_list() == list(map(spelling, keys))


@pytest.mark.parametrize("name", ["queue", "hours", "UTC days", "Berlin days", "weekdays"])
def test_a_value_that_is_no_time_gets_null_and_takes_no_place(name, dialect, run):
    if name == "Berlin days" and not DIALECTS[dialect].in_zone:
        name = "months by loss"
    frame, wanted = with_no_times(policy_of(name))
    assert run(policy_of(name), frame) == wanted


def test_a_column_of_numbers_is_no_time(run):
    frame = SOME.with_columns(at=pl.col("id") + 20_240_101)
    assert run(policy_of("queue"), frame) == [None] * len(frame)


@pytest.mark.parametrize("other", [name for name, each in DIALECTS.items() if not each.is_run])
def test_a_dialect_that_is_not_run_casts_only_a_time_that_it_has_checked(other):
    tree = sqlglot.parse_one(to_sql(policy_of("hours"), other), dialect=other)
    values = {each.alias: each.this for each in tree.find_all(exp.Alias)}
    assert isinstance(values["cutline_iso"], exp.Case)
    assert {column.name for column in values["cutline_written"].find_all(exp.Column)} == {
        "cutline_iso"
    }
    assert [name for name, value in values.items() if '"at"' in value.sql()] == [
        "cutline_time_given" if DIALECTS[other].time_text else "cutline_time_text"
    ]


def test_the_test_rows_hold_values_that_are_no_time_and_no_key():
    rows = policy_of("logged queue").test_rows(as_text=True).filter(pl.col("wanted").is_null())
    assert (
        {None, "", "05/03/24", "2023-02-29"} <= set(rows["at"]) <= {*NO_TIMES, None, rows["at"][0]}
    )
    assert {None, "", "1.23457E+18"} <= set(rows["payment"])


def test_snowflake_gets_doubles_and_its_capitals_are_found_in_a_frame():
    policy = policy_of("holdout")
    tree = sqlglot.parse_one(to_sql(policy, "snowflake"), dialect="snowflake")
    numbers = [each.this for each in tree.find_all(exp.Literal) if not each.is_string]
    assert all(number.isdigit() for number in numbers)
    log = ROWS.hstack(policy.log(data=ROWS)).with_columns(y=pl.when("observed").then("y"))
    shouted = log.rename({name: name.upper() for name in policy.log(data=SOME).columns})
    own, other = (cutline.review(policy, data=each).to_dict() for each in (log, shouted))
    assert own == other
    assert own["holdout_cost"]


def test_bigquery_holds_38_digits_of_an_id_and_sql_server_lowers_a_uuid():
    assert "AS BIGNUMERIC)" in to_sql(policy_of("entities"), "bigquery")
    assert "DATALENGTH(t.[payment]) = 16" in to_sql(policy_of("holdout"), "tsql")


REFERENCES = [
    "{{ ref('payments') }}",
    '{{ref("shop", "payments", v=2)}}',
    " {{ source('shop', 'payments') }} ",
]
TEMPLATES = ["{{ x }}", "{% endraw %}", "{#", "{{{"]


def full_of_templates():
    policy = changed(policy_of("segments"), thresholds=dict.fromkeys(TEMPLATES, 0.05))
    return policy, SOME.with_columns(region=pl.Series(TEMPLATES * 50))


@pytest.mark.parametrize("reference", REFERENCES)
@pytest.mark.parametrize("other", DIALECTS)
def test_a_dbt_reference_is_all_that_jinja_finds_in_a_model(reference, other):
    for policy in (full_of_templates()[0], policy_of("logged queue")):
        table = exp.to_identifier("rows", quoted=True).sql(other)
        calls = dict.fromkeys(("ref", "source"), lambda *names, table=table, **more: table)
        model = jinja2.Template(to_sql(policy, other, reference), undefined=jinja2.StrictUndefined)
        assert model.render(calls) == to_sql(policy, other)


@pytest.mark.parametrize(
    "table", ["{{ this }}", "{ ref('a') }", "ref('payments')", "{{ ref('a') }}; DROP TABLE a"]
)
def test_any_other_template_is_refused(table):
    with pytest.raises(InputError, match=r"ref\('payments'\)"):
        policy_of("threshold").to_sql("duckdb", table)


@pytest.mark.skipif("CUTLINE_DBT" not in os.environ, reason="`make dbt` runs this")
def test_dbt_builds_the_models(tmp_path):
    (segments, named), queue = full_of_templates(), policy_of("logged queue")
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}",
        "profiles.yml": "shop: {target: own, outputs: {own: {type: duckdb, path: shop.duckdb}}}",
        "models/sources.yml": "sources: [{name: raw, schema: main, tables: [{name: given}]}]",
        "models/payments.sql": "SELECT * FROM {{ source('raw', 'given') }}",
        "models/queued.sql": to_sql(queue, "duckdb", "{{ ref('payments') }}"),
        "models/flagged.sql": "{{ config(materialized='table') }}\n"
        + to_sql(segments, "duckdb", "{{ source('raw', 'given') }}"),
    }
    (tmp_path / "models").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    named.write_parquet(tmp_path / "given.parquet")
    # dbt has a DuckDB of its own, whose files may differ from this one's.
    python = Path(os.environ["CUTLINE_DBT"]).with_name("python")

    def execute(statement):
        code = f"import duckdb; duckdb.connect('shop.duckdb').execute({statement!r})"
        subprocess.run([python, "-c", code], cwd=tmp_path, check=True)

    execute("CREATE TABLE given AS FROM 'given.parquet'")
    subprocess.run([os.environ["CUTLINE_DBT"], "run"], cwd=tmp_path, check=True)
    for model, policy in (("queued", queue), ("flagged", segments)):
        execute(f"COPY {model} TO '{model}.parquet'")
        built = pl.read_parquet(tmp_path / f"{model}.parquet")
        assert decisions((built.columns, built.rows()), named) == applied(policy, named)
