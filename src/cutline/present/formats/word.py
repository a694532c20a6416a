"""A page as a Word document."""

import datetime
import io
import textwrap
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Mm, Pt, RGBColor

from cutline.core.messages.names import columns
from cutline.core.messages.numbers import Money
from cutline.present.document import Table
from cutline.present.formats.outline import (
    Heading,
    Labelled,
    Picture,
    footer,
    legible,
    outline,
    subtitle,
)
from cutline.present.plotting.stills import png
from cutline.present.report.page import Page
from cutline.present.report.widths import bands, line_width

#: A table of this many rows takes about twenty sheets of paper.
MOST_ROWS = 1_000
#: A table of up to this many rows is not split between sheets.
_SHORT = 12
#: A4, and the width between its margins.
_WIDTH, _HEIGHT, _MARGIN = Mm(210), Mm(297), Mm(20)
_ACROSS = _WIDTH - 2 * _MARGIN
#: The width of a letter in a table, and the most letters that a column of words or a heading asks.
_LETTER, _LONGEST_CELL, _LONGEST_HEADING = Pt(5.4), 36, 14
#: A title of more letters than this is set smaller.
_LONG_TITLE = 90
#: The most characters that a property of the file can have.
_LONGEST_PROPERTY = 255

_FONTS = {"ascii": "Arial", "hAnsi": "Arial", "cs": "Arial", "eastAsia": "Malgun Gothic"}
_INK, _BLUE, _GREY = "1B2433", "1F4E8C", "4A5565"
#: Each style's size, the space before and after it in points, and its colour.
_STYLES = {
    "Normal": (10, 0, 6, _INK),
    "Title": (20, 0, 6, _INK),
    "Subtitle": (10, 0, 12, _GREY),
    "Heading 1": (14, 18, 6, _BLUE),
    "Heading 2": (11.5, 12, 4, _BLUE),
    "Caption": (9, 0, 10, _GREY),
    "Footer": (8, 0, 0, _GREY),
    "Table Text": (9, 1, 1, _INK),
    "Table Figure": (9, 1, 1, _INK),
    "Table End": (4, 0, 2, _INK),
}


def files(page: Page, money: Money, path: Path) -> dict[Path, bytes]:
    """Return the document, with its pictures inside it."""
    word, heading = _blank(), legible(page.document.heading)
    _set_properties(word, heading)
    if columns(heading) > _LONG_TITLE:
        word.styles["Title"].font.size = Pt(13)
    word.add_heading(heading, 0)
    word.add_paragraph(legible(subtitle(page)), "Subtitle")
    for block in outline(page, MOST_ROWS):
        match block:
            case Heading(text, level):
                word.add_heading(legible(text), level)
            case Labelled(label, text):
                paragraph = word.add_paragraph()
                paragraph.add_run(f"{legible(label)}: ", "Strong")
                paragraph.add_run(legible(text))
            case Picture():
                _add_picture(word, block, money)
            case Table():
                for band in bands(block):
                    _add_table(word, band)
            case str():
                word.add_paragraph(legible(block))
    content = io.BytesIO()
    word.save(content)
    return {path: content.getvalue()}


def _blank() -> Document:
    """Return an empty document with its paper, its styles, and a footer that numbers the sheets."""
    word = docx.Document()
    for name in _STYLES.keys() - {style.name for style in word.styles}:
        word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
    for name, (size, before, after, colour) in _STYLES.items():
        style = word.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(colour)
        style.font.italic = False
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = (
            Pt(before),
            Pt(after),
            1.05,
        )
        fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()  # A theme's fonts would win over those that are named.
        fonts.attrib.update({qn(f"w:{script}"): font for script, font in _FONTS.items()})
    word.styles["Title"].font.bold, word.styles["Caption"].font.bold = True, False
    word.styles["Table Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    paper = word.sections[0]
    paper.page_width, paper.page_height = _WIDTH, _HEIGHT
    paper.left_margin = paper.right_margin = paper.top_margin = paper.bottom_margin = _MARGIN
    line = paper.footer.paragraphs[0]
    line.add_run(f"{footer()} Page ")
    line.add_run().element.addnext(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return word


def _set_properties(word: Document, title: str) -> None:
    """Replace the properties that come with python-docx's template."""
    properties = word.core_properties
    properties.title = textwrap.shorten(title, _LONGEST_PROPERTY)
    properties.author, properties.comments = "cutline", ""
    properties.created = properties.modified = datetime.datetime.now(datetime.UTC)


def _add_picture(word: Document, picture: Picture, money: Money) -> None:
    paragraph = word.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    width = _ACROSS if picture.chart.wide else _ACROSS * 4 // 5
    run = paragraph.add_run()
    run.add_picture(io.BytesIO(png(picture.chart, money)), width=width)
    run.element.xpath(".//wp:docPr")[0].set("descr", legible(picture.alt_text))
    word.add_paragraph(legible(picture.chart.caption), "Caption")


def _add_table(word: Document, table: Table) -> None:
    grid = word.add_table(0, len(table.header), "Light List Accent 1")
    grid.autofit = False
    for column, width in zip(grid.columns, _widths(table), strict=True):
        column.width = width
    styles = [
        word.styles["Table Text" if at == 0 or at in table.names else "Table Figure"].style_id
        for at in range(len(table.header))
    ]
    for number, texts in enumerate([table.header, *table.rows]):
        row = grid.add_row()
        settings = row._tr.get_or_add_trPr()  # noqa: SLF001 (python-docx offers neither setting)
        settings.append(OxmlElement("w:cantSplit"))
        if number == 0:
            settings.append(OxmlElement("w:tblHeader"))
        is_kept = number == 0 or number < len(table.rows) <= _SHORT
        for cell, text, style in zip(row.cells, texts, styles, strict=True):
            paragraph = cell.paragraphs[0]
            # To set `paragraph.style` would search all the styles for each cell.
            paragraph.paragraph_format.element.style = style
            paragraph.paragraph_format.keep_with_next = is_kept or None
            run = paragraph.add_run(legible(text))
            if number == 0:
                run.font.color.rgb = RGBColor.from_string("FFFFFF")
    word.add_paragraph(style="Table End")  # Word would join two tables that touch.


def _widths(table: Table) -> list[Emu]:
    """Give each column the room that its text asks. Words wrap, so they give way before figures."""
    asked = []
    for heading, *cells in zip(table.header, *table.rows, strict=True):
        letters = max([min(columns(heading), _LONGEST_HEADING), *map(line_width, cells)])
        asked.append(_LETTER * (min(letters, _LONGEST_CELL) + 2))
    excess = max(sum(asked) - _ACROSS, 0)
    asked[0] = max(asked[0] - excess, min(asked[0], _LETTER * _LONGEST_HEADING))
    scale = min(_ACROSS / sum(asked), 1.5)
    return [Emu(int(width * scale)) for width in asked]
