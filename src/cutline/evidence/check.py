"""What a check is, and what it can find."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cutline.core.messages.findings import Caveat
from cutline.evidence.inspection import Inspection
from cutline.metrics.completeness import MissingEvidence


class Refusal(str):
    """Why any answer from these rows would be wrong, and on a later line, the cure."""

    __slots__ = ()


#: A `Refusal` ends the run, and a `MissingEvidence` says to wait. A `Caveat` is a note and a
#: warning, and plain text is only a note.
Outcome = Refusal | MissingEvidence | Caveat | str
Outcomes = Iterator[Outcome]


@dataclass(frozen=True)
class Check:
    """One thing that can be amiss with labelled rows."""

    #: The first cell of its row in docs/checks.md.
    name: str
    find: Callable[[Inspection], Outcomes]
    #: Whether `labels_complete` passes over it.
    can_vouch: bool
    #: Whether it also runs once an earlier check has said to wait.
    even_if_waiting: bool


def check(
    name: str, *, can_vouch: bool = False, even_if_waiting: bool = False
) -> Callable[[Callable[[Inspection], Outcomes]], Check]:
    """Make a check of a function that yields what it finds."""
    return lambda find: Check(name, find, can_vouch, even_if_waiting)
