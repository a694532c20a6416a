from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from cells import whole
from tables import open_table

from cutline.core.messages.errors import InputError
from cutline.sources.fields import ReadOptions
from cutline.sources.files.writing import write_table


def sheet_cells(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".parquet", ".xlsx"])
def test_what_is_written_reads_back(tmp_path, suffix):
    scores = [0.30000000000000004, 1e-300, float("inf"), -float("inf"), float("nan"), None]
    ids = ["000123", "NA", 'a,"b"\tc', "x\ny", "서울", "<r>x</r>"]
    path = tmp_path / f"a{suffix}"
    assert write_table(pl.DataFrame({"id": ids, "s": scores}), path) == []
    table = open_table(path, {"id": ("id", "text"), "s": ("s", "number")}, ReadOptions())
    assert table.read()["s"].to_list() == [*scores[:4], None, None]
    assert whole(table)["id"].to_pylist() == ids
    assert list(tmp_path.iterdir()) == [path]


def test_formulas_stay_text_in_csv_and_numbers_are_left_alone(tmp_path):
    cells = ["=1+1", "@a", "-2+3", " =1", "+3", "-5.2", "-1e-3", "-$5", "-"]
    frame, path = pl.DataFrame({"=h": cells}), tmp_path / "a.csv"
    (note,) = write_table(frame, path)
    assert "5 cells" in note
    assert "keep_formulas=True" in note
    assert path.read_text().splitlines() == ["'=h", *(f"'{c}" for c in cells[:4]), *cells[4:]]
    assert write_table(frame, path, escape_formulas=False) == []
    assert path.read_text().splitlines() == ["=h", *cells]


def test_formulas_stay_text_in_a_sheet(tmp_path):
    assert write_table(pl.DataFrame({"=h": ["=1+1", "{=A1}"]}), tmp_path / "a.xlsx") == []
    cells = [(row[0].value, row[0].data_type) for row in sheet_cells(tmp_path / "a.xlsx")]
    assert cells == [("=h", "s"), ("=1+1", "s"), ("{=A1}", "s")]


def test_a_sheet_keeps_as_text_what_its_types_would_change(tmp_path):
    row = {
        "card": 4111111111111111111,
        "zoned": datetime(2024, 3, 5, tzinfo=UTC),
        "exact": Decimal("0.12345678901234567"),
        "day": date(2024, 3, 5),
        "price": Decimal("12.50"),
        "flagged": True,
        "tags": ["a"],
    }
    (note,) = write_table(pl.DataFrame([row]), tmp_path / "a.xlsx")
    assert '"card", "zoned" and "exact" as text' in note
    assert [cell.value for cell in sheet_cells(tmp_path / "a.xlsx")[1]] == [
        "4111111111111111111",
        "2024-03-05 00:00:00.000000+00:00",
        "0.12345678901234567",
        datetime(2024, 3, 5),
        12.5,
        True,
        '["a"]',
    ]


@pytest.mark.parametrize("values", [pl.int_range(1_048_576, eager=True), ["x" * 32_768]])
def test_too_much_for_a_sheet_leaves_the_old_file(tmp_path, values):
    path = tmp_path / "a.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match="parquet file instead"):
        write_table(pl.DataFrame({"a": values}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("a.txt", "end its name in"),
        ("none/a.csv", "a folder that exists"),
        ("folder.csv", "not an ordinary file"),
        ("s3://bucket/a.csv", "is a URL"),
    ],
)
def test_a_path_is_refused_before_and_at_writing(tmp_path, cli, path, message):
    (tmp_path / "folder.csv").mkdir()
    result = cli("evaluate absent.csv --label y --score s --table", path, code=2)
    assert "Cannot write" in result.stderr
    with pytest.raises(InputError, match=message):
        write_table(pl.DataFrame({"a": [1]}), path)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_unusual_headers_survive(tmp_path, suffix):
    row = {"": "a", "*": "b", "^a$": "c", "column_0": "d"}
    write_table(pl.DataFrame([row]), tmp_path / f"a{suffix}")
    table = open_table(tmp_path / f"a{suffix}", {"x": ("^a$", "text")}, ReadOptions())
    assert table.read().item() == "c"
    assert whole(table).to_pylist() == [row]
