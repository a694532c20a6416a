"""Cells that say that a label is yet to come: blanks on young rows, and placeholders for times."""

from datetime import date, datetime, timedelta

import polars as pl
import pytest
from oracles import assert_alike, engine
from simulated import COSTS, payments

import cutline
from cutline import InputError
from cutline.sources import inputs
from cutline.sources.inputs import load

ROLES = {"label": "fraud", "score": "score", "time": "at", "label_time": "reported"}
TEXTS = ["infinity", "-infinity", "Infinity", "1970-01-01", "1970-01-01 00:00:00+00", "0"]
TEXTS += ["0001-01-01", "0001-01-01T00:00:00", "9999-12-31", "9999-12-31 23:59:59.997"]
TEXTS += ["1900-01-01", "0000-00-00", "0000-00-00 00:00:00"]
TIMES = [
    datetime(1970, 1, 1),
    datetime(1900, 1, 1),
    datetime(1753, 1, 1),
    datetime.min,
    datetime.max,
]
FORMS = [
    *(("2026-01-01", "2026-01-03", text) for text in [*TEXTS, "1899-12-30", "01/01/1970"]),
    *(("2026-01-01T09:00:00+09:00", "2026-01-03T00:00:00Z", text) for text in TEXTS),
    *((datetime(2026, 1, 1), datetime(2026, 1, 3), time) for time in TIMES),
    (date(2026, 1, 1), date(2026, 1, 3), date.max),
    (1_767_225_600, 1_767_398_400, 0),
]


@pytest.mark.parametrize("way", ["numpy", "stream"])
@pytest.mark.parametrize(("at", "reported", "placeholder"), FORMS)
def test_a_placeholder_is_no_report_and_is_named_on_a_positive(at, reported, placeholder, way):
    rows = pl.DataFrame({"fraud": [1, 0, None, 0, 0], "score": 0.5, "at": at})
    rows = rows.with_columns(reported=pl.Series([reported, *[placeholder] * 4]))
    with engine(way):
        found = load(ROLES, None, {"data": rows.lazy()}).source.collect("a test")
        assert found.label_delays.tolist() == [timedelta(2), None, None, None, None]
        with pytest.raises(InputError, match=r'stands for "not reported".* 4 rows: row 2'):
            load(ROLES, None, {"data": rows.with_columns(fraud=1).lazy()}).source.total(len)


@pytest.mark.parametrize("days", [2**31 - 1, 1 - 2**31])
def test_a_databases_infinite_date_is_no_report(days):
    reported = pl.Series([20_456, days], dtype=pl.Int32).cast(pl.Date)
    rows = {"fraud": [1, 0], "score": [1, 0], "at": ["2026-01-01"] * 2, "reported": reported}
    found = load(ROLES, None, {"data": rows}).source.collect("a test")
    assert found.label_delays.tolist() == [timedelta(2), None]


def test_rows_from_1970_have_real_label_times():
    rows = {"fraud": [1, 0], "score": [1, 0], "at": ["1969-12-30"] * 2}
    found = load(ROLES, None, {"data": rows | {"reported": ["1970-01-01", None]}})
    assert found.source.collect("a test").label_delays.tolist() == [timedelta(2), None]


@pytest.fixture(scope="module")
def rows():
    return pl.DataFrame(payments(0, months=3)).select("fraud", "score", "amount", "time")


def blank_from(rows, start):
    return rows.with_columns(fraud=pl.when(pl.col("time") < start).then("fraud"))


DELAYED = {"costs": COSTS, "time": "time", "label_delay": "30d"}


@pytest.mark.parametrize("most_held", [10**6, 0])
@pytest.mark.parametrize("as_of", [None, "2025-03-20"])
def test_blank_labels_on_young_rows_are_set_aside(rows, as_of, most_held, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_ROWS_HELD", most_held)
    blanks = blank_from(rows, datetime(2025, 3, 5)).lazy()
    found, expected = (
        cutline.decide("fraud", "score", data=data, as_of=as_of, **DELAYED)
        for data in (blanks, rows)
    )
    assert_alike(found.to_dict(), expected.to_dict())
    reviews = [cutline.review(found.policy, data=data, as_of=as_of) for data in (blanks, rows)]
    assert reviews[0].delivered.cost == reviews[1].delivered.cost


@pytest.mark.parametrize("most_held", [10**6, 0])
def test_blank_labels_on_older_rows_are_still_missing(rows, most_held, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_ROWS_HELD", most_held)
    start, young = datetime(2025, 2, 25), rows["time"].max() - timedelta(30)
    old = rows["time"].is_between(start, young).sum()
    arguments = {"data": blank_from(rows, start).lazy(), **DELAYED}
    with pytest.raises(InputError, match=f"is missing in {old} rows"):
        cutline.evaluate("fraud", "score", **arguments)
    notes = cutline.evaluate("fraud", "score", drop_missing=True, **arguments).notes
    assert f"Dropped {old} rows of 15,000 with a missing value." in notes
