import csv
import gzip
import io
import json
import random
import subprocess
import sys
import zipfile
import zlib
from datetime import datetime
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from cells import whole
from tables import open_table

from cutline.core.messages.errors import InputError
from cutline.sources.fields import ReadOptions

WANTED = {"label": ("y", "label"), "score": ("s", "number")}


@pytest.fixture
def table(tmp_path):
    def opened(content, wanted=WANTED, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(tmp_path / name, wanted, ReadOptions(**options))

    return opened


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("cutline.sources.files.parts.BLOCK", 200)
    monkeypatch.setattr("cutline.sources.batched.BATCH_ROWS", 50)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.csv is empty"),
        ("y,s\n\n", "a.csv has a header but no rows"),
        ("y,scor\n1,2\n", 'no column "s" in a.csv'),
        ("y,s,s\n1,2,3\n", r'"s" \(column 2\) and "s" \(column 3\)'),
        ("y,S,s \n1,2,3\n", "could be 2 columns"),
        ("y,s,n\n1,0.5,a\n0,0,5,a\n", "3 columns, but line 3 has 4"),
        ("y,s,n\n1,0.5,a\n0,0.2", "3 columns, but line 3 has 2"),
        ("y,s,n\n1,0.5,a\n0,0,5,a\n0,0.2\n", "line 3 has 4"),
        ('y,s,n\n1,0.5,a\n0,0.2,"b\n1,0.1,c\n', "line 3 of a.csv has a quotation mark"),
        ('T\n\ny,s,n\n1,0.5,"a\nb"\n\n0,high,c\n', r'"s" in a.csv .* line 7 \("high"\)'),
        ("y;s\n1;1.200\n0;5\n", r'two ways, as in line 2 \("1.200"\)'),
        ("y;s\n1;0.5\n0;0,5\n", 'decimal=","'),
        ("y,s,n\n1,0.5,서울\n".encode("cp949"), 'not UTF-8 .*encoding="cp949"'),
        (gzip.compress(b"y,s\n1,0.5\n" * 99, mtime=0)[:-9], "cut off"),
        (b"PAR1\x15\x00", "cut off"),
        (b"PK\x03\x04", "cut off"),
        (b"\xd0\xcf\x11\xe0", "Save it as plain .xlsx"),
        ('{"y": 1, "s": 2}\n\n{"y": 1,', "line 3 is not a JSON object"),
        pytest.param("y,s\n" + "1" * 4_000_000, "4,000,000 characters", id="long line"),
        pytest.param("y,s" + "," * 20_000, "20,000 columns", id="wide"),
    ],
)
def test_a_refusal_names_the_cause(table, content, message):
    with pytest.raises(InputError, match=message):
        table(content).read()
    with pytest.raises(InputError, match=message):
        list(table(content).batches())


