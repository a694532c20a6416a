"""The files of a report: their pictures, their form, users' text in them, and what they replace."""

import subprocess
import sys
import zipfile
from urllib.parse import unquote

import docx
import numpy as np
import openpyxl
import polars as pl
import pytest
from answers import answer
from reports import markdown_tokens, read

import cutline
from cutline.core.messages.wording import quote
from cutline.present.formats import word

SUFFIXES = [".docx", ".md", ".xlsx"]
NAMES = [
    *("007", "1e5", "2024-01", "=1+1", "{=1+1}", "@x", "5%", "서울 강남"),
    *("http://a.b/c", "a|b", "a\\", "# 1. x", "it's: a/b?"),
    *("<b>x</b>", "<r>&</r>", "$x$", "*a* _b_ `c` ~~d~~", "[a](b)", "&amp;"),
]
RANDOM = np.random.default_rng(0)
ROWS = pl.DataFrame({"score": RANDOM.random(600)}).with_columns(
    fraud=pl.col("score") > RANDOM.random(600), id=pl.int_range(600)
)
COSTS = cutline.Costs(fn=10, fp=5)


def decide(**more):
    return cutline.decide("fraud", "score", **{"data": ROWS, "costs": COSTS, **more})


def by(names):
    return decide(by=np.resize(names, ROWS.height))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_names_of_segments_stay_text(suffix, tmp_path, undrawn):
    tables = read(by([*NAMES, "a\x01b"]).report(tmp_path / f"r{suffix}")).tables
    (segments,) = (table for table in tables if "positives" in table[0])
    assert sorted(row[0] for row in segments[1:]) == sorted([*NAMES, "a\ufffdb"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_names_of_models_stay_text_in_sentences_and_titles(suffix, tmp_path, undrawn):
    first, second = "<i>[a]*b*:/\\'|$", "=1+1"
    scores = {first: ROWS["score"], second: -ROWS["score"]}
    found = read(cutline.compare(ROWS["fraud"], scores).report(tmp_path / f"r{suffix}"))
    assert f"{quote(first)} minus {quote(second)}" in found.paragraphs
    assert any([first, second] == table[0][1:] for table in found.tables)


def test_the_names_of_actions_stay_text_and_a_workbook_has_no_formula(tmp_path, undrawn):
    actions = {
        "007": {"positive": "amount", "negative": 0},
        "=1+1": {"positive": 3, "negative": 3},
        "1e5": {"positive": 0, "negative": 10},
    }
    rows = ROWS.with_columns(amount=5 + pl.col("id") % 10)
    triage = cutline.triage("fraud", "score", data=rows, actions=actions, rank_by="expected-loss")
    path = triage.report(tmp_path / "r.xlsx")
    (grid,) = (table for table in read(path).tables if table[0][0] == "score")
    assert {action for row in grid[1:] for action in row[1:]} == set(actions)
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.rows for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n", "d"}


def test_markdown_links_to_its_own_pictures_and_escapes_dollars(tmp_path):
    decision = decide(currency="$")
    linked = []
    for name in ("결정 (1).md", "b.md"):
        tokens = markdown_tokens(decision.report(tmp_path / name))
        images = [c for token in tokens for c in token.children or () if c.type == "image"]
        assert len(images) == len(decision.figures())
        assert all(image.content.startswith("Chart: ") for image in images)
        linked += [tmp_path / unquote(image.attrs["src"]) for image in images]
    assert sorted(linked) == sorted(tmp_path.glob("*.png"))
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in linked)
    text = (tmp_path / "b.md").read_text("utf-8")
    assert text.count("$") == text.count("\\$") > 0


def test_a_word_file_has_headings_repeated_headers_alt_text_and_tables_that_fit(tmp_path):
    comparison = answer("compare, 12 models")
    found = docx.Document(comparison.report(tmp_path / "r.docx"))
    titles = [each.text for each in found.paragraphs if each.style.name == "Heading 1"]
    assert titles == ["Costs", "Assumptions", "Evidence", "Charts", "Terms"]
    paper = found.sections[0]
    for table in found.tables:
        width = sum(column.width for column in table.columns)
        assert width <= 1.001 * (paper.page_width - paper.left_margin - paper.right_margin)
        assert table.rows[0]._tr.xpath("w:trPr/w:tblHeader")
        assert table.cell(1, 1).paragraphs[0].style.paragraph_format.alignment.name == "RIGHT"
    assert len(found.element.xpath("//wp:docPr[@descr]")) == len(comparison.figures())


def test_a_long_table_in_word_says_where_it_ends(tmp_path, undrawn, monkeypatch):
    monkeypatch.setattr(word, "MOST_ROWS", 10)
    found = read(by(NAMES).report(tmp_path / "r.docx"))
    assert f"Only the first 10 of {len(NAMES)} rows are shown." in found.text
    assert max(map(len, found.tables)) == 11


@pytest.mark.parametrize("suffix", [".docx", ".xlsx"])
def test_a_file_names_no_folder(suffix, tmp_path, undrawn):
    ROWS.write_csv(tmp_path / "rows.csv")
    with zipfile.ZipFile(
        decide(data=tmp_path / "rows.csv").report(tmp_path / f"r{suffix}")
    ) as file:
        content = b"".join(map(file.read, file.namelist()))
    assert b"rows.csv" in content
    assert b"<dc:creator>cutline<" in content
    assert tmp_path.name.encode() not in content


def test_a_picture_that_cannot_be_written_leaves_no_file(tmp_path, undrawn):
    (tmp_path / "r-roc.png").mkdir()
    (tmp_path / "r.md").write_text("old")
    with pytest.raises(cutline.InputError, match=r"r-roc\.png: it is not an ordinary file"):
        decide().report(tmp_path / "r.md")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["r-roc.png", "r.md"]
    assert (tmp_path / "r.md").read_text() == "old"


@pytest.mark.parametrize("name", ["rows.xlsx", "outcomes.xlsx"])
def test_a_report_never_replaces_an_input(cli, tmp_path, name):
    ROWS.drop("fraud").write_excel("rows.xlsx")
    ROWS.drop("score").write_excel("outcomes.xlsx")
    before = (tmp_path / name).read_bytes()
    with pytest.raises(cutline.InputError, match="is an input too"):
        decide(data="rows.xlsx", outcomes="outcomes.xlsx", key="id").report(tmp_path / name)
    command = "evaluate rows.xlsx --label fraud --score score --outcomes outcomes.xlsx --key id"
    assert "is an input too" in cli(command, "--report", name, code=2).stderr
    assert (tmp_path / name).read_bytes() == before


def test_no_library_of_a_format_is_imported_until_it_is_used():
    code = "import sys, cutline.cli, cutline.present.formats.writing; "
    code += "print(sorted({'docx', 'xlsxwriter', 'matplotlib', 'jinja2'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_table_of_intervals_stays_whole_in_word(tmp_path):
    dear = cutline.Costs(fn=100, fp=50)
    decision = cutline.decide(
        "fraud", "score", data=ROWS, costs=dear, current=0.9, volume="20k/day"
    )
    tables = read(decision.report(tmp_path / "x.docx")).tables
    (header, day, *_), *others = [table for table in tables if table[1][0] == "a day"]
    assert header == ["", "rows", "cost", "saving", "alerts"]
    assert day[2].split("\n")[1].startswith("(")
    assert not others
