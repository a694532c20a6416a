"""The exported query, run on real databases and held to `apply` row for row."""

import math
import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing
from dataclasses import replace

import databases
import numpy as np
import polars as pl
import pytest
import sqlglot
from exported import AWKWARD, POLICIES, ROWS, applied, changed, decisions, policy_of, spoilt, to_sql

import cutline
from cutline import Costs, InputError, Policy
from cutline.results.policy import record_of
from cutline.rules.sql.dialects import DIALECTS

#: SQLite 3.40 reads the shortest digits of each of these as the next float.
MISREAD = [0.695316336715951, 0.762820488140663, 0.659924297976134]
NAMES = ['점수 "x" */ --', "it's\\\n`%s` {a} ?", "cutline", "t"]


@pytest.mark.parametrize("name", POLICIES)
def test_the_query_gives_what_apply_gives_and_null_for_a_missing_value(name, dialect, run):
    policy = policy_of(name)
    frame, wanted = spoilt(policy)
    assert len(set(wanted)) > (1 if name == "nothing" else 2)
    zone = record_of(policy).rule.needs.timezone
    if zone not in (None, "UTC") and not DIALECTS[dialect].in_zone:
        with pytest.raises(
            InputError, match=r"cannot move times to a named zone(.|\n)*local_times"
        ):
            run(policy, frame)
    else:
        assert run(policy, frame) == wanted


@pytest.mark.parametrize(
    "name",
    [
        *("float32", "lower", "nothing", "calibrated loss", "lower loss", "segments", "weekdays"),
        *("lower weeks", "entities", "zoned hours", "limited bands", "lower bands", "equal costs"),
        *("limited least cost", "classes", "holdout", "audit by loss", "logged bands"),
        *("live prices", "calibrated segments", "bands by weekday"),
    ],
)
def test_the_query_gives_what_the_test_rows_want(name, run):
    policy = policy_of(name)
    rows = policy.test_rows()
    assert rows["wanted"].n_unique() > (1 if name == "nothing" else 2)
    for batch in rows.partition_by("batch") if "batch" in rows else [rows]:
        found, wanted = run(policy, batch, "row", local_times=True), batch.select("^wanted.*$")
        if record_of(policy).log:
            assert [row[:-1] if row else (None,) * 4 for row in found] == wanted.rows()
            assert set(rows["wanted_reason"]) & {"holdout", "audit"}
        else:
            assert found == wanted.to_series().to_list()


@pytest.mark.parametrize(("name", "form"), AWKWARD)
@pytest.mark.filterwarnings("ignore:The policy has not seen")
def test_awkward_columns_get_what_apply_gives(name, form, dialect, run):
    policy, frame = policy_of(name), ROWS.head(500).with_columns(AWKWARD[name, form])
    if record_of(policy).rule.needs.timezone and not DIALECTS[dialect].in_zone:
        with pytest.raises(InputError, match="cannot move times to a named zone"):
            run(policy, frame)
    else:
        assert run(policy, frame) == applied(policy, frame)


@pytest.mark.parametrize("name", ["segments", "weekdays", "entities", "hours", "live prices"])
def test_the_query_gives_what_the_test_rows_want_as_text(name, run):
    rows = policy_of(name).test_rows(as_text=True)
    assert "N/A" in rows[record_of(policy_of(name)).columns["score"]]
    assert run(policy_of(name), rows, "row") == rows["wanted"].to_list()


@pytest.mark.parametrize("charset", ["latin1", "utf8mb3"])
def test_mysql_matches_segments_on_any_connection(charset, mysql):
    policy = changed(policy_of("segments"), thresholds={"1": 0.05})
    frame = ROWS.head(60).select("id", "p", region=pl.col("id") % 2)
    found = decisions(mysql(to_sql(policy, "mysql"), frame, charset=charset), frame)
    with pytest.warns(match="has not seen"):
        assert found == applied(policy, frame)


def test_redshift_excludes_after_the_whole_list():
    query = " ".join(to_sql(policy_of("queue"), "redshift").split())
    assert " AS flagged EXCLUDE (cutline_" in query


@pytest.mark.parametrize("dtype", [pl.Float64, pl.String, pl.Decimal(14, 2), pl.Int32])
def test_a_key_gets_one_draw_however_it_is_stored(dtype, run):
    policy, frame = policy_of("holdout"), ROWS.head(400)
    stored = frame.cast({"payment": dtype})
    assert run(policy, stored) == applied(policy, stored) == applied(policy, frame)


