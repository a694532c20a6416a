"""What is missing that a verdict could turn on, and when it will be in."""

from dataclasses import replace
from functools import partial

import numpy as np

from cutline.assessment.labels.late import LateLabels, try_again
from cutline.assessment.monitoring.expected import Expectation
from cutline.assessment.monitoring.rows import ReviewRows
from cutline.assessment.monitoring.thin import ENOUGH_VARIANCE, ThinSample
from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import counted, option, quote
from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.rows.as_of import DAY, AsOf
from cutline.core.rows.sample import Sample
from cutline.fitting.goal import Goal
from cutline.metrics.completeness import MissingEvidence

# Looser bounds give a verdict sooner, and rest it more on what the policy expected.
# `benchmarks/shop.py` measures both.
#: Among the passed rows and among the others, so many positives must be due, or this share of them.
_FEWEST_DUE, _LEAST_SHARE = 10, 0.25
#: With more than this share of the labels in, waiting for the rest settles little.
_NEARLY_ALL = 0.8
#: A verdict turns on a thin sample if its bounds leave this share of the cost, or of the positives,
#: in doubt.
_TURNS = 0.5
#: The days from now at which the share of the labels that will be in is worked out.
_LATER = np.array([0, 3, 7, 14, 21, 30, 45, 60, 90, 120, 180, 365, 1000])


def too_early(rows: ReviewRows) -> list[MissingEvidence]:
    """Say if the reported rows are too young to show a change, whatever older ones show."""
    late, as_of, least_age = rows.completion.late, rows.as_of, rows.least_age
    if as_of and least_age is not None and rows.old_enough is None:
        oldest = rows.reported.source.fold(partial(_oldest, as_of), max)
        days = float(least_age / DAY) - oldest
        text = f"No reported row is old enough yet. The first will be on {as_of.day(days)}."
        return [MissingEvidence(text, days)]
    if late is None:
        return []
    due, whole = _due(rows, late, _LATER[:1])
    is_short = (due[0] < _FEWEST_DUE) & (due[0] < _LEAST_SHARE * whole)
    if not rows.is_estimable and not is_short.any():
        return [try_again(late.cohorts[0].horizon).after("Too few positives have been reported.")]
    if not is_short.any():
        return []
    which = (
        "labels"
        if is_short.all()
        else "labels of the passed rows"
        if is_short[0]
        else "alerts' labels"
    )
    share = float(ratio(due[0], whole)[is_short].min())
    cause = (
        f"{f'Only {percent(share)}' if share >= 0.01 else 'Next to none'} of the {which} are in."
    )
    wanted = np.minimum(2 * _FEWEST_DUE, 2 * _LEAST_SHARE * whole) * is_short
    return [_when(rows, late, wanted, "Enough").after(cause)]


def when_complete(rows: ReviewRows) -> MissingEvidence | None:
    """Say when the labels will be in, if enough are still to come to be worth the wait."""
    labels, late = rows.actual.filled.completeness, rows.completion.late
    if late is None or labels is None or labels.complete > _NEARLY_ALL:
        return None
    whole = _due(rows, late, _LATER[:1])[1]
    return _when(rows, late, 0.9 * whole, "90%").after(
        f"{percent(labels.complete)} of the labels are in."
    )


def too_thin(rows: ReviewRows, goal: Goal) -> list[MissingEvidence]:
    """Say which thin samples leave so much in doubt that no verdict holds over their bounds."""
    own = rows.actual.performance

    def turns(sample: ThinSample) -> bool:
        if rows.actual.is_mostly_unseen and not sample.drawn:
            return True
        in_doubt = sample.rows * (sample.rates[1] - sample.rates[0])
        is_of_positives = goal.rates or goal.measure(own.data) != "cost"
        if is_of_positives and in_doubt > _TURNS * own.counts.positives:
            return True
        return bool(own.data.prices) and sample.most_saving > _TURNS * own.error_cost

    return [unsupported(rows, sample) for sample in rows.actual.thin.values() if turns(sample)]


def unsupported(rows: ReviewRows, sample: ThinSample) -> MissingEvidence:
    """Say that a verdict turns on a thin sample, and what would mend that."""
    cause = f"{without_outcome(sample)} The verdict turns on what they were."
    if not sample.drawn:
        return MissingEvidence(f"Waiting will not help. {how_to_sample(sample)}").after(cause)
    if sample.variance > 1.2 * ENOUGH_VARIANCE and (soon := when_complete(rows)):
        return soon.after(f"{cause} The sample should hold enough as labels come.")
    times = max(np.ceil(ENOUGH_VARIANCE / sample.variance), 2)
    return MissingEvidence(
        f"Waiting for their labels will not help: pool about {times:,.0f} times these rows. With "
        f"{option('since')}, the older ones only lend evidence."
    ).after(cause)


def without_outcome(sample: ThinSample) -> str:
    """Say how many of an action's rows have no outcome, and how many were drawn."""
    rows = {"flag": "flagged rows", "pass": "passed rows"}.get(sample.action)
    few = f"only {counted(round(sample.drawn), 'was', 'were')}" if sample.drawn else "none was"
    return (
        f"{sample.rows:,.0f} {rows or f'rows that got {quote(sample.action)}'} have no outcome, "
        f"and in the whole log {few} drawn."
    )


def how_to_sample(sample: ThinSample) -> str:
    """Say how a policy learns the outcomes of an action's rows."""
    if sample.is_default:
        return f"A policy made with {option('audit', 0.02)} has a random share of them checked."
    return f"A policy made with {option('holdout')} lets a random share of them through."


def _oldest(as_of: AsOf, rows: Sample) -> float:
    return float((as_of.ages(rows.when) / DAY).max(initial=0))


def _when(rows: ReviewRows, late: LateLabels, wanted: Floats, what: str) -> MissingEvidence:
    """Say when so many positives will be due, among the passed rows and among the others."""
    due = _due(rows, late, _LATER)[0]
    waits = [np.interp(n, own, _LATER) for n, own in zip(wanted, due.T, strict=True) if n > own[0]]
    days = float(np.ceil(max(waits, default=1)))
    when = f"{late.as_of.day(days)}, in {counted(days, 'day')}"
    return MissingEvidence(f"{what} should be in by {when}.", days)


def _due(rows: ReviewRows, late: LateLabels, later: Floats) -> tuple[Floats, Floats]:
    """Return the positives due so many days later, and in the end: if passed, and if not."""
    as_of = late.as_of
    then = [replace(late, as_of=replace(as_of, moment=as_of.moment + DAY * n)) for n in later]
    sums = rows.judged.source.total(partial(_due_sums, rows.expectation, then))
    return sums[:-1], sums[-1]


def _due_sums(expectation: Expectation, then: list[LateLabels], rows: Sample) -> Floats:
    own = expectation.of(rows)
    is_passed = own.actions == expectation.taken.needs.default
    due = np.array([is_passed, ~is_passed]) * rows.row_weights * own.chances * ~rows.unobserved
    return np.array([*(due @ late.reported(rows)[0] for late in then), due.sum(axis=1)])
