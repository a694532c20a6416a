"""Outcomes in tables of their own, against a join that is done by hand."""

import json
import re
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from oracles import ENGINES, assert_alike, engine
from simulated import COSTS, LATE, export, month_end, payments

import cutline
from cutline import CutlineWarning, InputError
from cutline.present.controls.command import command
from cutline.results.answer import context_of
from cutline.sources import batched, inputs
from cutline.sources.inputs import load
from cutline.sources.keys import spelling, spellings

START = datetime(2026, 1, 1)
ROWS = pl.DataFrame(
    {
        "id": range(1, 9),
        "score": [0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1],
        "at": [START + timedelta(day) for day in range(8)],
    }
)
DATED = {"time": "at", "label_time": "reported"}


def day(number):
    return None if number is None else START + timedelta(number)


@pytest.fixture(params=["numpy", "stream"])
def way(request):
    with engine(request.param):
        yield request.param


def loaded(outcomes, rows=ROWS, roles=(), **options):
    roles = {"label": "fraud", "score": "score", "key": "id", **dict(roles)}
    data = rows.lazy() if isinstance(rows, pl.DataFrame) else rows
    return load(roles, None, {"data": data, "outcomes": outcomes, **options})


def read(*arguments, **options):
    """Return the ids of the positives, each with its delay in days if it has one, and the notes."""
    rows = loaded(*arguments, **options)
    rows.source.total(len)
    found = rows.source.collect("a test").positives
    delays = [None] * len(found) if found.label_delays is None else found.label_delays.tolist()
    days = [None if delay is None else delay / timedelta(1) for delay in delays]
    return dict(zip(found.keys.cast(str), days, strict=True)), rows.notes


def refusal(*arguments, **options):
    with pytest.raises(InputError) as error:
        read(*arguments, **options)
    return str(error.value)


def joined_by_hand(size, tables):
    """Return each row's label, or None, and the day on which a positive was first reported."""
    lists_positives = any(
        not has_labels or (records and all(label for _, label, _ in records))
        for has_labels, records in tables
    )
    found = []
    for row in range(size):
        said = [
            (label if has_labels else True, when)
            for has_labels, records in tables
            for key, label, when in records
            if key == row
        ]
        if any(label for label, _ in said):
            found.append((True, min((w for label, w in said if label and w), default=None)))
        else:
            found.append((False if said or lists_positives else None, None))
    return found


KEY_TYPES = [
    lambda keys: pl.Series(keys, dtype=pl.Int64),
    lambda keys: pl.Series(keys, dtype=pl.UInt8),
    lambda keys: pl.Series(keys, dtype=pl.Float64),
    lambda keys: pl.Series(map(Decimal, keys), dtype=pl.Decimal(10, 2)),
    lambda keys: pl.Series(map(str, keys), dtype=pl.String),
    lambda keys: pl.Series([f" {key}.00" for key in keys], dtype=pl.Categorical),
]


@given(st.data(), st.integers(1, 12), st.sampled_from(ENGINES))
def test_the_join_is_that_by_hand_whatever_the_order_batches_and_types(data, size, name):
    record = st.tuples(st.integers(0, size - 1), st.booleans(), st.none() | st.integers(1, 9))
    table = st.tuples(st.booleans(), st.lists(record, max_size=15))
    tables = data.draw(st.lists(table, min_size=1, max_size=3))
    order, types = data.draw(st.permutations(range(size))), st.sampled_from(KEY_TYPES)
    rows = pl.DataFrame({"id": data.draw(types)(order), "score": order, "at": START})
    frames = [
        pl.DataFrame(
            {
                "id": data.draw(types)([key for key, _, _ in records]),
                "fraud": pl.Series([label for _, label, _ in records], dtype=pl.Boolean),
                "reported": pl.Series([day(when) for *_, when in records], dtype=pl.Datetime),
            }
        ).drop([] if has_labels else ["fraud"])
        for has_labels, records in tables
    ]
    truth = joined_by_hand(size, tables)
    expected = [(row, *truth[row]) for row in order if truth[row][0] is not None]
    with engine(name):
        if len(expected) < size:
            assert f"missing in {size - len(expected)} row" in refusal(frames, rows, DATED)
        if not expected:
            return
        found = loaded(frames, rows, DATED, drop_missing=True).source.collect("a test")
    days = (found.label_delays / np.timedelta64(1, "D")).tolist()
    days = [d if label and d == d else None for d, label in zip(days, found.labels, strict=True)]
    assert list(zip(found.scores, found.labels, days, strict=True)) == expected


