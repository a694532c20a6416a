"""Whether the rows that have an outcome can stand for those that have none."""

import math
from functools import partial

import numpy as np

from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.labels.late import LateLabels
from cutline.assessment.labels.propensities import is_sampled
from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import percent, rough
from cutline.core.messages.wording import counted, option, quote
from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.evidence.blocked_rows import BlockedRows
from cutline.evidence.check import Outcomes, check
from cutline.evidence.inspection import Inspection
from cutline.metrics.completeness import MissingEvidence

#: With no sample at all, rows with no outcome matter from this share of the known positives.
_FEW_UNOBSERVABLE = 0.1
#: So many rows that were let through are enough, however few of them are positive.
_PLENTY = 2_000


@check("thin sample", even_if_waiting=True)
def thin_sample(rows: Inspection) -> Outcomes:
    """Wait if too few of an action's rows in a log were drawn, or none could be."""
    data, labels = rows.completion.in_hand, rows.data.completeness
    if "propensity" not in rows.origin.columns or labels is None or rows.completion.is_too_young:
        return
    if rows.question.policy:  # A review bounds what a thin sample leaves in doubt.
        return
    samples, complete = _samples(data.source), float(np.nan_to_num(labels.complete, nan=1))
    if labels.unobservable:
        yield (
            f"{counted(labels.unobservable, 'row has', 'rows have')} a propensity of 0, and could "
            "never have had an outcome. They are left out, and no figure speaks for them."
        )
    if not samples and labels.unobservable > _FEW_UNOBSERVABLE * data.positives:
        yield MissingEvidence(
            f"{counted(labels.unobservable, 'row')} had no chance of an outcome and none was drawn "
            "at random, so nothing says what that action is worth. Waiting will not help. Run a "
            f"policy with {option('holdout', 0.1)}, or with {option('audit')} if the passed rows "
            "get no label."
        ).with_no_estimate()
    for action, (hidden, drawn) in samples.items():
        if hidden <= drawn or drawn * complete >= FEW_POSITIVES:
            continue
        doubt = _too_few_drawn(action, hidden, drawn, complete, rows.completion.late)
        if hidden < FEW_POSITIVES:
            yield Caveat(f"The figures on one action are rough. {doubt.text}")
        else:
            yield doubt.with_no_estimate()


def _samples(source: Source) -> dict[str | None, tuple[float, float]]:
    """Return each action's rows with no outcome, and how many were drawn in their place.

    A row of a holdout is logged under the action that it got instead. So where several actions
    are sampled, each is credited with the drawn rows among its scores, up to as many as were due.
    """
    hidden = source.fold(_hidden_by_action, by_key(_merged))
    is_alone = len(hidden) == 1
    spans = [(-np.inf, np.inf) if is_alone else (low, high) for *_, low, high in hidden.values()]
    drawn = source.total(partial(_drawn_within, spans=spans))
    return {
        action: (rows, float(found if is_alone else np.fmin(found, due)))
        for (action, (rows, due, *_)), found in zip(hidden.items(), drawn, strict=True)
    }


def _hidden_by_action(rows: Sample) -> dict[str | None, Floats]:
    """Return each action's rows with no outcome, the draws due beside them, and their scores."""
    hidden = rows[np.flatnonzero(rows.unobserved)]
    found = {}
    for action, own in (
        (hidden.groups.get("taken") or hidden.periods_or_all(None)).members().items()
    ):
        if len(some := hidden[own]):
            chances = np.asarray(some.propensities)
            due = some.observations @ ratio(chances, 1 - chances)
            found[action] = np.array([some.observations.sum(), due, *some.span])
    return found


def _merged(left: Floats, right: Floats) -> Floats:
    return np.array([*(left + right)[:2], min(left[2], right[2]), max(left[3], right[3])])


def _drawn_within(rows: Sample, spans: list[tuple[float, float]]) -> Floats:
    drawn = rows[np.flatnonzero(is_sampled(rows) & ~rows.unobserved)]
    scores = drawn.scores.astype(np.float64)
    return np.array(
        [drawn.observations @ ((low <= scores) & (scores <= high)) for low, high in spans]
    )


def _too_few_drawn(
    action: str | None, hidden: float, drawn: float, complete: float, late: LateLabels | None
) -> MissingEvidence:
    is_unnamed = action in (None, "true", "false", "1", "0")
    rows = "rows" if is_unnamed else f"rows that got {quote(action)}"
    few = f"only {counted(round(drawn), 'was', 'were')}" if drawn else "none was"
    cause = f"{hidden:,.0f} {rows} have no outcome, and {few} drawn."
    if late and drawn >= 1.2 * FEW_POSITIVES:
        return late.when_complete(1.1 * FEW_POSITIVES / drawn).after(cause)
    return _pool(FEW_POSITIVES / max(drawn * complete, 1)).after(cause)


