"""Whether to keep a rule: against its limits and its places, and against a fresh fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.baseline import Promise
from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.monitoring import waiting
from cutline.assessment.monitoring.challenge import Challenge, Terms, challenges
from cutline.assessment.monitoring.limits import LimitCheck, breaches, check_limits
from cutline.assessment.monitoring.load import Load, overloads
from cutline.assessment.monitoring.rows import ReviewRows
from cutline.assessment.performance import Performance
from cutline.assessment.trivial import cheaper, costs_for_all
from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.messages.findings import Caveat, Finding, Note
from cutline.fitting.goal import LIMITS, Goal
from cutline.metrics.completeness import MissingEvidence
from cutline.metrics.scored import ScoredData

#: A rate is far below its promise at this share of it.
_FAR = 0.75
_NO_OWN_ROW = MissingEvidence(
    "None of these rows was decided on the scores of this policy's model, so they cannot judge it."
)
_LEANS_ON_THE_POLICY = Caveat(
    "The reports do not show yet when they tail off, so more positives are hard to tell from "
    "quicker reports. The figures lean on what the policy expects."
)

Verdict = Literal["keep", "revise", "wait"]


@dataclass(frozen=True)
class Judgement:
    """The verdict on a rule, with any reasons to revise it or to wait."""

    reasons: Sequence[Note] = ()
    #: What the verdict turns on, if it is to wait.
    missing: Sequence[MissingEvidence] = ()
    notes: Sequence[Note] = ()
    limits: Mapping[str, LimitCheck] = field(default_factory=dict)
    challenge: Challenge | None = None

    @property
    def verdict(self) -> Verdict:
        """Whether to keep the rule, revise it or wait."""
        return "wait" if self.missing else "revise" if self.reasons else "keep"


def judge(rows: ReviewRows, promise: Promise, terms: Terms, seed: int) -> Judgement:
    """Run the rule on its own model's rows, and set it beside the rule that they would give."""
    if (data := _own_rows(rows)) is None:
        return Judgement(missing=[*rows.admitted.missing_evidence, _NO_OWN_ROW])
    now, limits = assess(rows.rule, data), {}
    if terms.live:
        limits = Load.of(now, data, terms.live.per).against(terms.live)
        on_places = overloads(limits, terms.live)
    else:
        on_places = rows.rule.overruns(terms.form)
    missing = list(rows.admitted.missing_evidence) or waiting.too_early(rows)
    if missing and not (on_places and rows.chances):
        return Judgement(missing=missing, notes=on_places, limits=limits)
    if missing:  # Places need no labels, and the policy's own chances say whom they should go to.
        notes = [Caveat(f"Only the capacity is judged. {each.text}") for each in missing]
        so_far = Judgement(on_places, notes=notes, limits=limits)
    else:
        own = check_limits(now, terms.goal, seed)
        so_far = Judgement([*on_places, *breaches(own)], limits=limits | own)
    found = _against_a_fresh_fit(rows, now, promise, terms, so_far, seed)
    late = rows.completion.late
    if found.missing or late is None or (tail := late.unseen_tail) is None:
        return found
    # Labels that come as expected fit the policy's chances. Of a change, the size is not known.
    has_changed = found.reasons or any(each.segment is None for each in rows.departures)
    if has_changed and not on_places:
        return Judgement(missing=[tail], limits=limits)
    return replace(found, notes=[*found.notes, _LEANS_ON_THE_POLICY])


def _own_rows(rows: ReviewRows) -> ScoredData | None:
    """Return the judged rows that the policy's model scored, as if every label were in."""
    outcome, scope = rows.actual, rows.scope
    if outcome.corrections and outcome.has_entities:  # No fit takes an entity's rows in part.
        reported = scope.reported(rows.admitted)
        return reported and scope.of_model(reported)
    return scope.of_model(outcome.filled)


