"""A worksheet that is filled from the top down, in which text is never read as a formula."""

import datetime
import io
import itertools
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import xlsxwriter
from xlsxwriter.image import Image

from cutline.core.messages.names import columns
from cutline.present.formats.cells import Cell, Column
from cutline.present.formats.outline import Labelled, Picture, legible

_STYLES: dict[str, dict[str, Any]] = {
    "text": {},
    "quiet": {"font_color": "#4A5565"},
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 13, "font_color": "#1F4E8C"},
    "header": {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F4E8C", "valign": "bottom"},
    "link": {"font_color": "#1F4E8C", "underline": 1, "text_wrap": False},
}
#: Widths in letters: of a sentence, of a column that holds no table, and of the widest that does.
_ACROSS, _PLAIN, _WIDEST = 90, 9, 44
#: A heading wraps at this many letters.
_HEADING = 14
#: No row can be over 409 points high, so a longer text goes on in the next.
_MOST_LETTERS = 1_000
#: A row's height, a letter's width and a picture's, in pixels.
_ROW, _LETTER, _PICTURE = 20, 7, 580
_A4 = 9


class Sheet:
    """One sheet of a workbook. Its table, if it has one, sets the widths of its columns."""

    def __init__(self, book: xlsxwriter.Workbook, name: str) -> None:
        self._book, self._sheet = book, book.add_worksheet(name)
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._widths: list[int] = []
        self._row = 0
        self._breaks: list[int] = []
        self._sheet.hide_gridlines(2)
        self._sheet.set_paper(_A4)
        self._sheet.fit_to_pages(1, 0)

    def add_text(self, text: str, style: str = "text") -> None:
        """Write a paragraph across several columns, in a row that is high enough for it."""
        widths = itertools.accumulate(itertools.chain(self._widths, itertools.repeat(_PLAIN)))
        last, across = next((at, sum_) for at, sum_ in enumerate(widths) if sum_ >= _ACROSS)
        size, look = _STYLES[style].get("font_size", 11), self._format(style)
        for part in textwrap.wrap(legible(text), _MOST_LETTERS):
            self._sheet.merge_range(self._row, 0, self._row, last, "", look)
            self._sheet.write_string(self._row, 0, part, look)
            lines = math.ceil(columns(part) * (size / 11) ** 1.2 / min(across, _ACROSS))
            self._sheet.set_row(self._row, 1.36 * size * lines + 3)
            self._row += 1

    def add_section(self, title: str | None, paragraphs: Sequence[Labelled | str]) -> None:
        """Write some paragraphs and their title, and leave a row empty after them."""
        if not paragraphs:
            return
        if title:
            self.add_text(title, "heading")
        for each in paragraphs:
            self.add_text(each if isinstance(each, str) else f"{each.label}: {each.text}")
        self._row += 1

    def add_links(self, title: str, sheets: Mapping[str, str]) -> None:
        """List some sheets, each as a link that shows its title."""
        self.add_text(title, "heading")
        for name, text in sheets.items():
            target = f"internal:'{name}'!A1"
            self._sheet.write_url(self._row, 0, target, self._format("link"), legible(text))
            self._row += 1
        self._row += 1

    def add_titled_table(self, title: str, table: Sequence[Column]) -> None:
        """Write a table under a title, and keep its header in view and on each printed page."""
        self.fit(table)
        self.add_text(title, "heading")
        self._sheet.freeze_panes(self._row + 1, 0)
        self._sheet.repeat_rows(self._row)
        self.add_table(table)

    def add_table(self, table: Sequence[Column]) -> None:
        """Write a header and its rows. A column of figures stands to the right."""
        lines = (
            len(textwrap.wrap(column.heading, width - 3 or 1))
            for column, width in zip(table, self._widths, strict=True)
        )
        self._sheet.set_row(self._row, 15 * max(1, *lines) + 3)
        for at, column in enumerate(table):
            has_figures = any(cell.number_format for cell in column.cells)
            side = "right" if has_figures and at else "left"
            self._write(self._row, at, Cell(column.heading), "header", side)
            for row, cell in enumerate(column.cells, self._row + 1):
                self._write(row, at, cell, "text", side)
        self._row += len(table[0].cells) + 2

    def add_picture(self, picture: Picture, content: bytes) -> None:
        """Write a chart's title and caption, and put its picture under them."""
        # A picture that spanned several columns would stretch with the reader's font.
        self._widths = [_PICTURE // _LETTER + 2]
        self._sheet.set_column(0, 0, *self._widths)
        self.add_text(picture.chart.title, "heading")
        self.add_text(picture.chart.caption, "quiet")
        image = Image(io.BytesIO(content))
        scale = _PICTURE / image.width * image.x_dpi / 96  # Excel sizes a picture by its density.
        options = {"x_scale": scale, "y_scale": scale, "description": legible(picture.alt_text)}
        self._sheet.insert_image(self._row, 0, image, options)
        self._row += math.ceil(_PICTURE * image.height / image.width / _ROW) + 1
        self._breaks.append(self._row)
        self._sheet.set_h_pagebreaks(self._breaks)

    def fit(self, table: Sequence[Column]) -> None:
        """Make the columns as wide as a table needs. Do this before any text is written."""
        self._widths = []
        for at, column in enumerate(table):
            letters = max([min(columns(column.heading), _HEADING), *map(columns, column.texts)])
            self._widths.append(min(letters + 3, _WIDEST))
            self._sheet.set_column(at, at, self._widths[-1])

    def _write(self, row: int, column: int, cell: Cell, style: str, side: str) -> None:
        indent = int(side == "left" and column > 0)
        look = self._format(style, align=side, indent=indent, num_format=cell.number_format or "@")
        match cell.value:
            case "":
                self._sheet.write_blank(row, column, None, look)
            case str(text):
                self._sheet.write_string(row, column, legible(text), look)
            case datetime.datetime() as day:
                self._sheet.write_datetime(row, column, day, look)
            case number:
                self._sheet.write_number(row, column, number, look)

    def _format(self, style: str, **more: Any) -> Any:
        key = (style, *more.items())
        if key not in self._formats:
            look = {"text_wrap": True, "valign": "top", **_STYLES[style], **more}
            self._formats[key] = self._book.add_format(look)
        return self._formats[key]
