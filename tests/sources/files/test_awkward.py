"""Rows and cells that a reader could take for something else."""

from datetime import date
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from cells import whole
from tables import open_table

import cutline
from cutline import Costs, InputError
from cutline.sources.fields import ReadOptions

SCORE = {"score": ("s", "number")}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="a.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def evaluated(text, score="s", **more):
    return cutline.evaluate("y", score, data=saved(text), **more)


def as_sheet(text):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append([float(c) if c[:1].isdigit() else c or None for c in line.split(",")])
    book.save("a.xlsx")
    return "a.xlsx"


@pytest.mark.parametrize("save", [saved, as_sheet, lambda t: saved(t.translate({44: 59, 46: 44}))])
@pytest.mark.parametrize(
    ("last", "is_case"),
    [
        ("Total,900,0.99", True),
        ("Total,30,0.99", True),
        ("Total,,0.99", True),
        ("Total,15,0.015", True),
        ("Mean,900,0.5", True),
        ("Total,30,0.03", False),
        ("Total,30,0.015", False),
        ("Total,900,", False),
        ("Average,15,0.015", False),
    ],
)
def test_a_totals_row_is_known_by_its_sums_or_its_empty_cells(save, last, is_case):
    path = save(f"shop,amount,s\nNorth,10,0.01\nSouth,20,0.02\n{last}\n")
    table = open_table(path, SCORE, ReadOptions())
    assert len(table.read()) == len(whole(table)) == 2 + is_case
    (note,) = table.notes
    assert note.startswith("Kept" if is_case else "Left out")


@pytest.mark.parametrize("block", [4_000_000, *range(24, 60, 5)])
def test_totals_are_found_wherever_a_block_ends(monkeypatch, block):
    monkeypatch.setattr("cutline.sources.files.parts.BLOCK", block)
    rows = "shop,y,s\n" + "a,0,0.25\n" * 3 + "Sum,1,\n" + "b,1,0.25\n" * 3 + "Total,4,1.5\n\n\n"
    assert sum(map(len, open_table(saved(rows), SCORE, ReadOptions()).batches())) == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m,a,s,y\nTotal,1,200,0,1\nShop,30,0.9,1\n", "line 2 has 5"),
        ("m,a,s,y\nShop,30,0.9,1\nTotal,1,200,0,1\n", "line 3 has 5"),
        ("m,a,s,y\nTotal,1,0.5\nShop,30,0.9,1\n", "line 2 has 3"),
        ('y\ts\tn\n1\t0.9\t"Big\n0\t0.1\tx\n1\t0.2\t24"\n0\t0.3\ty\n', "line 2 .* quotation mark"),
        ('n,y,s\n"Big,1,0.9\n24",0,0.1\n', "line 2 .* quotation mark"),
        ("y\ts\nb\t1\t0.9\na\t0\t0.6\n", "R's write.table"),
        ("r0\t0.9\t1\nr1\t0.6\t0\n", "seems to have no header.*\nAdd a first line"),
        ('{"y":1,"s":0.9}\n{"y":0,"s":0.1,"s":0.95}\n', 'line 2 has the key "s" twice'),
        ('y,s\n1,"[0.1,0.9]"\n0,"[0.4,0.6]"\n', r'"s\[1\]" is the second'),
        ("s,y,s\n0.9,1,0.9\n0.6,0,0.5\n", "could be 2 columns"),
    ],
)
def test_the_true_cause_is_named(text, message):
    with pytest.raises(InputError, match=message):
        evaluated(text)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("s,y,s\n.9,1,.9\n.6,0,.6\n.5,1,.5\n.1,0,.1\n", "s"),
        ("y,s\n1,[0.9]\n0,[0.6]\n1,[0.5]\n0,[0.1]\n", "s"),
        ('y,s\n1,"[0.1, 0.9]"\n0,[0.4 0.6]\n1,"{0.5,0.5}"\n0,[9e-1 1e-1]\n', "s[1]"),
        ("y,s,s[1]\n1,[0],.9\n0,[0],.6\n1,[0],.5\n0,[0],.1\n", "s[1]"),
        ('y,s,n\n1,.9,"1 High St\nLeeds, Yorks, UK"\n0,.6,\n1,.5,\n0,.1,\n', "s"),
        (
            "".join(f'{{"y":{y},"s":[0,{s}],"n":1,"n":2}}\n' for y, s in ["19", "06", "15", "01"]),
            "s[1]",
        ),
    ],
)
def test_these_can_be_read_one_way_only(text, score):
    assert evaluated(text, score).roc_auc == 0.75


