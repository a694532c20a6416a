"""A page as an Excel workbook: a summary, a sheet for each table, and one of pictures."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import xlsxwriter

from cutline.core.messages.numbers import Money
from cutline.present.document import Card, Section, Table
from cutline.present.formats import outline
from cutline.present.formats.cells import columns_of
from cutline.present.formats.sheet import Sheet
from cutline.present.plotting.stills import png
from cutline.present.report.page import Page
from cutline.present.report.widths import MOST_TABLE_ROWS

_UNTITLED = "Main figures"
#: Excel's limit on a sheet's name, and what is left out of one, of which Excel refuses some.
_LONGEST_NAME = 31
_NOT_IN_NAMES = re.compile(r"[^\w ,.%-]|[\U00010000-\U0010ffff]")


def files(page: Page, money: Money, path: Path) -> dict[Path, bytes]:
    """Return the workbook, with its pictures inside it."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": outline.legible(page.document.heading), "author": "cutline"})
        summary = Sheet(book, "Summary")
        _add_advice(summary, page, money)
        sections = [*page.document.record(), *outline.evidence(page)]
        titles: dict[str, str] = {}
        # A section with no title would seem to belong to the one before it.
        for section in sorted(sections, key=lambda section: bool(section.title)):
            if section.table is None:
                summary.add_section(section.title, section.opening)
        for section in sections:
            _add_tables(book, section, money, titles)
        if pictures := outline.pictures(page):
            charts, titles["Charts"] = Sheet(book, "Charts"), "Charts"
            for picture in pictures:
                charts.add_picture(picture, png(picture.chart, money))
        summary.add_links("Sheets", titles)
        summary.add_section("Terms", [outline.Labelled(*term) for term in page.terms.items()])
        summary.add_section(None, [outline.footer()])
    return {path: content.getvalue()}


def _add_advice(sheet: Sheet, page: Page, money: Money) -> None:
    cards = list(columns_of(_card_table(page.cards), money))
    sheet.fit(cards)
    sheet.add_text(page.document.heading, "title")
    sheet.add_text(outline.subtitle(page), "quiet")
    sheet.add_section(None, outline.advice(page))
    if cards:
        sheet.add_table(cards)
    said = [(card.party, filter(None, (card.detail, card.verdict))) for card in page.cards]
    details = [outline.Labelled(party, text) for party, texts in said for text in texts]
    sheet.add_section(None, [*details, *outline.notes(page)])


def _card_table(cards: Sequence[Card]) -> Table:
    has_intervals = any(card.interval for card in cards)
    rows = []
    for card in cards:
        where, _, ends = card.interval.rpartition(": ")
        row: dict[str, str | None] = {"": card.party, "figure": card.value, "meaning": card.meaning}
        rows.append(row | ({"interval": where, "range": ends} if has_intervals else {}))
    return Table.of(rows, names=(0, 2, 3))


def _add_tables(
    book: xlsxwriter.Workbook, section: Section, money: Money, titles: dict[str, str]
) -> None:
    """Give each table a sheet, with the section's sentences under it, and enter it in `titles`."""
    blocks, title = list(outline.within(section, MOST_TABLE_ROWS)), section.title or _UNTITLED
    for table in (block for block in blocks if isinstance(block, Table)):
        name = f"{len(titles) + 1} {_NOT_IN_NAMES.sub('', title)}"[:_LONGEST_NAME].rstrip()
        titles[name] = title
        sheet = Sheet(book, name)
        sheet.add_titled_table(title, list(columns_of(table, money)))
        sheet.add_section(None, [block for block in blocks if isinstance(block, str)])
