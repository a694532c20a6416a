"""What an answer says, before it is laid out for a terminal or a page."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """Rows of text. The first column names each row, and the others are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    """Sentences and tables under a title. An answer's first section is its headline."""

    title: str | None
    blocks: Sequence[str | Table]
