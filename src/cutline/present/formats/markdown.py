"""A page as Markdown, with GitHub's tables, and its pictures beside it."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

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
from cutline.present.report.widths import MOST_TABLE_ROWS

#: What can start markup anywhere in a line, with the dollar of a formula.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$]")
#: The place of a mark that would make a paragraph a list or a rule.
_LIST_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))")


def files(page: Page, money: Money, path: Path) -> dict[Path, bytes]:
    """Return the text, and each picture under the text's name followed by the figure's."""
    pictures = {}
    parts = [f"# {_escaped(page.document.heading)}", _paragraph(subtitle(page))]
    for block in outline(page, MOST_TABLE_ROWS):
        match block:
            case Heading(text, level):
                parts.append(f"#{'#' * level} {_escaped(text)}")
            case Labelled(label, text):
                parts.append(f"**{_escaped(label)}:** {_escaped(text)}")
            case Picture(name, chart):
                beside = path.with_name(f"{path.stem}-{name}.png")
                pictures[beside] = png(chart, money)
                link = quote(beside.name, errors="surrogateescape")
                parts += [f"![{_escaped(block.alt_text)}]({link})", _paragraph(chart.caption)]
            case Table():
                parts.append(_table(block))
            case str():
                parts.append(_paragraph(block))
    text = "\n\n".join([*filter(None, parts), "---", footer()])
    return {path: f"{text}\n".encode(), **pictures}


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    sides = (":--" if at == 0 or at in table.names else "--:" for at in range(len(table.header)))
    rows = (line(map(_escaped, row)) for row in table.rows)
    return "\n".join([line(map(_escaped, table.header)), line(sides), *rows])


def _paragraph(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\", _escaped(text))


def _escaped(text: str) -> str:
    """Return text on one line, in which nothing is read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(legible(text).split()))
