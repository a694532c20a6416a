"""The verb `assess`. A kind of rule is listed here only if it has a way of its own."""

from cutline.assessment.actions import ActionAssessment, BandsExpectation, LeastCostExpectation
from cutline.assessment.expectation import Expectation
from cutline.assessment.outcome import Assessment
from cutline.assessment.queue import QueueAssessment, QueueExpectation
from cutline.assessment.segments import SegmentExpectation
from cutline.assessment.threshold import ThresholdExpectation
from cutline.fitting.fitted import Fit
from cutline.metrics.scored import ScoredData
from cutline.rules.bands import Bands
from cutline.rules.capacity import Capacity
from cutline.rules.least_cost import LeastCost
from cutline.rules.rule import Rule
from cutline.rules.segments import BySegment
from cutline.rules.threshold import Threshold

_ASSESSMENTS: dict[type[Rule], type[Assessment]] = {
    Capacity: QueueAssessment,
    Bands: ActionAssessment,
    LeastCost: ActionAssessment,
}
_EXPECTATIONS: dict[type[Rule], type[Expectation]] = {
    Threshold: ThresholdExpectation,
    Capacity: QueueExpectation,
    BySegment: SegmentExpectation,
    Bands: BandsExpectation,
    LeastCost: LeastCostExpectation,
}


def assess(rule: Rule, data: ScoredData) -> Assessment:
    """Return what a rule does on labelled rows."""
    return _ASSESSMENTS.get(type(rule), Assessment)(rule, data)


def expect(fit: Fit, seed: int) -> Expectation:
    """Return what a rule does on the rows that it was fitted to, and will do on new ones."""
    return _EXPECTATIONS.get(type(fit.rule), Expectation)(fit, assess(fit.rule, fit.data), seed)