@pytest.mark.parametrize(("cell", "message"), [("0.5", "single values"), ("[0.5]", "too short")])
def test_an_element_that_is_not_there_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        evaluated(f"y,s\n1,{cell}\n", "s[1]")


@pytest.mark.parametrize(
    "pair", [("USD 1", "JPY 1"), ("1 EUR", "$1"), ("US$1", "A$1"), ("1원", "1円"), ("1 kr", "1 zł")]
)
def test_two_currencies_are_refused_however_they_are_written(pair):
    with pytest.raises(InputError, match=r"line 2 .* and line 3 .*\n.*one currency"):
        evaluated("y,s,loss\n1,0.1,{}\n1,0.2,{}\n".format(*pair), costs=Costs("loss", 1))


def test_names_that_print_alike_are_one():
    names = ["Café Nord", "Cafe\u0301 Nord", "Café\xa0Nord ", "Café  Nord", "\u200bCafé Nord"]
    table = open_table(saved("\n".join(["g", *names])), {"g": ("g", "text")}, ReadOptions())
    assert set(table.read()["g"]) == {"Café Nord"}


@pytest.mark.parametrize("twin", ["north", "North.", "\uff2eorth"])
def test_segments_that_are_nearly_alike_get_a_note(twin):
    found = cutline.evaluate([1, 0], [0.9, 0.1], by=["North", twin], thresholds=0.5)
    assert "count as two segments" in found.notes[0]


def queued(*times, **more):
    rows = "y,s,t\n" + "".join(f"1,0.{9 - at},{time}\n" for at, time in enumerate(times))
    return cutline.queue("y", "s", time="t", capacity=1, data=saved(rows), **more)


def test_unix_times_are_cut_into_days_in_the_zone_given():
    assert queued(1709546400, 1709582400).total.recall == 0.5
    assert queued(1709546400, 1709582400, timezone="Asia/Seoul").total.recall == 1


@pytest.mark.parametrize(("time", "unit"), [(23439, "spreadsheet days"), (2e9, "Unix seconds")])
def test_the_reading_of_plain_numbers_as_times_is_stated(time, unit):
    assert any(unit in note and "SAS" in note for note in queued(time).notes)


def test_dates_as_sas_writes_them():
    table = open_table(saved("t\n04MAR2024\n4mar24\n"), {"t": ("t", "time")}, ReadOptions())
    assert set(table.read()["t"].dt.date()) == {date(2024, 3, 4)}


@pytest.mark.parametrize("zone", ["Asia/Seoul", None])
def test_a_time_beyond_the_calendar_is_no_time(zone):
    with pytest.raises(InputError, match="not a time in 1 row: line 2"):
        queued("9999-12-31T23:00Z" if zone else "9999-12-31T23:00-05:00", timezone=zone, per="hour")


@pytest.mark.parametrize("before", [0, 1000])
def test_a_line_has_one_limit_wherever_it_is(before):
    def rows(length):
        return evaluated("y,s,n\n" + "0,0.1,a\n" * before + "1,0.9,".ljust(length, "x") + "\n").rows

    assert rows(3_999_999) == before + 1
    with pytest.raises(InputError, match="4,000,000 characters"):
        rows(4_000_000)


