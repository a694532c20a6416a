"""The document of each kind of answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from cutline.present.answers import (
    backtest,
    comparison,
    decision,
    evaluation,
    queue,
    review,
    triage,
)
from cutline.present.document import Document
from cutline.present.wording.record import record_sections
from cutline.results.answer import Answer
from cutline.results.backtest import Backtest
from cutline.results.comparison import Comparison
from cutline.results.decision import Decision
from cutline.results.evaluation import Evaluation
from cutline.results.queue import Queue
from cutline.results.review import Review
from cutline.results.triage import Triage

_DOCUMENTS: dict[type, Callable[[Any], Document]] = {
    Evaluation: evaluation.document,
    Decision: decision.document,
    Comparison: comparison.document,
    Queue: queue.document,
    Triage: triage.document,
    Review: review.document,
    Backtest: backtest.document,
}


def document_of(answer: Answer[Any]) -> Document:
    """Return all that an answer says."""
    return replace(_DOCUMENTS[type(answer)](answer), record=partial(record_sections, answer))