@pytest.fixture(scope="module")
def shop():
    """Rows with their labels joined by hand, the same without them, and the chargebacks."""
    whole = pl.DataFrame(export(payments(0, months=5), month_end(4))).with_row_index("id")
    whole = whole.with_columns(old=pl.col("score").round(1))
    chargebacks = whole.filter("fraud").select("id", "reported")
    again = chargebacks.head(20).with_columns(pl.col("reported") + timedelta(1))
    return whole, whole.drop("fraud", "reported"), pl.concat([again, chargebacks])


def without_notes(answer):
    found = answer.to_dict()
    return json.loads(json.dumps(found), object_hook=lambda each: each | {"notes": None})


ACTIONS = {
    "approve": {"positive": "amount", "negative": 0},
    "review": {"positive": 4, "negative": 2},
    "decline": {"positive": 0, "negative": 8},
}
CALLS = {
    "evaluate": {"costs": COSTS},
    "decide": {"costs": COSTS},
    "compare": {"costs": COSTS, "scores": ["score", "old"]},
    "queue": {"costs": COSTS, "capacity": 10},
    "triage": {"actions": ACTIONS},
    "backtest": {"costs": COSTS, "every": "month"},
}


@pytest.mark.filterwarnings("ignore::cutline.CutlineWarning")
@pytest.mark.parametrize("name", CALLS)
def test_every_function_answers_as_on_rows_that_were_joined_by_hand(shop, name):
    whole, rows, chargebacks = shop
    arguments = {"labels": "fraud", "scores": "score", "key": "id", **LATE, **CALLS[name]}
    found = getattr(cutline, name)(data=rows, outcomes=chargebacks, **arguments)
    expected = getattr(cutline, name)(data=whole, **arguments)
    assert_alike(without_notes(found), without_notes(expected))


@pytest.mark.parametrize("is_late", [True, False])
def test_a_review_finds_the_policys_columns_in_the_outcomes(shop, is_late, tmp_path, monkeypatch):
    whole, rows, chargebacks = shop
    made_on = {"data": whole, **LATE} if is_late else {"data": whole.head(10_000)}
    policy = cutline.decide("fraud", "score", costs=COSTS, key="id", **made_on).policy
    more = {} if is_late else LATE
    expected = without_notes(cutline.review(policy, data=whole, **more))
    rows.write_parquet(tmp_path / "rows.parquet")
    for most in (len(rows), 0):
        monkeypatch.setattr(inputs, "MOST_ROWS_HELD", most)
        found = cutline.review(policy, data=tmp_path / "rows.parquet", outcomes=chargebacks, **more)
        assert_alike(without_notes(found), expected)


def test_only_the_label_and_its_time_are_looked_for_in_the_outcomes():
    def usual(is_column):
        return {r: n for r, n in {"taken": "action", **DATED}.items() if is_column(n)}

    table = {"id": [1], "reported": [day(3)], "action": ["refund"]}
    roles = {"label": "fraud", "score": "score", "key": "id"}
    rows = load(roles, None, {"data": ROWS, "outcomes": table}, usual=usual)
    assert rows.origin.columns == roles | DATED


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame.lazy(),
        lambda frame: frame.to_arrow(),
        lambda frame: frame.to_arrow().to_batches()[0],
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: pd.DataFrame(frame.to_dict(as_series=False)),
    ],
)
def test_any_frame_is_a_table(form):
    table = pl.DataFrame({"ID": [2, 1], "reported": [day(4), day(2)], "why": ["a", "b"]})
    assert read(form(table), roles=DATED)[0] == {"1": 2, "2": 3}


def test_the_note_says_how_many_matched(way):
    verdicts = {"id": [1, 2, 3], "fraud": ["bad", "ok", "ok"]}
    assert read([{"id": [2, 2, 5]}, verdicts], positive="bad") == (
        dict.fromkeys(["1", "2", "5"]),
        [
            'Of 8 rows, "id" matched 2 in outcome table 1 and 3 in outcome table 2. '
            "A row with no label counts as negative."
        ],
    )


