"""Reports as other programs read them: python-docx, openpyxl and a CommonMark parser."""

import datetime
import io
import re
from typing import NamedTuple

import docx
import openpyxl
from markdown_it import MarkdownIt
from PIL import Image


class Read(NamedTuple):
    """A report's paragraphs, and each table's rows of cells."""

    paragraphs: list
    tables: list

    @property
    def text(self):
        cells = [str(cell) for table in self.tables for row in table for cell in row]
        return " ".join(" ".join([*self.paragraphs, *cells]).split())


def without_drawing(monkeypatch):
    """Put a dot in place of each picture, and return the list to which their charts are added."""
    dot, charts = io.BytesIO(), []
    Image.new("RGB", (2, 1)).save(dot, "png")

    def png(chart, money):
        charts.append(chart)
        return dot.getvalue()

    for name in ("markdown", "word", "workbook"):
        monkeypatch.setattr(f"cutline.present.formats.{name}.png", png)
    return charts


def read(path):
    return {".docx": _word, ".md": _markdown, ".xlsx": _workbook}[path.suffix](path)


def _word(path):
    word = docx.Document(path)
    tables = [[[cell.text for cell in row.cells] for row in t.rows] for t in word.tables]
    return Read([paragraph.text for paragraph in word.paragraphs], tables)


def markdown_tokens(path):
    return MarkdownIt().enable(["table", "strikethrough"]).parse(path.read_text("utf-8"))


def _markdown(path):
    found, inside = Read([], []), None
    for token in markdown_tokens(path):
        if token.type == "table_open":
            found.tables.append([])
        elif token.type == "tr_open":
            found.tables[-1].append([])
        elif token.type == "inline":
            text = "".join(child.content for child in token.children if child.type == "text")
            (found.tables[-1][-1] if inside in ("th", "td") else found.paragraphs).append(text)
        inside = token.tag
    return found


def _workbook(path):
    """A table runs from a row with a fill to the next row that is empty."""
    found = Read([], [])
    for sheet in openpyxl.load_workbook(path):
        width = 0
        for row in sheet.iter_rows():
            if filled := sum(cell.fill.fill_type == "solid" for cell in row):
                width = filled
                found.tables.append([])
            elif all(cell.value is None for cell in row):
                width = 0
            if width:
                found.tables[-1].append(["" if c.value is None else c.value for c in row[:width]])
            elif row[0].value:
                found.paragraphs.append(row[0].value)
    return found


def figures_in(cells):
    """Every number that some cells hold or spell, in order, with a percentage as a share."""
    found = []
    for cell in cells:
        if isinstance(cell, datetime.datetime):
            cell = cell.date().isoformat()
        if not isinstance(cell, str):
            found.append(float(cell))
            continue
        for sign, digits, percent in re.findall(r"(-?)₩?(\d[\d,]*\.?\d*(?:e-\d+)?)(%?)", cell):
            found.append(float(sign + digits.replace(",", "")) / (100 if percent else 1))
    return found
