"""The answer that each kind of fitted rule is given as."""

from collections.abc import Callable
from typing import Any

from cutline.assessment.out_of_sample import OutOfSample
from cutline.assessment.samples import shares_of
from cutline.results.decision import Decision
from cutline.results.queue import Queue
from cutline.results.recommendation import Recommendation
from cutline.results.triage import Triage
from cutline.rules.bands import Bands
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import QueueRule
from cutline.rules.rule import Rule
from cutline.rules.threshold import BySegment, Threshold

_ANSWERS: dict[type[Rule], Callable[[OutOfSample], Recommendation[Any]]] = {
    Threshold: Decision,
    BySegment: Decision,
    QueueRule: Queue,
    Bands: Triage,
    LeastCost: Triage,
}


def answer_of(future: OutOfSample) -> Recommendation[Any]:
    """Return a fitted rule as the command that makes it would give it."""
    rule = future.fit.rule
    shares_of(future.fit.data.origin, rule.needs)  # Only now is the default action known.
    return _ANSWERS[type(rule)](future)