@check("rows let through", even_if_waiting=True)
def let_through(rows: Inspection) -> Outcomes:
    """Wait if, with no log, the rows that were let through cannot stand for the blocked ones."""
    strata, labels = rows.completion.strata, rows.data.completeness
    if strata is None or labels is None:
        return
    blocked = BlockedRows.of(rows.completion.in_hand.source, strata)
    doubt = (
        _scattered(blocked)
        or _too_few_let_through(
            blocked, labels.complete, rows.completion.late, is_review=bool(rows.rule)
        )
        or _unlike_in_cost(blocked)
    )
    if doubt:
        yield doubt.with_no_estimate()


def _scattered(rows: BlockedRows) -> MissingEvidence | None:
    if not rows.scattered:
        return None
    return _log_or("use the score that did, or give it first to compare").after(
        f"{rough(rows.scattered)} of the {rough(rows.blocked)} blocked rows lie scattered among "
        "rows that were not, so something other than this score blocked them, and the rest are no "
        "random sample of them."
    )


def _too_few_let_through(
    rows: BlockedRows, complete: float, late: LateLabels | None, *, is_review: bool
) -> MissingEvidence | None:
    concerned, passed, positives = rows.mostly_blocked
    rate = positives / passed if passed else 0.0
    needed = min(FEW_POSITIVES / rate if rate > 0 else math.inf, _PLENTY)
    if is_review:  # It bounds what a thin sample leaves in doubt, but not what a skewed one does.
        if passed + rows.strata.let_through < FEW_POSITIVES:
            return None
        needed = 0
    if rows.unrepresented <= 0.02 * rows.blocked and not (concerned and passed < needed):
        return None
    sample = "none like them was let through"
    if passed >= needed:
        sample = f"next to none like {rough(rows.unrepresented)} of them was let through"
    elif passed:
        sample = f"the {passed:,.0f} let through hold only {counted(positives, 'positive')}"
    way = _holdout(concerned or rows.blocked, rate / (complete if late else 1))
    cure = MissingEvidence(
        f"Waiting will not help. {way} A policy made with {option('holdout')} does so."
    )
    if late and passed < needed and (enough := 1.1 * complete * needed / max(passed, 1)) < 0.95:
        cure = late.when_complete(enough).after("They should hold enough as labels come:")
    return cure.after(
        f"{counted(rows.blocked, 'row was', 'rows were')} blocked and {sample}, so what they "
        "would have been is unknown."
    )


def _unlike_in_cost(rows: BlockedRows) -> MissingEvidence | None:
    if not rows.differ_in_cost:
        return None
    way = "let rows through at random" if rows.strata.actions else "use review, with their policy"
    return _log_or(way).after(
        "The rows that were let through differ in cost from the blocked rows with the same "
        "scores, so they are no random sample of them."
    )


@check("too few positives")
def too_few_positives(rows: Inspection) -> Outcomes:
    """Wait if labels are incomplete, and too few positives are known or due to estimate from."""
    data, labels, late = rows.completion.in_hand, rows.data.completeness, rows.completion.late
    if labels is None:
        return
    known, complete = data.observed[0], labels.complete
    due = rows.promise.baseline.prevalence * data.rows * complete if rows.promise else 0
    if max(known, due) >= FEW_POSITIVES:
        return
    few = counted(known, "positive is", "positives are")
    cause = f"Only {few} known, of the {FEW_POSITIVES} needed."
    if late and known / complete >= 1.2 * FEW_POSITIVES:
        yield late.when_complete(1.1 * complete * FEW_POSITIVES / known).after(cause)
    else:
        yield _pool(FEW_POSITIVES / max(known, 1)).after(cause)


def _holdout(rows: float, rate: float) -> str:
    """Say what share to let through, for twice the least number of positives."""
    if not rate > 0:
        return (
            f"Let a random share through, until about {2 * FEW_POSITIVES} of them have turned out "
            "positive: 10% is usual."
        )
    wanted = min(2 * FEW_POSITIVES / rate, _PLENTY)
    share = min(math.ceil(100 * wanted / rows) / 100, 0.25)
    times = math.ceil(wanted / (share * rows))
    after = "as many rows as these" if times == 1 else f"{times:,} times as many rows as these"
    return (
        f"Let {percent(share)} of them through at random, and there will be enough after {after}."
    )


def _log_or(other: str) -> MissingEvidence:
    return MissingEvidence(
        f"Give each row's chance of being let through with {option('propensity')}, or {other}."
    )


def _pool(times: float) -> MissingEvidence:
    return MissingEvidence(
        f"Waiting for their labels will not help: pool about {max(math.ceil(times), 2):,} times "
        "these rows, such as the last months together."
    )
