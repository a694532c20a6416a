"""A page in the order in which a document is read: the advice, the record, then the evidence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from cutline.metrics.disclosure import rows_are_hidden
from cutline.present.chart import Chart
from cutline.present.document import Card, Section, Table
from cutline.present.report.page import Page
from cutline.version import __version__

#: What XML 1.0 refuses, and the other control characters but for white space.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Heading:
    """A title. Level 1 is the highest under the advice."""

    text: str
    level: int


@dataclass(frozen=True)
class Labelled:
    """A paragraph that opens with a few words in bold."""

    label: str
    text: str


@dataclass(frozen=True)
class Picture:
    """A chart, with its name among the answer's figures."""

    name: str
    chart: Chart

    @property
    def alt_text(self) -> str:
        """What a screen reader says in its place."""
        return f"Chart: {self.chart.title}"


Block: TypeAlias = Heading | Labelled | Picture | Table | str


def outline(page: Page, most_rows: int) -> Iterator[Block]:
    """Give all that follows the page's heading, with at most so many rows in a table."""
    yield from advice(page)
    yield from (Labelled(card.party, _card_text(card)) for card in page.cards)
    yield from notes(page)
    yield from _sections(page.document.record(), 1, most_rows)
    yield Heading("Evidence", 1)
    # A section with no title would seem to belong to the one before it.
    sections = sorted(evidence(page), key=lambda section: bool(section.title))
    yield from _sections(sections, 2, most_rows)
    if drawn := pictures(page):
        yield Heading("Charts", 1)
    for picture in drawn:
        yield from (Heading(picture.chart.title, 2), picture)
    if terms := page.terms:
        yield Heading("Terms", 1)
    yield from (Labelled(name, meaning) for name, meaning in terms.items())


def advice(page: Page) -> list[Labelled | str]:
    """Return the alarms, the paragraphs under the heading, any rival rules, and the next steps."""
    document = page.document
    unsaid = [sentence for section in page.details for sentence in section.opening]
    return [
        *(Labelled("Alarm", alarm) for alarm in document.alarms),
        *page.lead,
        *(Labelled(card.party, f"{card.value}. {card.detail}") for card in document.rules),
        *(step for step in document.next_steps if step in unsaid),
    ]


def evidence(page: Page) -> list[Section]:
    """Return the sections that were asked for and then the others, without the next steps."""
    return [each.without(page.document.next_steps) for each in (*page.featured, *page.details)]


def notes(page: Page) -> list[Labelled]:
    """Return what a reader should know before trusting the figures."""
    return [Labelled("Note", note) for note in page.document.notes]


def pictures(page: Page) -> list[Picture]:
    """Return the charts that have something to draw."""
    return [Picture(name, chart) for name, chart in page.charts.items() if not chart.is_blank]


def subtitle(page: Page) -> str:
    """Name the kind of answer, and the file and columns that it rests on."""
    return " · ".join(filter(None, [page.document.title, page.source]))


def footer() -> str:
    """Say what made the file, and whether it is fit to be sent on."""
    holds = "This report holds summed counts, not rows."
    if not rows_are_hidden():
        holds = "This report draws every score, so a reader may work out single rows from it."
    return f"Made with cutline {__version__}. {holds}"


def within(section: Section, most_rows: int) -> Iterator[Table | str]:
    """Give a section's blocks, with any table that is too long cut short, and said to be."""
    for block in section.blocks:
        if isinstance(block, Table) and len(block.rows) > most_rows:
            yield replace(block, rows=block.rows[:most_rows])
            yield (
                f"Only the first {most_rows:,} of {len(block.rows):,} rows are shown. "
                "The JSON output has them all."
            )
        else:
            yield block


def legible(text: str) -> str:
    r"""Return text with a mark in place of each character that a document cannot hold.

    >>> legible("a\x00b\tc")
    'a�b\tc'
    """
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def _sections(sections: Iterable[Section], level: int, most_rows: int) -> Iterator[Block]:
    for section in sections:
        if section.title:
            yield Heading(section.title, level)
        yield from within(section, most_rows)


def _card_text(card: Card) -> str:
    figure = "" if card.value in ("", "–") else card.value
    # A meaning is either the end of its figure's sentence, or a sentence of its own.
    opening = f"{figure}{'. ' if card.meaning[:1].isupper() else ' '}{card.meaning}"
    parts = (opening if figure else "", card.detail, card.interval, card.verdict)
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part) or "not known."
