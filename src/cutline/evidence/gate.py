"""The list of checks, and passing rows through it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from types import ModuleType

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.core.rows.as_of import AsOf
from cutline.evidence.check import Check, Refusal
from cutline.evidence.checks import (
    blocked_top,
    censoring,
    cut_off,
    delays,
    dropped_rows,
    fading,
    logs,
    question,
    samples,
    scores,
    unlabelled,
    unlike_policy,
)
from cutline.evidence.inspection import Inspection
from cutline.metrics.completeness import MissingEvidence
from cutline.metrics.paired import scored_by
from cutline.metrics.scored import ScoredData


def _checks_of(*modules: ModuleType) -> tuple[Check, ...]:
    return tuple(each for m in modules for each in vars(m).values() if isinstance(each, Check))


#: Whether enough labels are known. A backtest also asks this of what was known before each period.
_SUFFICIENCY = _checks_of(delays, samples)
#: Whether a model's scores fit the labels. A comparison asks this of each model.
_OF_EACH_MODEL = _checks_of(blocked_top, cut_off, scores)
#: In the order in which they run. A damaged table comes first, as nothing can be estimated from it.
CHECKS = (
    *_checks_of(logs, unlabelled, dropped_rows, unlike_policy),
    *_SUFFICIENCY,
    *_checks_of(fading, censoring),
    *_OF_EACH_MODEL,
    *_checks_of(question),
)


def admit(rows: Inspection) -> ScoredData:
    """Return rows that count as if every label were in, with the notes and doubts of every check.

    Raises:
        InputError: A check has found that any answer from them would be wrong.
    """
    return _passed(rows, CHECKS)


def admit_log(rows: Inspection, own: Inspection | None) -> ScoredData:
    """Admit a log of several models. Only the policy's `own` scores are held to the labels."""
    of_scores = (*_checks_of(fading, censoring), *_OF_EACH_MODEL)
    shared = _passed(rows, [each for each in CHECKS if each not in of_scores])
    if own is None or shared.missing_evidence:
        return shared
    checked = _passed(own, of_scores)
    shared = shared.noted(*checked.reading_notes[len(rows.data.reading_notes) :])
    return (
        replace(shared, completeness=checked.completeness) if checked.missing_evidence else shared
    )


def admit_models(rows: Inspection, models: Sequence[str]) -> dict[str, ScoredData]:
    """Return the rows under each model's scores, of which the first is the one that they hold."""
    shared = _passed(rows, [each for each in CHECKS if each not in _OF_EACH_MODEL])
    shared.require_evidence()
    admitted = {}
    for name in models:
        own = rows if name == models[0] else rows.seen_through(scored_by(name))
        try:
            data = _passed(own, _OF_EACH_MODEL)
        except InputError as error:
            raise InputError(f"Model {quote(name)}: {error}") from None
        admitted[name] = data.noted(*shared.reading_notes[len(rows.data.reading_notes) :])
    return admitted


def as_known_at(rows: Inspection, past: ScoredData, as_of: AsOf) -> ScoredData:
    """Return the `past` of some admitted rows, with any doubt that its labels were then enough."""
    then = replace(rows, given=past, terms=replace(rows.terms, as_of=as_of))
    return _passed(then, _SUFFICIENCY, refuses=False)


def _passed(rows: Inspection, checks: Iterable[Check], *, refuses: bool = True) -> ScoredData:
    notes: list[str] = []
    doubts: list[MissingEvidence] = []
    for each in checks:
        if (each.can_vouch and rows.is_vouched_for) or (doubts and not each.even_if_waiting):
            continue
        for outcome in each.find(rows):
            if isinstance(outcome, MissingEvidence):
                doubts.append(outcome)
            elif not isinstance(outcome, Refusal):
                notes.append(outcome)
            elif refuses:
                raise InputError(str(outcome))
    data = rows.data.noted(*notes)
    if not (doubts and data.completeness):
        return data
    labels = replace(data.completeness, missing_evidence=tuple(doubts))
    if not all(doubt.is_estimable for doubt in doubts):
        labels = labels.without_estimates()
    return replace(data, completeness=labels)