def test_the_rows_own_labels_are_one_more_table(way):
    rows = ROWS.with_columns(
        fraud=pl.Series([1, 1, 0, None, 1, None, 0, 0]),
        reported=pl.Series([day(1), day(9), day(2), None, None, None, None, None]),
    )
    table = {"id": [1, 2, 3, 4], "reported": [day(5)] * 4}
    assert read(table, rows, DATED)[0] == {"1": 1, "2": 4, "3": 3, "4": 2, "5": None}


def test_labels_may_be_values(way):
    labels = [0, 1, np.nan, 0, 0, 0, 0, 0]
    assert list(read({"id": [1]}, roles={"label": labels})[0]) == ["1", "2"]


def test_the_rows_label_times_date_outcomes_if_the_rows_have_no_labels(way):
    rows = ROWS.with_columns(reported=pl.Series([day(3), *[None] * 7]))
    assert read({"id": [1, 2]}, rows, DATED)[0] == {"1": 3, "2": None}


def test_a_verdict_with_no_time_is_known_at_once_unless_another_table_dates_it(way):
    chargebacks = {"id": [2, 3], "reported": [day(10), day(10)]}
    verdicts = {"id": [1, 2, 3, 4], "fraud": [1, 1, 0, 0]}
    rows = ROWS.with_columns(fraud=pl.Series([1, 1, 0, 0, None, None, None, None]))
    for arguments in (([chargebacks, verdicts], ROWS), (chargebacks, rows)):
        found, notes = read(*arguments, DATED)
        assert found == {"1": 0, "2": 9, "3": 8}
        assert "is taken as known at its row's own time" in notes[-1]


def test_times_in_other_zones_are_compared_as_instants(way):
    rows = ROWS.with_columns(pl.col("at").dt.replace_time_zone("UTC"))
    seoul = {"id": [1], "reported": ["2026-01-03T09:00:00+09:00"]}
    denver = {"id": [1], "reported": ["2026-01-03T05:00:00-07:00"]}
    assert read([denver, seoul], rows, DATED)[0] == {"1": 2}
    bare = {"id": [1], "reported": ["2026-01-03"]}
    assert "table 1 have a zone and those in outcome table 2" in refusal([seoul, bare], rows, DATED)


def test_a_positive_on_a_row_with_no_outcome_is_left_out_with_a_note(way):
    rows = ROWS.with_columns(observed=pl.col("id") > 1)
    found, notes = read({"id": [1, 2]}, rows, {"observed": "observed"})
    assert list(found) == ["2"]
    assert "Left out the positive outcome of 1 row marked as having none" in notes[1]


def test_an_outcome_of_a_dropped_row_has_matched(way):
    rows = ROWS.with_columns(score=pl.when(pl.col("id") > 1).then("score"))
    assert list(read({"id": [1, 2]}, rows, drop_missing=True)[0]) == ["2"]


def test_outcomes_of_other_rows_are_refused_and_the_cure_works(way, tmp_path):
    (path := tmp_path / "chargebacks.csv").write_text("id,why\n1,a\n90,b\n,c\n")
    message = refusal(path)
    assert 'chargebacks.csv holds a key that matches nothing in 2 rows: line 3 ("90")' in message
    assert 'look like "1", "2" and "3"' in message
    assert "drop_unmatched=True" in message
    found, notes = read(path, drop_unmatched=True)
    assert list(found) == ["1"]
    assert notes[0].endswith("Left out 2 outcomes that matched no row.")


def test_a_table_that_matches_nothing_gives_a_warning():
    tables = [{"id": [1, 3]}, {"id": ["a"]}]
    with pytest.warns(CutlineWarning, match="No key in outcome table 2 matches a row"):
        cutline.evaluate(
            "fraud", "score", data=ROWS, outcomes=tables, key="id", drop_unmatched=True
        )


def test_leading_zeros_and_long_ids_tell_rows_apart(way, tmp_path):
    ids = ["7", "007", "9007199254740992", "9007199254740993", "1" * 30, "1" * 29 + "2", "a", "A"]
    ROWS.with_columns(id=pl.Series(ids)).write_csv(tmp_path / "rows.csv")
    pl.DataFrame({"id": ids[1::2]}).write_csv(tmp_path / "frauds.csv")
    assert list(read(tmp_path / "frauds.csv", tmp_path / "rows.csv")[0]) == ids[1::2]


