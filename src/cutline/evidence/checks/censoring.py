"""The signs that a policy has hidden the labels on which it is reviewed."""

import math
from functools import partial

import numpy as np

from cutline.assessment.baseline import Promise
from cutline.assessment.groups import FEW_POSITIVES, Flags
from cutline.assessment.monitoring.alarms import has_too_few_positives
from cutline.assessment.performance import Performance
from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import percent, rough
from cutline.core.messages.wording import option, quote
from cutline.core.rows.sample import Sample
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.checks.scores import are_reversed
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import CHANCE, is_clearly_under, weight_of_a_positive
from cutline.fitting.rankings import ranked
from cutline.metrics.completeness import MissingEvidence
from cutline.metrics.counts import sweep

#: Flagged rows look blocked if they are positive at under this share of the rate beside them.
_BLOCKED = 0.4
#: Misses are too few under this share of those that were promised.
_FEWER = 0.85


@check("flagged rows blocked", can_vouch=True)
def censored(rows: Inspection) -> Outcomes:
    """Refuse labels that the policy has hidden or, if some are known to be missing, wait."""
    labels = rows.data.completeness
    is_logged = "propensity" in rows.origin.columns and labels and labels.blocked
    if is_logged or _is_bounded(rows) or rows.reviewed is None or are_reversed(rows.data):
        return
    if (sign := _safe_when_flagged(*rows.reviewed) or _barren_action(*rows.reviewed)) is None:
        return
    cure = (
        "Rows that were blocked have no outcome, and taking them as harmless, or leaving them out, "
        f"would turn the policy off.\nName the column that marks them with {option('blocked')}."
    )
    if rows.origin.hides_labels:
        cure = (
            f"Check that {option('blocked')} marks every row that was stopped, and that the others "
            "were let through at random, and not because somebody had cleared them."
        )
    text = f"{sign} {cure} If no label is hidden, add {rows.how_to_vouch}."
    yield MissingEvidence(text).with_no_estimate() if labels else Refusal(text)


@check("fewer positives than promised", can_vouch=True)
def scarce(rows: Inspection) -> Outcomes:
    """Warn of too few positives, where nothing says when labels come.

    They are refused if the policy's own labels came late.
    """
    if rows.data.is_dated or rows.reviewed is None:
        return
    if not (_has_too_few_misses if _is_bounded(rows) else has_too_few_positives)(*rows.reviewed):
        return
    policy, few = (
        rows.question.policy,
        "There are clearly fewer positives than the policy was made for",
    )
    if policy and (column := policy.columns.get("label_time")):
        yield Refusal(
            f"{few}, and no column {quote(column)} says when each was reported, as it did then.\n"
            f"Name that column with {option('label_time')}. If they truly fell, add "
            f"{rows.how_to_vouch}."
        )
    yield Caveat(
        f"{few}. They are taken to have truly fallen. If their labels are still to come, add "
        f"{option('label_time')} or {option('label_delay', '90d')}."
    )


def _has_too_few_misses(own: Performance, promise: Promise) -> bool:
    """Whether the passed rows that have an outcome hold clearly fewer positives than promised."""
    then = promise.baseline.counts
    passed = own.cases.total(partial(_passed_with_outcome, own.flags))
    growth = passed / max(then.fn + then.tn, 1)
    return is_clearly_under(float(own.counts.fn), then.fn, growth, _FEWER, own.data)


def _passed_with_outcome(flags: Flags, cases: Sample) -> float:
    return float(cases.row_weights @ ~(flags(cases) | cases.unobserved))


def _is_bounded(rows: Inspection) -> bool:
    """Whether rows are known to have no outcome, and too few stand for them to count on."""
    labels = rows.data.completeness
    if labels is None:
        return False
    return bool(labels.unobservable or (labels.blocked and labels.let_through < FEW_POSITIVES))


def _safe_when_flagged(held: Performance, promise: Promise) -> str | None:
    """Say how the flagged rows' labels look as if the policy itself had hidden them."""
    alerts, data = float(held.counts.alerts), held.data
    due = alerts * promise.expected["precision"].low / weight_of_a_positive(data)
    if held.counts.tp == 0 and due > -math.log(CHANCE):
        return (
            f"None of the {alerts:,.0f} flagged rows is positive, where the policy expects about "
            f"{rough(alerts * promise.expected['precision'].value)}."
        )
    # No score is so sharp that the rows just past a cut are far safer than those just short of it.
    band = min(alerts, data.rows - alerts) / 2
    along = sweep(ranked(data, held.rule.ranking).tally.outline.slots)
    inside, outside = np.diff(along.at_alerts([alerts - band, alerts, alerts + band]).tp)
    far_under = held.counts.precision < _BLOCKED * promise.expected["precision"].value
    if far_under and is_clearly_under(inside, outside, 1, _BLOCKED, data):
        return (
            f"The last rows to be flagged are {percent(inside / band)} positive, and the first to "
            f"be passed {percent(outside / band)}."
        )
    return None


def _barren_action(held: Performance, promise: Promise) -> str | None:
    """Say how one action's rows look blocked: their positives fell far more than the rest's."""
    now, then = (
        {action: _positives(list(counts.values())) for action, counts in table.items()}
        for table in (held.by_action, promise.by_action)
    )
    for action in (action for action in now if action in then):
        (rows, rate), promised = now[action], then[action][1]
        milder = [other for other in now if other in then and then[other][1] < promised]
        due = sum(now[other][0] * then[other][1] for other in milder)
        kept = min(sum(now[other][0] * now[other][1] for other in milder) / due, 1) if due else 1
        # Fewer than a third of so many would come by chance less than once in a thousand.
        if milder and rows * promised * kept >= 20 and rate < promised * kept / 3:
            return (
                f"{percent(rate)} of the {rows:,.0f} rows that got {quote(action)} are positive, "
                f"where the policy expects {percent(promised)}."
            )
    return None


def _positives(counts: list[float]) -> tuple[float, float]:
    """Return the rows, and the share of them that are not of the first class."""
    return sum(counts), sum(counts[1:]) / sum(counts) if sum(counts) else 0.0