def test_an_override_that_names_no_action_gets_null(run):
    frame = ROWS.head(3).with_columns(forced=pl.Series(["block", " flag ", None]))
    assert [row and row[1] for row in run(policy_of("forced segments"), frame)] == [
        *(None, "override", "rule")
    ]


def test_the_policies_have_what_their_names_say():
    assert record_of(policy_of("calibrated loss")).rule.ranking.calibration
    assert not record_of(policy_of("loss")).rule.ranking.calibration
    assert record_of(policy_of("least cost")).rule.calibration
    assert record_of(policy_of("classes")).rule.class_calibration
    for name in ("limited bands", "limited least cost", "queue", "zoned hours"):  # Ties matter.
        policy = policy_of(name)
        assert (policy.apply(data=ROWS) != policy.apply(data=ROWS.reverse())[::-1]).any()


@pytest.mark.parametrize("name", ["threshold", "lower", "calibrated loss", "bands", "least cost"])
def test_the_test_rows_lie_on_both_sides_of_each_boundary(name):
    policy = policy_of(name)
    score = record_of(policy).columns["score"]
    rows = policy.test_rows().drop_nulls()
    assert policy.apply(data=rows).tolist() == rows["wanted"].to_list()
    for part in rows.partition_by("amount") if "amount" in rows else [rows]:
        scores, wanted = part.sort(score)[score].to_numpy(), part.sort(score)["wanted"].to_numpy()
        changes = np.flatnonzero(wanted[1:] != wanted[:-1])
        assert np.array_equal(np.nextafter(scores[changes], np.inf), scores[changes + 1])


def test_every_digit_of_a_threshold_is_kept(run):
    rng = np.random.default_rng(0)
    values = [0.1 + 0.2, 5e-324, -1.7976931348623157e308, 2.0**53, -1e-7, *MISREAD]
    values += (rng.random(150) * 10.0 ** rng.integers(-9, 9, 150)).tolist()
    policy = changed(policy_of("segments"), thresholds={f"s{at}": v for at, v in enumerate(values)})
    near = [
        (f"s{at}", s)
        for at, v in enumerate(values)
        for s in (math.nextafter(v, -1e308 if v > -1e308 else v), v)
    ]
    frame = pl.DataFrame(near, ["region", "p"], orient="row").with_columns(
        id=pl.int_range(pl.len())
    )
    assert run(policy, frame) == policy.apply(data=frame).tolist()


@pytest.mark.parametrize("name", ["calibrated loss", "entities by loss", "segments"])
def test_names_stay_names(name, dialect, database):
    renamed = dict(zip(["raw", "amount", "card", "region"], NAMES, strict=True))
    frame, policy = ROWS.rename(renamed), policy_of(name)
    columns = {role: renamed.get(c, c) for role, c in record_of(policy).columns.items()}
    note = "*/ DROP TABLE rows; --\nSELECT 1;\r\u2028/* \\"
    policy, table = Policy(replace(record_of(policy), columns=columns, note=note)), '표 "a"; -- */'
    costs = Costs(f"{NAMES[1]}*0.8", 9) if record_of(policy).rule.needs.costs else None
    result = database(to_sql(policy, dialect, table, costs=costs), frame, table)
    assert decisions(result, frame) == policy.apply(data=frame, costs=costs).tolist()


@pytest.mark.parametrize(
    "segments",
    [
        [" 서울\t", unicodedata.normalize("NFD", "서울"), "", "7.0", "IT'S", "\u00a07"],
        ["*/  --", "*/\u00a0--", "*/ \t  --", "*/\u3000-- ", "*/--"],
        [7, 8, None],
        [7.0, 7.5, None],
        [True, False, None],
    ],
)
@pytest.mark.filterwarnings("ignore:The policy has not seen")
def test_segments_are_matched_as_apply_matches_them(segments, run):
    known = record_of(policy_of("segments")).rule.thresholds
    policy = changed(policy_of("segments"), thresholds={**known, "true": 0.02})
    frame = ROWS.head(300).with_columns(region=pl.Series(segments * 100).head(300))
    assert run(policy, frame) == policy.apply(data=frame).tolist()


@pytest.mark.parametrize("name", ["threshold", "calibrated loss", "least cost"])
@pytest.mark.parametrize("dtype", [pl.Decimal(12, 6), pl.String, pl.Float32, pl.Int32])
def test_numbers_of_any_type_are_read_as_doubles(name, dtype, run):
    frame = ROWS.head(300).cast(dict.fromkeys(["p", "raw", "amount"], dtype))
    assert run(policy_of(name), frame) == policy_of(name).apply(data=frame).tolist()


