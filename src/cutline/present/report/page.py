"""An answer's document, arranged as a page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from cutline.core.messages.wording import capitalised
from cutline.core.rows.origin import Origin
from cutline.present.chart import Chart
from cutline.present.document import Card, Document, Section, Table
from cutline.present.report.terms import TERMS


@dataclass(frozen=True)
class Page:
    """A first screen in plain words, then charts, then the rest of what the answer says."""

    document: Document
    #: The file and the columns that the answer rests on.
    source: str
    #: The paragraphs under the headline.
    lead: Sequence[str]
    cards: Sequence[Card]
    charts: Mapping[str, Chart]
    #: The sections that were asked for, and the others, less what the first screen has said.
    featured: Sequence[Section]
    details: Sequence[Section]

    @classmethod
    def of(cls, document: Document, origin: Origin) -> "Page":
        """Arrange a document."""
        sections = [Section(None, document.next_steps), *document.sections()]
        in_cards = [str(card) for card in document.rules]
        reason = [f"{capitalised(document.reason)}."] if document.reason else []
        opening = [s for s in (*reason, *document.summary, *document.remarks) if s not in in_cards]
        said: list[str | Table] = [*opening, *in_cards]
        leading = [section.without(said).opening for section in sections if section.leads]
        said += [sentence for sentences in leading for sentence in sentences]
        lead = [*opening, *map(" ".join, leading), *document.page_remarks]
        rest = [part for section in sections if (part := section.without(said)).blocks]
        return cls(
            document,
            _source(origin),
            [paragraph for paragraph in lead if paragraph],
            document.cards(),
            # A control may yet give a blank chart something to draw.
            {n: c for n, c in document.charts().items() if document.controls or not c.is_blank},
            [section for section in rest if section.asked],
            [section for section in rest if not section.asked],
        )

    @property
    def terms(self) -> dict[str, str]:
        """The meaning of each term that the page uses."""
        captions = [(chart.title, chart.caption) for chart in self.charts.values()]
        text = repr(
            (self.document.headline, self.lead, self.cards, self.featured, self.details, captions)
        )
        return {
            name: meaning
            for words, name, meaning in TERMS
            if re.search(rf"\b({words})", text, re.IGNORECASE)
        }


def _source(origin: Origin) -> str:
    names = [PurePath(origin.file).name if origin.file else None]
    names += [
        f"{role}: {name}" for role in ("label", "score") if (name := origin.columns.get(role))
    ]
    return " · ".join(filter(None, names))