def _against_a_fresh_fit(
    rows: ReviewRows, now: Performance, promise: Promise, terms: Terms, so_far: Judgement, seed: int
) -> Judgement:
    reasons, notes, thin = list(so_far.reasons), list(so_far.notes), rows.actual.thin
    changed, measure = terms.repriced or terms.resized, terms.goal.measure(now.data)
    if terms.goal.confidence is not None and rows.actual.corrections:
        terms = replace(terms, goal=_with_margins(terms.goal, promise))
        asks = [LIMITS[name].asks(value) for name, value in terms.goal.rates.items()]
        notes.append(Finding("margins", asks=asks))
    challenge = free = None
    try:
        challenge, free = challenges(now, terms, rows.taken, thin, seed)
    except (InfeasibleError, InputError) as error:
        notes.append(Finding("no_fresh_decision", cause=error.cause))
    if challenge and challenge.wins:
        gain, kind = challenge.saving, "would_save" if measure == "cost" else "would_raise"
        saved = Finding(kind, saving=gain.value, low=gain.low, high=gain.high, measure=measure)
        as_promised = promise.expected["precision"].value * _FAR <= now.counts.precision
        if as_promised and not rows.rule.weighs_costs and not changed:
            notes.append(Finding("known_gain", gain=saved))
        else:
            reasons.append(saved)
    elif challenge:
        notes += _why_unclear(challenge, now)
    if not reasons and (missing := _what_is_missing(rows, terms.goal, challenge, free)):
        return replace(so_far, missing=missing)
    notes += [
        Caveat(
            f"{waiting.without_outcome(each)} Their cost is only bounded, and their action is "
            "taken to be right."
        )
        for each in thin.values()
        if each.rows >= FEW_POSITIVES
    ]
    if _is_poor(promise, now):
        notes.append(Finding("poor_model"))
    # One action for all rows is among the fresh decision's choices, so its gain is no clearer.
    if measure == "cost" and not thin and (reasons or not (challenge and challenge.may_win)):
        notes += cheaper(costs_for_all(now, terms.goal), float(now.counts.cost))
    if changed and not reasons:
        notes.append(Finding("old_terms"))
    return replace(so_far, reasons=reasons, notes=notes, challenge=challenge)


def _what_is_missing(
    rows: ReviewRows, goal: Goal, challenge: Challenge | None, free: Challenge | None
) -> list[MissingEvidence]:
    """Say what a verdict to keep the rule would turn on."""
    if thin := waiting.too_thin(rows, goal):
        return thin
    if challenge and free and free.wins and not challenge.wins:
        return [waiting.unsupported(rows, each) for each in rows.actual.thin.values()]
    is_unsure = challenge and challenge.may_win and not challenge.wins
    if is_unsure and (soon := waiting.when_complete(rows)):
        return [
            soon.after(
                "A fresh decision may be much better, but there is too little data to be sure."
            )
        ]
    return []


def _with_margins(goal: Goal, promise: Promise) -> Goal:
    """Trade a guarantee for limits that keep its margin, so that dropping it is no gain."""
    limits = dict(goal.limits)
    for name, limit in goal.rates.items():
        metric = LIMITS[name].metric
        value, margin = promise.proportion(metric)
        limits[name] += metric.sign * float(np.clip(metric.sign * (value - limit), 0, margin))
    return replace(goal, limits=limits, confidence=None)


def _why_unclear(challenge: Challenge, now: Performance) -> list[Finding]:
    notes = []
    if math.isnan(challenge.saving.low) and (per := now.rule.needs.per):
        notes.append(Finding("one_period", per=per))
    if challenge.may_win:
        notes.append(Finding("unsure"))
    return notes


def _is_poor(promise: Promise, now: Performance) -> bool:
    return now.data.observed[0] >= FEW_POSITIVES and all(
        getattr(now.counts, name) < _FAR * promise.expected[name].low
        for name in ("precision", "recall")
    )
