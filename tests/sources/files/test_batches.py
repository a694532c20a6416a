"""`apply` writes the same file and says the same, however small its batches are."""

import json
from datetime import datetime
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from exported import POLICIES, ROWS, policy_of

from cutline.sources import batched, inputs
from cutline.sources.files import parquet, parts, writing
from cutline.sources.files.table import FileTable
from cutline.sources.stream import Stream

NEW = ROWS.head(400).with_columns(
    region=pl.when(pl.col("id") % 90 == 0).then(pl.format("new {}", "id")).otherwise("region"),
    remark=pl.when(pl.col("id") % 70 == 0).then(pl.lit("=1+1")),
)


def shrink(patch):
    patch.setattr(inputs, "MOST_ROWS_HELD", 0)
    patch.setattr(batched, "BATCH_ROWS", 45)
    patch.setattr(parts, "BLOCK", 4000)
    patch.setattr(parquet, "_CHUNK_ROWS", 33)
    patch.setattr(parquet, "_WHOLE_ROWS", 29)
    patch.setattr(writing, "_GROUP_BYTES", 10_000)


@pytest.fixture
def both_ways(cli):
    """Apply a policy whole and in batches, check that they agree, and return the output's name."""

    def run(kind, source, output, flags=""):
        policy_of(kind).save("p.json")
        command = f"apply p.json {source} --output {output} --json {flags}"
        read = pq.read_table if output.endswith(".parquet") else lambda p: Path(p).read_bytes()
        said, written = json.loads(cli(command).stdout), read(output)
        with pytest.MonkeyPatch.context() as patch:
            shrink(patch)
            assert json.loads(cli(command).stdout) == said
        assert read(output) == written
        return output

    return run


@pytest.mark.parametrize("kind", POLICIES)
def test_every_kind_of_rule_decides_as_it_does_in_memory(both_ways, kind):
    NEW.write_parquet("in.parquet")
    written = pl.read_parquet(both_ways(kind, "in.parquet", "o.parquet"))
    assert written[:, : NEW.width].equals(NEW)
    assert written[:, NEW.width].to_list() == policy_of(kind).apply(data=NEW).tolist()


@pytest.mark.parametrize("output", ["o.csv", "o.tsv", "o.parquet"])
@pytest.mark.parametrize("source", ["csv", "ndjson", "parquet", "delta", "folder"])
def test_every_format_gives_the_same_cells(both_ways, source, output):
    if source == "folder":
        NEW.write_parquet("in", partition_by="grade")
    else:
        getattr(NEW, f"write_{source}")("in")
    both_ways("segments", "in", output)


@pytest.mark.parametrize("kind", ["calibrated loss", "bands", "queue"])
def test_only_a_capacity_holds_rows_and_then_only_the_columns_it_reads(cli, monkeypatch, kind):
    held, sizes = [], []
    collect, write = Stream.collect, writing._Text.write
    NEW.write_csv("in.csv")
    policy_of(kind).save("p.json")
    shrink(monkeypatch)
    monkeypatch.delattr(FileTable, "read")
    monkeypatch.setattr(Stream, "collect", lambda *a: held.append(1) or collect(*a))
    monkeypatch.setattr(writing._Text, "write", lambda w, t: sizes.append(len(t)) or write(w, t))
    cli("apply p.json in.csv --output o.csv")
    assert len(held) == (kind == "queue")
    assert sum(sizes) == len(NEW)
    assert max(sizes) < 45


def test_the_last_rows_settle_each_columns_type(both_ways):
    rows = [{"p": 0.5, "id": 2**60, "n": 1, "x": "1", "y": "1"}] + [{"p": 0.5, "id": 1}] * 900
    rows += [{"p": 0.5, "id": 0.5, "n": 0.5, "x": "1.5", "y": "007", "late": True}]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    written = pl.read_parquet(both_ways("threshold", "in.jsonl", "o.parquet", "--keep-numbers"))
    assert written.drop("p", "flagged")[[0, -1]].rows() == [
        (str(2**60), 1.0, 1.0, "1", None),
        ("0.5", 0.5, 1.5, "007", True),
    ]


def test_each_int96_column_keeps_the_unit_that_all_of_it_needs(both_ways):
    fine = pa.array([0] * 99 + [1], pa.timestamp("ns"))
    far = [datetime(2024, 3, 5)] * 99 + [datetime(9999, 12, 31)]
    table = pa.table({"p": [0.5] * 100, "fine": fine, "far": far})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    last = Path(both_ways("threshold", "in.parquet", "o.csv")).read_text().splitlines()[-1]
    assert "00:00:00.000000001+0000,9999-12-31" in last


def test_a_file_may_lack_a_column_that_another_requires(both_ways):
    Path("in").mkdir()
    schema = pa.schema([("p", pa.float64()), pa.field("id", pa.int64(), nullable=False)])
    pq.write_table(pa.table({"p": [0.1], "id": [7]}, schema), "in/0.parquet")
    pq.write_table(pa.table({"p": [0.9]}), "in/1.parquet")
    assert pl.read_parquet(both_ways("threshold", "in", "o.parquet"))["id"].to_list() == [7, None]


def test_titles_empty_rows_and_totals_shift_no_decision(both_ways):
    rows = "".join(f"a{at};0,{at % 2 * 9}\n" + "\n" * (at % 7 == 0) for at in range(2000))
    Path("in.csv").write_text(f"Today\nshop;p\n{rows}Total;900\n")
    written = pl.read_csv(both_ways("threshold", "in.csv", "o.csv"))
    assert written["flagged"].to_list() == [False, True] * 1000


@pytest.mark.parametrize("output", ["o.csv", "o.parquet", "o.xlsx"])
@pytest.mark.parametrize("rows", ["a,\n", "a,\n" * 3000], ids=["one", "batches"])
def test_a_bad_row_far_down_leaves_the_old_file(cli, monkeypatch, output, rows):
    policy_of("segments").save("p.json")
    Path("in.csv").write_text("region,p\n" + "a,0.5\n" * 3000 + rows)
    Path(output).write_text("old")
    shrink(monkeypatch)
    assert "line 3002" in cli("apply p.json in.csv --output", output, code=2).stderr
    assert Path(output).read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"p.json", "in.csv", output}


@pytest.mark.parametrize("rows", ["0.9\n", "0.15\n0.9\n", "0.9\n0.1\n0.5\n"])
def test_a_file_that_changes_once_it_is_decided_is_refused(cli, monkeypatch, rows):
    policy_of("threshold").save("p.json")
    Path("in.csv").write_text("p\n0.9\n0.1\n")
    cells = FileTable.cells

    def rewritten(table):
        Path("in.csv").write_text(f"p\n{rows}")
        yield from cells(table)

    monkeypatch.setattr(FileTable, "cells", rewritten)
    assert "rows changed" in cli("apply p.json in.csv --output o.csv", code=2).stderr
    assert not Path("o.csv").exists()