def test_scores_that_may_be_confidences_get_a_note():
    labels = [1, 0, 1, 0]
    assert "predicted class" in cutline.evaluate(labels, [0.9, 0.8, 0.7, 0.6]).notes[0]
    assert cutline.evaluate(labels, [0.9, 0.8, 0.7, 0.4]).notes == ()


@pytest.mark.parametrize("argument", ["by", "per_segment"])
def test_too_many_segments_are_refused_before_any_row_is_counted(monkeypatch, argument):
    monkeypatch.setattr("cutline.core.tallies.tallied.TalliedSource.__init__", None)
    ids = list(range(2000))
    with pytest.raises(InputError, match="more than 1,000 values"):
        cutline.decide([1, 0] * 1000, ids, costs=Costs(2, 1), **{argument: ids})


def by_xlsxwriter(rows):
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return "a.xlsx"


def by_openpyxl(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


@pytest.mark.parametrize("save", [by_xlsxwriter, by_openpyxl])
def test_formulas_that_were_never_calculated_stop_only_what_needs_them(save):
    rows = [["id", "s", "loss"], ["a", 0.9, "=B2*9"], ["b", 0.1, "=B3*9"], ["Total", "=SUM(B2:B3)"]]
    table = open_table(save(rows), SCORE, ReadOptions())
    assert table.read()["score"].to_list() == [0.9, 0.1]
    for use in (
        lambda: whole(table),
        open_table("a.xlsx", {"x": ("loss", "number")}, ReadOptions()).read,
    ):
        with pytest.raises(InputError, match=r'"loss" .* never calculated, as in row 2.\nOpen'):
            use()


def test_a_formula_with_a_value_is_read():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "s")
        sheet.write_formula("A2", "=1/4", None, 0.25)
    assert open_table("a.xlsx", SCORE, ReadOptions()).read().item() == 0.25


def test_merged_cells_and_padded_ids_read_as_they_are_shown():
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:D1", "Title")
        sheet.write_row("B2", ["g", "id", "s"])
        sheet.merge_range("B3:B5", "North")
        for row, code in enumerate(["00000", "000\\-00", "0.00"], start=2):
            sheet.write_number(row, 2, 123, book.add_format({"num_format": code}))
            sheet.write_number(row, 3, 0.5)
    table = open_table("a.xlsx", {"g": ("g", "text"), "id": ("id", "text")}, ReadOptions())
    shown = [("North", "00123"), ("North", "001-23"), ("North", "123")]
    assert table.read().rows() == pl.DataFrame(whole(table)).drop("s").rows() == shown
    assert "merged" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class,approve,decline\npositive,100,0\nnegative,0,5\n", "each action a row"),
        ("action,approve,decline\npositive,100,0\nnegative,0,5\n", "each action a row"),
        ("action,positive,negative\napprove,$9,0\ndecline,0,€5\n", r'"decline".*"€5"'),
        ("action,positive,negative\napprove,9,0\ndecline,0,5\nTotal,9,5\n", "row of totals"),
        ("action,positive,negative\napprove,s,0\ndecline,0,5\nTotal,,7\n", "row of totals"),
    ],
)
def test_a_mistake_in_an_actions_table_is_named(text, message):
    with pytest.raises(InputError, match=message):
        cutline.triage("y", "s", data={"y": [1, 0], "s": [0.9, 0.1]}, actions=saved(text))


def test_an_actions_table_is_not_sent_to_options_that_it_does_not_take():
    rows = "action,positive,negative\n승인,9,0\n거절,0,5\n"
    Path("a.csv").write_text(rows, encoding="cp949")
    book = openpyxl.load_workbook(as_sheet(rows))
    book.copy_worksheet(book.active)
    book.save("a.xlsx")
    for path in ("a.csv", "a.xlsx"):
        with pytest.raises(InputError, match="apply only to the rows"):
            cutline.triage([1, 0], [0.9, 0.1], actions=path)