def test_lost_zeros_are_not_taken_for_other_rows(way):
    rows = ROWS.with_columns(pl.col("id").cast(str).str.zfill(3))
    assert 'leading zeros, such as "2" for "002"' in refusal({"id": [2]}, rows, drop_unmatched=True)


@given(
    st.lists(st.from_regex(r"-?[1-9][0-9]{0,5}(\.[0-9]{0,3})?(E[0-9])?|0[0-9]+", fullmatch=True))
)
def test_a_column_of_keys_is_spelt_as_the_draw_spells_each(keys):
    assert spellings(pl.Series(keys, dtype=pl.String)).to_list() == list(map(spelling, keys))


def test_a_table_with_only_its_header_has_no_outcomes_yet(way, tmp_path):
    (path := tmp_path / "chargebacks.csv").write_text("id,reported,why\n")
    assert read(path, roles=DATED)[0] == {}
    path.write_text("")
    assert "chargebacks.csv is empty" in refusal(path)


@pytest.mark.parametrize(
    ("outcomes", "roles", "message"),
    [
        ({"id": [1]}, {"key": None}, "Give its name as key"),
        ({"id": [1]}, {"key": list(range(8))}, "Give its name as key"),
        ({"id": [1]}, {"label": "id"}, "both the key and the label"),
        ({"payment": [1]}, {}, 'no column "id" in the outcome table, whose columns are "payment"'),
        ([1, 2], {}, "Outcome table 1 is of type int, which is no table"),
        ({"id": [1, 90, None]}, {}, r'matches nothing in 2 rows: row 2 \("90"\) and row 3 \(empty'),
        ({"id": [1, 2], "fraud": [1]}, {}, "differ in length"),
        ({"id": ["1.23457E+18"]}, {}, "lost their last digits"),
        ({"id": [float(2**62 + 1)]}, {}, "lost their last digits"),
        ({"id": [1], "report": [day(1)]}, DATED, 'Did you mean "report"'),
        ([{"id": [1], "reported": [day(1)]}, {"id": [2]}], DATED, "1 positive was reported"),
        ({"id": [1, 2], "fraud": [1, 0]}, {}, "The label is missing in 6 rows: row 3"),
        ({"id": [1, 2], "fraud": [1, 0], "reported": [day(3), None]}, DATED, "missing in 6 rows"),
        ({"id": [1, 2], "fraud": ["bad", "ok"]}, {}, "Say which one you want to catch"),
        ([{"id": [1], "fraud": [1]}, {"id": [2], "fraud": ["bad"]}], {}, 'holds 1 .* and "bad"'),
        ({"id": [1], "reported": ["infinity"]}, DATED, 'stands for "not reported"'),
        ({"id": [1], "reported": ["soon"]}, DATED, "in the outcome table holds values that are no"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(way, outcomes, roles, message):
    assert re.search(message, refusal(outcomes, roles=roles))


def test_the_rows_own_labels_are_held_to_the_same_rule(way):
    rows = ROWS.with_columns(fraud=pl.Series(["bad", "ok", "unsure", *["ok"] * 5]))
    assert "Labels have two classes" in refusal({"id": [1]}, rows, positive="bad")


def test_keys_that_repeat_among_the_rows_are_refused(way):
    rows = ROWS.with_columns(id=pl.Series(["1", "2", "3", "4", "5", "6", "7", "1.0"]))
    assert '1 key repeats, such as "1" (2 rows)' in refusal({"id": [1]}, rows)
    rows = ROWS.with_columns(id=pl.col("id").clip(0, 7))
    with pytest.raises(InputError, match=r'such as "7" \(2 rows\)'):
        cutline.evaluate("fraud", "score", data=rows.lazy(), outcomes={"id": [1]}, key="id")


def test_options_that_have_no_meaning_are_refused():
    assert "cannot be used without outcomes" in refusal(None, drop_unmatched=True)
    actions = {name: {"a": 0, "b": 1, "c": 2} for name in ("pass", "stop")}
    scores = dict.fromkeys("abc", "score")
    with pytest.raises(InputError, match="cannot be used with a score for each class"):
        cutline.triage("y", scores, actions=actions, data=ROWS, outcomes={"id": [1]}, key="id")


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"confirmed": [True, False]}, {}),
        ({"is_fraud": [0, 0], "who": ["a", "b"]}, {}),
        ({"Verdict": ["x", "z"], "who": ["a", "b"]}, {}),
        ({"result": ["stolen", "not_fraud"], "who": ["a", "b"]}, {}),
        ({"result": ["stolen", "paid"], "who": ["a", "b"]}, {"positive": "stolen"}),
    ],
)
def test_labels_under_another_name_are_not_taken_for_a_list(columns, options, tmp_path):
    table = pl.DataFrame({"id": [1, 2], **columns})
    table.write_csv(tmp_path / "verdicts.csv")
    for outcomes in (table, tmp_path / "verdicts.csv"):
        assert f'its column "{next(iter(columns))}" holds' in refusal(outcomes, **options)


