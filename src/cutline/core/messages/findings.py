"""What an answer has found: as data that `present/wording/findings.py` words, or as text."""

import inspect
import warnings
from collections.abc import Iterable
from typing import Any

from cutline.core.messages.errors import CutlineWarning


class Finding:
    """A reason, an alarm or a note: its kind, and the figures and names that it is about."""

    def __init__(self, kind: str, /, **facts: Any) -> None:
        self.kind, self.facts = kind, facts


class Caveat(str):
    """A note on something that cutline cannot know, and on which the answer's truth depends."""

    __slots__ = ()


#: What is said in reading or in checking rows comes as text.
Note = Finding | str


def warn_of(notes: Iterable[Note]) -> None:
    """Raise each caveat among some notes as a warning, at the line that called cutline."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "cutline":
        level, frame = level + 1, frame.f_back
    for note in notes:
        if isinstance(note, Caveat):
            warnings.warn(str(note), CutlineWarning, stacklevel=level)