@pytest.mark.parametrize(
    ("path", "message"),
    [("s3://bucket/a.csv", "is a URL"), ("none.csv", "no file"), (".", "holds no")],
)
def test_paths_that_hold_no_table(tmp_path, monkeypatch, path, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        open_table(path, WANTED, ReadOptions())


def test_a_sheet_with_a_far_cell_is_refused_before_it_is_loaded(table):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD10000", 1)
    with pytest.raises(InputError, match="50,000,000 cells"):
        table(data.getvalue())


def test_a_workbook_that_unpacks_too_far_is_refused(table, monkeypatch):
    monkeypatch.setattr("cutline.sources.files.sheetxml.MOST_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        table(encoded(pl.DataFrame({"y": [1], "s": [1]}), "xlsx"))


def test_clean_columns_are_small_and_plain_points_are_not_asked_about(table):
    frame = table("y,s\n1,1.200\n0,2.500\n").read()
    assert frame.schema == {"label": pl.Int8, "score": pl.Float64}
    assert frame.rows() == [(1, 1.2), (0, 2.5)]


def test_an_exact_name_wins_and_two_roles_may_share_it(table):
    wanted = {"a": ("s", "number"), "b": ("s", "text"), "c": ("*", "label")}
    assert table("S,s,*\n1,007,1\n", wanted).read().rows() == [(7, "007", 1)]


def test_missing_cells_are_null_and_can_be_located(table):
    opened = table("y,s,n\n1,N/A,a\n\n,,b\n0,inf,c\n")
    assert opened.read().rows() == [("1", None), (None, None), ("0", float("inf"))]
    assert opened.locate("score", [0, 1]) == ['line 2 ("N/A")', "line 4 (empty)"]


def test_a_merchant_called_total_is_a_case(table):
    assert len(table("shop,y,s\nTotal,0,0.1\nShell,1,0.9\nTotal,0,0.2\n").read()) == 3
    assert len(table("shop,y,s\nShell,1,0.9\nTotal,0,0.1\nTotal,0,0.2\n").read()) == 3


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("separator", [",", ";"])
def test_the_last_rows_settle_the_whole_column(table, separator):
    rows = ["y,s,t", *["1,1.200,05/03/2024"] * 190, *["1,1.200,25/03/2024"] * 10]
    content = "\n".join(rows).replace(",", separator) + '\nno|"2,5"|25/03/2024\n'.replace(
        "|", separator
    )
    wanted = {**WANTED, "time": ("t", "time")}
    expected = [("1", 1200, datetime(2024, 3, day)) for day in [5] * 190 + [25] * 10]
    expected.append(("no", 2.5, datetime(2024, 3, 25)))
    batches = list(table(content, wanted).batches())
    assert len(batches) > 2
    assert pl.concat(batches).rows() == table(content, wanted).read().rows() == expected


@pytest.mark.usefixtures("small_blocks")
def test_line_numbers_hold_across_blocks(table):
    opened = table("y,s,n\r\n" + '1,0.5,"a\r\nb"\r\n' * 100 + "0,0.5,c\r\n" * 100 + "0,NA,c\r\n")
    assert opened.locate("score", [99, 200]) == ['line 200 ("0.5")', 'line 302 ("NA")']


def test_whole_keeps_every_cell_and_says_what_it_changed(table):
    opened = table("Title\n,y,s,n,n\n000123,1,0.50, NA,\nTotal,1,0.5,,\n")
    assert whole(opened).to_pylist() == [
        {"": "000123", "y": "1", "s": "0.50", "n": " NA", "n_5": None}
    ]
    assert [note.split(" of a.csv")[0] for note in opened.notes] == [
        "Left out line 4",
        "The header",
        "Left out 1 line above the header",
    ]


def test_whole_keeps_json_types_and_late_keys(table):
    content = '{"y":1,"s":0.5,"k":1}\n{"y":0,"s":1,"k":"007","late":{"a":[1]}}\n'
    assert pl.DataFrame(whole(table(content))).rows() == [
        (1, 0.5, "1", None),
        (0, 1.0, "007", '{"a": [1]}'),
    ]


def test_importing_loads_no_library_for_other_formats():
    code = "import sys, cutline.sources.files; "
    code += "sys.exit(bool({'python_calamine', 'xlsxwriter', 'pyarrow'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def encoded(frame, form):
    data = io.BytesIO()
    if form == "xlsx":
        with xlsxwriter.Workbook(data) as book:
            book.set_properties({"created": datetime(2024, 3, 5)})  # The same bytes on every run.
            frame.write_excel(book)
        return data.getvalue()
    writers = {"parquet": frame.write_parquet, "jsonl": frame.write_ndjson}
    writers.get(form, frame.write_csv)(data)
    return gzip.compress(data.getvalue(), mtime=0) if form == "gz" else data.getvalue()


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        noise = chance.choice(
            [b"", b'"', b",", b"\n", b"\r", b"\0", b" ", b";", chance.randbytes(2)]
        )
        data = data[:at] + noise + data[at + chance.choice([0, 0, 1, len(noise), 9, len(data)]) :]
    return data


def records_in(content, form, names):
    """Read a file strictly, with other readers than cutline's. Each row is a list of pairs."""
    if form == "parquet":
        rows = pq.ParquetFile(io.BytesIO(content)).read(names).to_pylist()
        return [list(row.items()) for row in rows]
    text = io.StringIO((gzip.decompress(content) if form == "gz" else content).decode(), newline="")
    if form == "jsonl":
        return [json.loads(line, object_pairs_hook=list) for line in text if line.strip()]
    header, *rows = (row for row in csv.reader(text, strict=True) if "".join(row).strip())
    return [list(zip(map(str.strip, header), row, strict=True)) for row in rows]


def scores_in(content, form, names):
    """Return the scores of a file that is still sound, or None."""
    try:
        records = records_in(content, form, names)
        cells = [dict(record).get("s") for record in records]
        scores = [None if cell in (None, "") else float(cell) for cell in cells]
    except (ValueError, OSError, EOFError, csv.Error, zlib.error, pa.ArrowException):
        return None
    for name in names:
        if max(([key for key, _ in record].count(name) for record in records), default=0) != 1:
            return None
    return scores


def damaged_copies(form, seed):
    """Return the columns to read, and a file followed by damaged copies of it."""
    chance = random.Random(seed)
    frame = pl.DataFrame({"y": [0, 1] * 4, "s": [0.25, 12.5] * 4, "t": "2024-03-05", "n": "x"})
    wanted = {**WANTED, "time": ("t", "time")} if seed % 2 else WANTED
    data = encoded(frame, form)
    return wanted, [data, *(damaged(data, chance) for _ in range(60))]


def assert_read(opened, scores):
    rows = opened().read()
    assert rows["score"].to_list() == scores
    assert pl.concat(opened().batches()).rows() == rows.rows()
    assert len(opened().locate("score", [0])) == 1


def assert_refused(opened):
    with pytest.raises(InputError):
        opened().read()
    with pytest.raises(InputError):
        list(opened().batches())


@pytest.mark.parametrize("form", ["csv", "gz", "jsonl", "parquet"])
@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_file_is_read_only_if_it_is_still_sound(table, form, seed):
    wanted, copies = damaged_copies(form, seed)
    for content in copies:
        opened = partial(table, content, wanted, f"a.{form}")
        scores = scores_in(content, form, [name for name, _ in wanted.values()])
        if scores is None:
            assert_refused(opened)
            continue
        assert_read(opened, scores)
        # The damage may lie in a column of Parquet that only `whole` reads.
        if form == "parquet" and scores_in(content, form, ["y", "s", "t", "n"]) is None:
            with pytest.raises(InputError):
                whole(opened())
        else:
            assert len(whole(opened())) == len(scores)


def has_its_cells(content):
    """Whether the parts of a workbook that lead to its cells unpack, to their stated sizes."""
    parts = ["_rels/.rels", "xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/styles.xml"]
    parts += ["xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"]
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            if book.infolist()[0].header_offset < 0:  # Bytes are lost, so the directory misleads.
                return False
            return all(len(book.read(part)) == book.getinfo(part).file_size for part in parts)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return False


@pytest.mark.parametrize("seed", range(2))
def test_a_damaged_workbook_is_read_only_if_its_cells_are_whole(table, seed):
    wanted, copies = damaged_copies("xlsx", seed)
    for content in copies:
        opened = partial(table, content, wanted, "a.xlsx")
        if has_its_cells(content):
            assert_read(opened, [0.25, 12.5] * 4)
            assert len(whole(opened())) == 8
        else:
            assert_refused(opened)
