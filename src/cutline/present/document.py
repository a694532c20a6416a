"""What an answer says, as data. The terminal, the page and a notebook each lay it out."""

import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Literal

from cutline.core.messages.names import columns
from cutline.core.messages.wording import capitalised
from cutline.present.chart import Chart

Status = Literal["met", "missed", "none"]
#: Eleven lines of a terminal, in columns.
_LONGEST_HEADING = 820
_CUT_SHORT = "The details give the whole rule"


@dataclass(frozen=True)
class Table:
    """Rows of text. The first column heads each row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: The positions of the rows to keep first, where there is no room for all.
    telling: Sequence[int] = field(default=(), compare=False)
    #: The columns that hold names, which stay text even if they look like figures, as "007" does.
    names: Collection[int] = field(default=(0,), compare=False, kw_only=True)

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, str | None]], names: Collection[int] = (0,)) -> "Table":
        """Make a table from each row's cells by heading. `None` leaves a column out."""
        kept = [heading for row in rows[:1] for heading, cell in row.items() if cell is not None]
        cells = [[row[h] or "" for h in kept] for row in rows]
        return cls([h.strip() for h in kept], cells, names=names)

    def head(self, size: int) -> "Table":
        """Return the table in at most so many rows, of which the last counts any left out."""
        if len(self.rows) <= size:
            return self
        more = [f"and {len(self.rows) - size + 1:,} more", *[""] * (len(self.header) - 1)]
        kept = list(dict.fromkeys([*self.telling, *range(size)]))[: size - 1]
        return Table(self.header, [*(self.rows[at] for at in sorted(kept)), more])


@dataclass(frozen=True)
class Section:
    """Sentences and tables under a title. One with no blocks is not shown."""

    title: str | None
    blocks: Sequence[str | Table]
    #: Whether a page says the sentences before any table on its first screen.
    leads: bool = field(default=False, kw_only=True)
    #: If the user asked for it, a few words for it, such as "the segments". A page then shows it
    #: among the charts, and a screen with no room for it says where it is.
    asked: str = field(default="", kw_only=True)

    @property
    def opening(self) -> list[str]:
        """The sentences before any table."""
        return list(map(str, takewhile(lambda block: isinstance(block, str), self.blocks)))

    @property
    def table(self) -> Table | None:
        """The first of its tables."""
        return next((block for block in self.blocks if isinstance(block, Table)), None)

    def without(self, said: Collection[str | Table]) -> "Section":
        """Return the section less the blocks that were said elsewhere."""
        return replace(self, blocks=[block for block in self.blocks if block not in said])


#: The section of an answer that has nothing to say on some subject.
NOTHING = Section(None, [])


@dataclass(frozen=True)
class Card:
    """One party's number. The script of a live page fills in the card of each `key`."""

    key: str
    party: str
    meaning: str
    value: str = ""
    detail: str = ""
    verdict: str = ""
    status: Status = "none"
    #: An interval, which a page cannot recompute.
    interval: str = ""

    def __str__(self) -> str:
        return f"{self.party}: {self.value}. {self.detail}".rstrip()


@dataclass(frozen=True)
class Control:
    """A labelled field, named as the setting that it changes."""

    name: str
    label: str
    hint: str
    #: How its text is read. A share may be a percentage, and a count has no decimal comma.
    kind: Literal["share", "count", "whole", "money", "threshold"]
    #: What it holds at first, and what it says of a text that it cannot take.
    text: str
    refusal: str
    least: float | None = None
    most: float | None = None
    step: float = 0
    #: What an empty field means. It may not be empty if that means nothing.
    blank: str = ""
    #: What the number multiplies, such as "× amount".
    unit: str = ""
    locked: bool = False
    #: The only texts that it can hold, if it is a list to choose from.
    options: Sequence[str] = ()


@dataclass(frozen=True)
class Command:
    """The unquoted words of a command line, and whether some are capitals to be filled in."""

    words: Sequence[str]
    placeholders: bool


@dataclass(frozen=True)
class Live:
    """The controls of a page, and the data from which its script answers them."""

    #: The name of the script that runs the page, and of the template of its controls.
    kind: Literal["threshold", "capacity", "actions"]
    controls: Sequence[Control]
    #: The words of its command, but for those that the controls set.
    command: Command
    data: Mapping[str, Any]
    #: The charts that follow the controls. The command comes after the first of them.
    moving: Sequence[str]
    #: The sentences that are the page's own, beside those of wording/what_if.py.
    sentences: Mapping[str, str]
    #: What to know about the answers that the controls give.
    remark: str = ""


@dataclass(frozen=True, kw_only=True)
class Document:
    """All that an answer says. The functions are called only when their part is shown."""

    #: The kind of answer, such as "Decision".
    title: str
    #: The advice, with no full stop, and any words that finish its sentence after a colon.
    headline: str
    reason: str = ""
    #: The rest of the advice, and what it is worth. These are always printed.
    summary: Sequence[str] = ()
    alarms: Sequence[str] = ()
    #: The first of these to have a table is printed, as far as there is room.
    exhibits: Sequence[Section] = ()
    #: Sentences that are printed if there is room, the most telling first.
    remarks: Sequence[str] = ()
    notes: Sequence[str] = ()
    #: What to try next, and how to keep the answer. These are always printed.
    next_steps: Sequence[str] = ()
    how_to_save: str = ""
    #: The rest of what it says, and a few words for that which follow "For".
    details: Callable[[], Sequence[Section]] = list
    more: str = "the rest"
    #: The last sentences of a page's first screen, which stand in for the next steps there.
    page_remarks: Sequence[str] = ()
    #: Rules to be read side by side, and each party's number.
    rules: Sequence[Card] = ()
    cards: Callable[[], Sequence[Card]] = list
    charts: Callable[[], Mapping[str, Chart]] = dict
    #: The name of the chart that says the most. Without it, that is the first.
    main_chart: str = ""
    controls: Callable[[], Live] | None = None
    #: The costs and limits, the assumptions and the policy, which a report keeps on record.
    record: Callable[[], list[Section]] = list

    @property
    def heading(self) -> str:
        """The headline or, of a rule with very many parts, as much of it as heads a screen."""
        if (width := columns(self.headline)) <= _LONGEST_HEADING:
            return self.headline
        letters = _LONGEST_HEADING * len(self.headline) // width
        return textwrap.shorten(self.headline, letters, placeholder=f"... {_CUT_SHORT}")

    @property
    def advice(self) -> str:
        """The heading and its reason, as they are printed."""
        heading, reason = self.heading, self.reason
        if reason:
            is_one_clause = ":" not in heading and ". " not in heading
            return (
                f"{heading}: {reason}." if is_one_clause else f"{heading}. {capitalised(reason)}."
            )
        return heading if heading.endswith("?") else f"{heading}."

    def pictures(self) -> dict[str, Chart]:
        """Return the charts that have something to draw, with the main one first."""
        drawn = [(name, chart) for name, chart in self.charts().items() if not chart.is_blank]
        return dict(sorted(drawn, key=lambda named: named[0] != self.main_chart))

    def sections(self) -> list[Section]:
        """Return every section: the whole of a headline that was cut short, and then the others."""
        whole = [] if self.heading == self.headline else [f"{self.headline}."]
        return [Section("The whole rule", whole), *self.exhibits, *self.details()]
