"""The usual slips in a column of scores."""

import math

import numpy as np

from cutline.assessment.groups import FEW_POSITIVES
from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import option
from cutline.core.money.costs import TWO_CLASSES
from cutline.core.rows.origin import OTHER_SCORE
from cutline.core.tallies.tally import weight
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import weight_of_a_positive
from cutline.metrics.areas import tied_auc
from cutline.metrics.scored import ScoredData

# `benchmarks/damage.py` measures the errors that these give.
#: Scores run the wrong way if ROC-AUC is under this, and under 0.5 by so many standard errors.
_REVERSED, _CLEAR = 0.45, 4.0
#: Short of that, reversed scores are still a likelier cause than bad luck under this ROC-AUC.
_SUSPECT = 0.4
#: A policy's scores run the right way if its alerts keep this share of their promised precision.
_AS_PROMISED = 0.5
#: From this ROC-AUC on, the model has more likely seen the rows than learnt so well.
_TOO_GOOD = 0.9999


def are_reversed(data: ScoredData) -> bool:
    """Whether the risk clearly falls as the score rises."""
    if not data.has_both_classes or (auc := data.rough_auc) >= _REVERSED:
        return False
    slots = data.tally.outline.slots
    # Blocked rows at the top also pull it down, but under them the scores run the right way.
    if weight(slots.negative)[0] <= data.rows / 2 and tied_auc(slots[1:]) >= _REVERSED:
        return False
    positives = data.positives / weight_of_a_positive(data)
    variance = (1 / positives + 1 / data.observed[1]) / 12  # Of the Mann-Whitney statistic.
    return 0.5 - auc > _CLEAR * math.sqrt(variance * data.design_effect)


@check("reversed scores")
def reversed_scores(rows: Inspection) -> Outcomes:
    """Refuse to choose a rule on scores that run the wrong way, and otherwise warn of them."""
    data = rows.data
    if not data.has_both_classes:
        return
    auc, is_clear = data.rough_auc, are_reversed(data)
    if (is_clear or auc < _SUSPECT) and _still_catches(rows):
        return
    cause = f"ROC-AUC is {auc:.3f}, well under the 0.5 of a random model."
    if is_clear and rows.question.chooses_rule:
        yield Refusal(f"{cause} The scores or the labels are reversed.\n{_how_to_turn(rows)}")
    elif is_clear or auc < _SUSPECT:
        yield Caveat(
            f"{cause} The scores or the labels may be reversed, and nothing was flipped. "
            + _how_to_turn(rows)
        )


def _still_catches(rows: Inspection) -> bool:
    """Whether a policy's alerts are as good as promised, so that an attack lies under them."""
    if rows.reviewed is None:
        return False
    own, promise = rows.reviewed
    return bool(own.counts.precision >= _AS_PROMISED * promise.expected["precision"].value)


def _how_to_turn(rows: Inspection) -> str:
    costs, lower = rows.origin.costs, option("lower_is_positive", True)
    if costs and costs.classes != TWO_CLASSES:
        return "Check that each class has its own score: a matrix follows the costs' order."
    if rows.question.policy:
        return "Give the score that the policy was made on, and check which label is positive."
    if any(role.startswith(OTHER_SCORE) for role in rows.origin.columns):
        return f"Every model's scores must run one way. If low ones are bad in all, add {lower}."
    cure = f"If low scores are bad, add {lower}."
    if rows.data.direction.lower_is_positive:
        cure = f"If high scores are bad, leave out {lower}."
    return f"{cure} If the other label is the one to catch, name it with {option('positive')}."


@check("predictions for scores")
def predictions(rows: Inspection) -> Outcomes:
    """Warn of scores that are all 0 or 1, as `predict` gives them."""
    data = rows.data
    if data.span != (0, 1) or len(data.tally.cuts) > 2 or sum(data.observed) < 2 * FEW_POSITIVES:
        return
    if not data.tallied.count(data.direction.from_user_units(np.array([0.0, 1.0]))).gaps.rows.any():
        yield Caveat(
            "Every score is 0 or 1, so there is next to no threshold to choose. If they came from "
            "predict, give predict_proba(X)[:, 1] instead."
        )


@check("scores of training rows")
def too_good(rows: Inspection) -> Outcomes:
    """Warn of scores that part the classes all but perfectly."""
    data = rows.data
    if min(data.observed) >= FEW_POSITIVES and data.rough_auc >= _TOO_GOOD:
        yield Caveat(
            "The scores part the classes all but perfectly, as they do on rows that the model was "
            "trained on, or when one of its inputs gives the label away. Use rows that it has not "
            "seen, or scores from cross_val_predict."
        )


@check("confidences for scores")
def confidences(rows: Inspection) -> Outcomes:
    """Warn of probabilities that are all a half or more, as those of the predicted class are."""
    data = rows.data
    low, high = data.span
    is_binary = data.origin.costs is None or data.origin.costs.classes == TWO_CLASSES
    if is_binary and 0.5 <= low < high <= 1 and data.has_both_classes and sum(data.observed) > 3:
        yield Caveat(
            "No score is under 0.5. If each is the confidence of the predicted class, give the "
            "probability of the positive class instead."
        )