def test_other_columns_of_a_list_of_positives_are_at_most_a_doubt():
    table = {"id": [1, 2], "status": ["won", "lost"], "fraud_type": ["a", "b"], "tags": [[1], [2]]}
    assert len(read(table)[1]) == 1
    assert 'though its column "3ds" holds "0" and "1"' in read(table | {"3ds": [0, 1]})[1][1]


def test_a_fault_is_located_in_its_own_file(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batched, "BATCH_ROWS", 2)
    ROWS.write_csv("rows.csv")
    (tmp_path / "a.csv").write_text("id,reported\n1,2026-02-01\n")
    (tmp_path / "b.csv").write_text("id,reported\n2,2026-02-01\n\n7,2026-01-02\n")
    message = refusal(["a.csv", "b.csv"], "rows.csv", DATED)
    assert 'in b.csv is before the row\'s own time in 1 row: line 4 ("2026-01-02")' in message
    labels = {"id": range(1, 8), "fraud": [1, 0, 1, 0, 0, 0, 0]}
    assert 'missing in 1 row: line 9 ("8")' in refusal(labels, "rows.csv")


def test_a_workbook_of_outcomes_needs_one_sheet_with_the_keys(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "frauds.xlsx") as book:
        for name in ("May", "June"):
            book.add_worksheet(name).write_column(0, 0, ["id", 1])
    assert refusal(path).endswith("Save the outcomes in a file of their own.")


DECIDE = "decide rows.csv --label fraud --score score --fn-cost amount --fp-cost 5"


def test_the_command_takes_files_and_its_page_repeats_them(shop, cli, tmp_path):
    _, rows, chargebacks = shop
    rows.write_csv("rows.csv")
    (tmp_path / "team").mkdir()
    chargebacks.head(100).write_csv("team/first.csv")
    chargebacks.tail(-100).write_parquet("team/rest.parquet")
    files = ["team/first.csv", "team/rest.parquet"]
    arguments = {"data": "rows.csv", "costs": COSTS, "key": "id", **LATE}
    decision = cutline.decide("fraud", "score", outcomes=files, **arguments)
    words = command("decide", context_of(decision).origin, []).words[1:]
    repeated = cli(*words, "--fn-cost amount --fp-cost 5 --json --save policy.json")
    assert json.loads(repeated.stdout)["expected_cost"] == decision.to_dict()["expected_cost"]
    assert "first.csv" not in (tmp_path / "policy.json").read_text()

    (tmp_path / "team/team.toml").write_text(
        'outcomes = ["first.csv", "rest.parquet"]\nkey = "id"\ndrop-unmatched = true\n'
        'time = "time"\nlabel-time = "reported"'
    )
    settled = cli(DECIDE, "--settings team/team.toml --json")
    assert json.loads(settled.stdout)["threshold"] == decision.threshold
    assert (
        "in team/first.csv" in cli("review policy.json rows.csv --settings team/team.toml").stderr
    )
    table = "--key id --outcomes team/first.csv --table team/first.csv"
    assert "an input too" in cli(DECIDE.replace("decide", "evaluate"), table, code=2).stderr

    of_frames = cutline.decide("fraud", "score", outcomes=[files[0], chargebacks], **arguments)
    shown = command("decide", context_of(of_frames).origin, [])
    assert "--outcomes team/first.csv --outcomes OUTCOMES_FILE" in " ".join(shown.words)
    assert shown.placeholders
