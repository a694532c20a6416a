"""Choosing what of an answer fits on one screen, and what is left for its details."""

from dataclasses import dataclass, replace
from typing import Self

from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import counted, listing, speaks_flags
from cutline.present.document import Document, Section, Table
from cutline.present.terminal import WIDTH, layout, narrowed, wrapped

MOST_LINES = 20
#: So many alarms come before the table, and so many of its rows before any remark.
_FIRST_ALARMS, _FIRST_ROWS = 2, 7
_FEWEST_ROWS = 3


@dataclass(frozen=True)
class Screen:
    """The advice, its worth and the next steps, with as much else as fits in 20 lines."""

    document: Document
    #: The sentences that there is room for, and the rows of the table.
    sentences: frozenset[str] = frozenset()
    rows: int = 0

    @classmethod
    def of(cls, document: Document) -> Self:
        """Fill a screen, taking each part in the order of its importance if it still fits."""
        screen, alarms = cls(document), list(document.alarms)
        notes = sorted(document.notes, key=lambda note: not isinstance(note, Caveat))
        captions = [b for each in screen.exhibits for b in each.blocks if isinstance(b, str)]
        legends = [caption for caption in captions if len(caption) <= WIDTH]
        screen = screen.with_sentences(alarms[:_FIRST_ALARMS]).with_rows(_FEWEST_ROWS)
        if not screen.rows and screen.table:  # There is no room for what they explain.
            legends = captions = []
        screen = screen.with_sentences(legends).with_rows(_FIRST_ROWS)
        screen = screen.with_sentences([*alarms[_FIRST_ALARMS:], *notes, *captions])
        return screen.with_sentences(list(document.remarks)).with_rows(MOST_LINES)

    def text(self, *, notes: bool = True, pointer: bool = True, styled: bool = False) -> str:
        """Return the screen: with its `notes`, and with a `pointer` to the details."""
        closing = self._closing(notes=notes, pointer=pointer)
        lines = layout(self._body, styled=styled).split("\n")
        ending = ["", *(line for sentence in closing for line in wrapped(sentence))]
        if len(lines) + len(ending) > MOST_LINES:  # The advice alone is too long.
            lines = [*lines[: max(MOST_LINES - len(ending) - 1, 1)], "..."]
        return "\n".join([*lines, *ending][:MOST_LINES]).rstrip()

    def rest(self, *, notes: bool = True) -> list[Section]:
        """Return all that the screen leaves out."""
        document = self.document
        always = [document.advice, *document.summary]
        said: list[str | Table] = [*self.sentences, *document.next_steps]
        if self.fits:
            said += always
        if (
            self.table
            and self.rows
            and _names(narrowed(self.table.head(self.rows))) == _names(self.table)
        ):
            said.append(self.table)
        sections = document.sections()
        placed = [block for section in sections for block in section.blocks]
        parts = [
            Section(None, [*always, *document.remarks]).without(placed),
            Section("Alarms", document.alarms),
            *sections,
            Section("Notes", document.notes if notes else ()),
        ]
        return [part.without(said) for part in parts]

    @property
    def exhibits(self) -> list[Section]:
        """The exhibits up to the first that has a table."""
        exhibits = list(self.document.exhibits)
        last = next((at for at, each in enumerate(exhibits) if each.table), len(exhibits))
        return exhibits[: last + 1]

    @property
    def table(self) -> Table | None:
        """The one table that the screen may show."""
        return next((each.table for each in self.exhibits if each.table), None)

    @property
    def _body(self) -> list[Section]:
        document, table = self.document, self.table
        alarms = [f"Alarm: {alarm}" for alarm in document.alarms if alarm in self.sentences]
        parts = [Section(None, [document.advice, *document.summary, *alarms])]
        for exhibit in self.exhibits:
            blocks: list[str | Table] = []
            for block in exhibit.blocks:
                if block is table and self.rows:
                    blocks.append(narrowed(block.head(self.rows)))
                elif isinstance(block, str) and block in self.sentences:
                    blocks.append(block)
            parts.append(Section(exhibit.title, blocks))
        return parts

    def _closing(self, *, notes: bool, pointer: bool) -> list[str]:
        document = self.document
        lines = [remark for remark in document.remarks if remark in self.sentences]
        lines += [*document.next_steps, document.how_to_save]
        if notes:
            lines += [f"Note: {note}" for note in document.notes if note in self.sentences]
        if pointer:
            lines.append(self._pointer(notes=notes))
        return [line for line in lines if line]

    def _pointer(self, *, notes: bool) -> str:
        """Say where the rest is, and name any alarms, notes and asked-for tables among it."""
        document, parts = self.document, []
        for kind, every in (("alarm", document.alarms), ("note", document.notes if notes else ())):
            if left := sum(each not in self.sentences for each in every):
                parts.append(counted(left, kind if left == len(every) else f"more {kind}"))
        shown = self.exhibits if self.rows else []
        unseen = (each for each in document.exhibits if each.blocks and each not in shown)
        parts += dict.fromkeys(each.asked for each in unseen if each.asked)
        how = "add --details" if speaks_flags.get() else "see .details()"
        return f"For {listing([*parts, 'the rest'] if parts else [document.more])}, {how}."

    @property
    def fits(self) -> bool:
        """Whether the screen has at most 20 lines."""
        return self.height <= MOST_LINES

    @property
    def height(self) -> int:
        """The number of lines, with the notes and the pointer."""
        closing = Section(None, self._closing(notes=True, pointer=True))
        return layout([*self._body, closing]).count("\n") + 1

    def with_sentences(self, sentences: list[str]) -> Self:
        """Return the screen with each of some sentences that still fits."""
        screen = self
        for sentence in sentences[:MOST_LINES]:
            fuller = replace(screen, sentences=screen.sentences | {sentence})
            screen = fuller if fuller.fits else screen
        return screen

    def with_rows(self, most: int) -> Self:
        """Return the screen with as many rows of its table as fit, up to `most`."""
        size = len(self.table.rows) if self.table else 0
        # A table may shorten the pointer by a line, and its heading takes one.
        room = MOST_LINES - replace(self, rows=0).height if size else 0
        for rows in range(
            min(most, size, room + 1), max(min(_FEWEST_ROWS, size) - 1, self.rows), -1
        ):
            if (fuller := replace(self, rows=rows)).fits:
                return fuller
        return self


def _names(table: Table) -> list[str]:
    return [row[0] for row in table.rows]
