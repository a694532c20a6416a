"""`apply` gives back every row and cell unchanged, or refuses before it writes."""

import csv
import json
import uuid
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cutline

TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=5) | (
    st.sampled_from(["007", "NA", "Total", 'a,"b"', "x\ny", "=1+1", "1.200", "9007199254740993"])
)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
TIMES = st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1))
ARROW = [
    (pa.string(), TEXT),
    (pa.dictionary(pa.int32(), pa.string()), TEXT),
    (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    (pa.uint64(), st.integers(0, 2**64 - 1)),
    (pa.float32(), st.floats(allow_nan=False, width=32)),
    (pa.float64(), FLOATS),
    (pa.bool_(), st.booleans()),
    (pa.date32(), st.dates()),
    (pa.timestamp("us"), TIMES),
    (pa.timestamp("us", "+05:30"), TIMES),
    (pa.time64("us"), st.times()),
    (pa.decimal128(20, 4), st.decimals(-(10**9), 10**9, places=4)),
    (pa.decimal256(60, 4), st.decimals(-(10**9), 10**9, places=4)),
    (pa.uuid(), st.uuids().map(lambda value: value.bytes)),
    (pa.binary(), st.binary(max_size=4)),
    (pa.list_(pa.int64()), st.lists(st.integers(0, 9), max_size=2)),
    (pa.struct({"a": pa.string()}), st.fixed_dictionaries({"a": TEXT})),
]
WORDS = TEXT.filter(lambda text: text.strip() and not text.startswith("="))
SHEET = [WORDS, st.integers(-(10**14), 10**14), st.booleans(), st.just(datetime(2024, 3, 5, 1, 2))]
JSON = [TEXT, st.integers(-(2**63), 2**63 - 1), FLOATS, st.booleans()]


@pytest.fixture
def apply(cli, tmp_path):
    decision = cutline.decide([1, 0], [0.9, 0.1], costs=cutline.Costs(1, 1))
    decision.policy.save(tmp_path / "p.json")
    return lambda *words, code=0: cli("apply p.json --score s", *words, code=code)


def write(suffix, columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    path = Path(f"in{suffix}")
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif suffix == ".jsonl":
        path.write_text("\n".join(json.dumps(dict(zip(rows[0], r, strict=True))) for r in rows[1:]))
    elif suffix == ".parquet":
        pq.write_table(pa.table(columns), path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",").writerows(rows)
    return path


def read_back(path):
    if path.endswith(".parquet"):
        return pq.read_table(path).to_pydict()
    if path.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(path).active.values
    else:
        with Path(path).open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file, delimiter="\t" if path.endswith(".tsv") else ",")
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def is_same(written, given):
    """Whether a cell is the value given, or text from which that value can be had again."""
    if not isinstance(written, str) or isinstance(given, str):
        is_day = type(given) is date and isinstance(written, datetime)
        exact = Decimal(str(written)) if isinstance(given, Decimal) else written
        return (written.date() if is_day else exact) == given
    parsers = {bytes: bytes.fromhex, bool: json.loads, list: json.loads, dict: json.loads}
    parse = getattr(type(given), "fromisoformat", parsers.get(type(given), type(given)))
    return written == "" if given is None else parse(written) == given


@pytest.mark.parametrize("source", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(data=st.data(), output=st.sampled_from(["o.csv", "o.tsv", "o.parquet", "o.xlsx"]))
def test_every_row_and_cell_comes_back(apply, source, data, output):
    size = data.draw(st.integers(2, 4))

    def column(cells):
        return data.draw(st.lists(st.none() | cells, min_size=size, max_size=size))

    if source == ".parquet":
        columns = {str(kind): pa.array(column(cells), kind) for kind, cells in ARROW}
    else:
        kinds = {".xlsx": SHEET, ".jsonl": JSON}.get(source, [TEXT, TEXT])
        columns = {f"c{at}": column(cells) for at, cells in enumerate(kinds)}
    scores = [*[0.125] * (size - 1), 0.95]
    apply(write(source, {**columns, "s": scores}), "--keep-formulas --output", output)
    found = read_back(output)
    assert list(found) == [*columns, "s", "flagged"]
    assert all(map(is_same, found["flagged"], [score > 0.5 for score in scores]))
    for name, cells in columns.items():
        values = cells.to_pylist() if source == ".parquet" else cells
        for written, value in zip(found[name], values, strict=True):
            assert is_same(written, value), (name, written, value)
    if (source, output) == (".parquet", "o.parquet"):
        assert pq.read_schema(output).types[:-1] == pq.read_schema("in.parquet").types


@pytest.mark.parametrize("time", [datetime(9999, 12, 31), 1_700_000_000_123_456_789])
def test_int96_times_come_back_as_they_were(apply, time):
    unit = "ns" if isinstance(time, int) else "us"
    table = pa.table({"s": [0.9], "t": pa.array([time], pa.timestamp(unit))})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    apply("in.parquet --output o.parquet")
    with pq.ParquetFile("o.parquet", coerce_int96_timestamp_unit=unit) as written:
        assert written.schema.column(1).physical_type == "INT96"
        assert written.read()["t"] == table["t"]


@pytest.mark.parametrize(
    ("first", "second", "is_kept"),
    [(2**53 + 1, 1.0, False), (Decimal("0.1"), 1.0, False), (7, "007", False), (7, 0.5, True)],
)
def test_parts_of_different_types_are_kept_or_refused(apply, first, second, is_kept):
    Path("t").mkdir()
    for at, value in enumerate([first, second]):
        pq.write_table(pa.table({"id": [value], "s": [0.5]}), f"t/{at}.parquet")
    apply("t --output o.parquet", code=0 if is_kept else 2)
    assert Path("o.parquet").exists() == is_kept
    assert not is_kept or read_back("o.parquet")["id"] == [first, second]


def test_a_uuid_is_written_as_people_know_it(apply):
    key = uuid.UUID(int=2**100)
    apply(write(".parquet", {"id": pa.array([key.bytes], pa.uuid()), "s": [1]}), "--output o.csv")
    assert read_back("o.csv")["id"] == (str(key),)


def test_numbers_and_the_separator_are_kept_on_request(apply):
    Path("in.csv").write_text("id;card;n;amount;s\n007;4111111111111111;3;12,5;95%\n8;1;;7;0,1\n")
    apply("in.csv --keep-separator --output o.csv")
    assert Path("o.csv").read_text().splitlines()[1] == "007;4111111111111111;3;12,5;95%;true"
    assert "as numbers" in apply("in.csv --keep-numbers --output o.parquet").stderr
    assert pl.read_parquet("o.parquet").rows() == [
        ("007", "4111111111111111", 3, 12.5, 0.95, True),
        ("8", "1", None, 7.0, 0.1, False),
    ]
