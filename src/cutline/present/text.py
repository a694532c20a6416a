"""Any result as text."""

from typing import Any

from cutline.present.answers import applied, policy
from cutline.present.documents import document_of
from cutline.present.screen import Screen
from cutline.present.terminal import layout
from cutline.present.wording import points
from cutline.results.answer import Answer, Printed
from cutline.results.applied import Applied
from cutline.results.points import OperatingPoint
from cutline.results.policy import Policy


def as_text(result: Printed) -> str:
    """Return an answer's first screen, or the whole of any other result."""
    match result:
        case Answer():
            return Screen.of(document_of(result)).text()
        case Policy():
            return layout(policy.sections(result))
        case Applied():
            return layout(applied.sections(result))
        case OperatingPoint():
            return layout(points.sections(result))
    raise TypeError(f"{type(result).__name__} has no words.")


def details(answer: Answer[Any]) -> str:
    """Return all that an answer's first screen leaves out."""
    return layout(Screen.of(document_of(answer)).rest())
