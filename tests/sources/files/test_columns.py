from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from cells import parse_column

from cutline.core.messages.errors import InputError
from cutline.sources.fields import ReadOptions


def parse(values, kind, **options):
    return parse_column(pl.Series("x", values), kind, ReadOptions(**options)).to_list()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1.200", "3"], [1.2, 3]),
        (["1.200", "3,5"], [1200, 3.5]),
        (["1,200", "3.5"], [1200, 3.5]),
        (["1,200", "0,125"], [1.2, 0.125]),
        (["₩12,000", "₩1,200,000"], [12_000, 1_200_000]),
        (["1,23,456.5", "1'200.5", "-$5", "$-5", "USD 7"], [123456.5, 1200.5, -5, -5, 7]),
        (["\uff11\uff12.5", "−3", " 4 ", "-inf"], [12.5, -3, 4, float("-inf")]),
        (["", " ", "NA", "n/a", "null", "NaN", "#N/A", None], [None] * 8),
        ([Decimal("0.07389")], [0.07389]),
        ([1.5, float("nan")], [1.5, None]),
    ],
)
def test_numbers(written, meant):
    assert parse(written, "number") == meant


@pytest.mark.parametrize("value", ["ca. 5", "1,2,3", "12,34.5", "5 kg", "1 2", "10²", "1$5", "$"])
def test_text_that_is_no_number_is_refused(value):
    with pytest.raises(InputError, match=r'"x" holds text that is not a number.* position 1'):
        parse(["0.5", value], "number")


def test_numbers_that_read_two_ways_need_the_option():
    with pytest.raises(InputError, match=r'decimal="\."'):
        parse(["950", "1,200"], "number")
    assert parse(["1,200"], "number", decimal=".") == [1200]
    assert parse(["1,200", "1.200"], "number", decimal=",") == [1.2, 1200]


def test_two_currencies_are_not_added_up():
    with pytest.raises(InputError, match=r"\$ and €"):
        parse(["$5", "€5"], "number")


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-25 14:30",
        "2024-03-25T14:30:00.000",
        "25/03/2024 14:30:00",
        "3/25/24 2:30 PM",
        "Mon, 25 Mar 2024 14:30:00",
        "March 25th, 2024 2:30pm",
        "2024. 3. 25. 오후 2:30:00",
        "2024년 3월 25일 14:30",
        "20240325T143000",
        20240325143000,
        45376 + 14.5 / 24,
        "25MAR2024:14:30:00",
        "25mar24 14:30",
    ],
)
def test_times(written):
    assert parse([written, None], "time") == [datetime(2024, 3, 25, 14, 30), None]


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_unix_times_are_instants(per_second):
    wall = datetime(2024, 3, 25, 14, 30)
    meant = [{"wall": wall, "instant": wall.replace(tzinfo=UTC)}, None]
    assert parse([1711377000 * per_second, None], "time") == meant


def test_unreadable_times_are_null():
    assert (
        parse(["2024-02-30", "soon", "NA", "2024-03-05 25:00", "5 Foo 2024"], "time") == [None] * 5
    )
    assert parse([5, 45376], "time") == [None, None]


@pytest.mark.parametrize("written", [["05/03/2024"], ["25/03/24"]])
def test_an_open_order_of_day_and_month_needs_the_option(written):
    with pytest.raises(InputError, match='date_order="dmy"'):
        parse(written, "time")


def test_the_order_option_settles_it():
    assert parse(["05.03.2024"], "time", date_order="dmy") == [datetime(2024, 3, 5)]
    assert parse(["05.03.2024"], "time", date_order="mdy") == [datetime(2024, 5, 3)]


def test_offsets_keep_the_wall_clock_and_the_instant():
    written = ["2024-03-05T01:00:00+09:00", "2024-03-05 01:00-0330", "2024-03-05T01:00:00Z", ""]
    instants = [(4, 16, 0), (5, 4, 30), (5, 1, 0)]
    assert parse(written, "time") == [
        {"wall": datetime(2024, 3, 5, 1), "instant": datetime(2024, 3, *rest, tzinfo=UTC)}
        for rest in instants
    ] + [None]
    iso = [written[0], "2024-03-05T01:00:00-0330", written[2], None]
    assert parse(iso, "time") == parse(written, "time")
    with pytest.raises(InputError, match="with a zone and times without"):
        parse([*written, "2024-03-05 01:00"], "time")


def test_typed_times_keep_their_zone():
    seoul = pl.Series("x", [datetime(2024, 3, 5)]).dt.replace_time_zone("Asia/Seoul")
    assert parse_column(seoul, "time", ReadOptions()).equals(seoul, check_dtypes=True)
    assert parse([date(2024, 3, 5)], "time") == parse([20240305], "time") == [datetime(2024, 3, 5)]


def test_labels_and_names():
    labels = pl.Series(["1,0", "NA", "none"], dtype=pl.Categorical)
    assert parse(labels, "label") == ["1.0", None, "none"]
    assert parse([True, None], "label") == [True, None]
    assert parse([" NA ", "000123", " "], "text") == ["NA", "000123", None]
    assert parse([123.0, 1.5, float("nan")], "text") == ["123", "1.5", None]


@pytest.mark.parametrize("kind", ["label", "text", "time"])
def test_a_column_of_lists_is_refused(kind):
    with pytest.raises(InputError, match="type List"):
        parse([[1, 2]], kind)


@pytest.mark.parametrize(
    "options", [{"decimal": ";"}, {"date_order": "ymd"}, {"encoding": "hex"}, {"sheet": 1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ReadOptions(**options)