def test_a_score_that_apply_refuses_gets_null(run):
    frame = ROWS.head(3).with_columns(p=pl.Series([-0.1, 1.0, 1.5]), low=pl.Series([9, -1, None]))
    assert run(policy_of("loss"), frame) == [None, True, None]
    assert run(policy_of("classes"), frame) == [None] * 3


def test_a_tie_with_no_column_to_break_it_never_passes_the_capacity(dialect, database):
    frame = ROWS.with_columns(p=0.5)
    query = policy_of("queue").to_sql(dialect, "rows")
    flagged = frame.filter(pl.Series(decisions(database(query, frame), frame)).cast(pl.Boolean))
    assert "tie_break" in query
    assert flagged.group_by("day").len()["len"].to_list() == [9] * ROWS["day"].n_unique()


def test_a_column_that_the_table_lacks_is_an_error(dialect, database):
    with pytest.raises(Exception, match="lost"):
        database(policy_of("threshold").to_sql(dialect, "rows", score="lost"), ROWS)


def test_text_that_is_no_number_is_not_zero(run):
    frame = pl.DataFrame({"id": range(5), "p": ["", "NaN", "N/A", "0.9x", "0.9"]})
    assert run(policy_of("threshold"), frame) == [None, None, None, None, 1]


def test_sqlite_looks_each_row_up_instead_of_scanning_for_it():
    query = f"EXPLAIN QUERY PLAN {policy_of('entities').to_sql('sqlite', 'rows')}"
    assert any("SEARCH t USING INTEGER" in step[-1] for step in databases.in_sqlite(query, ROWS)[1])


def test_in_sqlite_a_view_serves_one_step_and_is_an_error_for_more():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE VIEW v AS SELECT 0.9 AS p, 0.9 AS raw, 50 AS amount")
        query = policy_of("threshold").to_sql("sqlite", "main.v")
        assert connection.execute(query).fetchall() == [(0.9, 0.9, 50, 1)]
        with pytest.raises(sqlite3.OperationalError, match=r"not a view|_rowid_"):
            connection.execute(policy_of("calibrated loss").to_sql("sqlite", "v")).fetchall()


@pytest.mark.parametrize("other", [name for name, each in DIALECTS.items() if not each.is_run])
def test_other_dialects_are_written_and_parse(other):
    for name in (
        "segments",
        "weekdays",
        "entities by loss",
        "zoned hours",
        "limited classes",
        "logged bands",
    ):
        query = to_sql(policy_of(name), other, local_times=DIALECTS[other].in_zone is None)
        assert "tests do not run on" in query
        names = sqlglot.parse_one(query, dialect=other).named_selects
        assert record_of(policy_of(name)).rule.decision in names


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("threshold", {"dialect": "excel"}, '"duckdb", "postgres"'),
        ("threshold", {"table": "a..b"}, "not the name of a table"),
        ("threshold", {"table": "a\0"}, "NUL"),
        ("threshold", {"dialect": "spark", "score": "${x}"}, "for a variable"),
        ("threshold", {"score": [0.5]}, "name of a column"),
        ("threshold", {"time": "at"}, "does not use time"),
        ("threshold", {"tie_break": "id"}, "has none"),
        ("threshold", {"costs": Costs(1, 2)}, "does not rank by costs"),
        ("entities", {"tie_break": "id"}, 'goes to the lower "card"'),
        ("loss", {"costs": Costs([1, 2], 2)}, "no column is named"),
    ],
)
def test_what_cannot_be_written_is_refused_by_name(name, arguments, message):
    with pytest.raises(InputError, match=message):
        policy_of(name).to_sql(**{"dialect": "duckdb", "table": "rows", **arguments})


def test_actions_that_compete_for_rows_are_refused():
    policy = policy_of("limited least cost")
    policy = changed(
        policy, capacity=record_of(policy).rule.capacity.with_places({"decline": (5,) * 7})
    )
    with pytest.raises(InputError, match="takes a solver"):
        policy.to_sql("duckdb", "rows")


def test_a_policy_made_from_arrays_reads_a_column_named_score():
    policy = cutline.decide(ROWS["y"], ROWS["p"], costs=Costs(30, 9)).policy
    frame = ROWS.rename({"p": "score"})
    result = databases.in_duckdb(policy.to_sql("duckdb", "main.rows"), frame)
    assert decisions(result, frame) == policy.apply(ROWS["p"]).tolist()


def test_sqlglot_is_imported_on_first_use():
    code = "import sys, cutline.cli; assert 'sqlglot' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
