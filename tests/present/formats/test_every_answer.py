"""Each format holds all that the page does, for every kind of answer."""

import re

import pytest
from answers import KINDS, answer
from reports import figures_in, read

from cutline.metrics.disclosure import hiding_rows
from cutline.present.document import Table
from cutline.present.pages import page
from cutline.present.report.widths import bands

#: The headings of the columns that hold words with digits in them.
WORDS = ("model", "meaning", "action", "amount ", "from ")


@pytest.mark.parametrize("suffix", [".docx", ".md", ".xlsx"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_report_holds_every_sentence_table_and_chart(kind, suffix, tmp_path, undrawn):
    found = read(answer(kind).report(tmp_path / f"report{suffix}"))
    with hiding_rows():
        shown = page(answer(kind))
    document = shown.document
    sections = [*document.record(), *shown.featured, *shown.details]
    blocks = [block for section in sections for block in section.blocks]
    charts = [chart for chart in shown.charts.values() if not chart.is_blank]
    sentences = [
        *(document.heading, *document.alarms, *document.notes, *shown.lead, *shown.terms.values()),
        *(text for card in shown.cards for text in (card.party, card.detail, card.verdict)),
        *(text for card in document.rules for text in (card.value, card.detail)),
        *(text for chart in charts for text in (chart.title, chart.caption)),
        *(section.title or "" for section in sections),
        *(block for block in blocks if isinstance(block, str)),
    ]
    text = found.text
    assert [each for each in sentences if " ".join(each.split()) not in text] == []
    assert [chart.title for chart in undrawn] == [chart.title for chart in charts]
    tables = [block for block in blocks if isinstance(block, Table)]
    if suffix == ".xlsx":
        assert_same_figures(tables, found.tables[1:])
        assert_no_figure_is_text(found.tables)
    else:
        tables = [band for t in tables for band in bands(t)] if suffix == ".docx" else tables
        assert sorted(found.tables) == sorted([list(t.header), *map(list, t.rows)] for t in tables)


def assert_same_figures(tables, sheets):
    for table, (_, *rows) in zip(tables, sheets, strict=True):
        for shown, held in zip(table.rows, rows, strict=True):
            assert figures_in(held) == pytest.approx(figures_in(shown), rel=1e-14)


def assert_no_figure_is_text(tables):
    """Text may have a digit only in a name, and then it starts with a word."""
    for header, *rows in tables:
        for at, heading in enumerate(header):
            texts = [row[at] for row in rows if isinstance(row[at], str)]
            if at == 0:
                assert [text for text in texts if re.match(r"[-+\d]", text)] == []
            elif not heading.startswith(WORDS):
                assert [text for text in texts if re.search(r"\d", text)] == []
