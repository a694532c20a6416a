"""Running a policy and a fresh decision side by side on newly labelled rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.costs import CELLS
from cutline.core.errors import InfeasibleError, InputError
from cutline.core.ledger import Ledger
from cutline.core.sample import Sample
from cutline.decisions.decision import Decision, decide
from cutline.decisions.evidence import Evidence
from cutline.decisions.goal import Goal
from cutline.decisions.policy import baselines
from cutline.decisions.policy.document import Baseline
from cutline.decisions.policy.terms import Terms
from cutline.decisions.queue.cases import cases
from cutline.decisions.queue.result import Queue, queue, run, whole_if_needed
from cutline.decisions.queue.rule import QueueRule
from cutline.decisions.ranking import savings
from cutline.decisions.smoothing import error_costs
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.intervals import z_score
from cutline.metrics.points import Estimate, OperatingPoint, point
from cutline.metrics.segments import by_group

#: A finding is clear when its interval at this level excludes no change: 99%, one-sided.
CLEAR = 0.98

_HELD = "flagged by the policy"


def old_cost(cell: str) -> str:
    """Name the further column that holds a row cost as the policy has it."""
    return f"{cell} in the policy"


@dataclass(frozen=True)
class Trial:
    """What the policy delivered, and what a fresh decision would do instead."""

    delivered: OperatingPoint
    summary: Baseline
    periods: Mapping[object, Counts]
    #: The delivered measures that the policy's limits hold, with intervals at `CLEAR`.
    measured: Mapping[str, Estimate]
    fresh: Decision | Queue | None = None
    #: How much better the fresh decision is in the objective, and the figure to measure that by.
    saving: Estimate | None = None
    scale: float = 0
    notes: tuple[str, ...] = ()


def of_threshold(evidence: Evidence, terms: Terms, goal: Goal, seed: int) -> Trial:
    """Try a threshold policy."""
    source, threshold, held = evidence.ledger.source, terms.threshold, evidence
    if terms.by_saving:
        rank = partial(_as_the_policy_ranks, terms=terms, rank=savings)
        held = replace(evidence, ledger=Ledger(source.map(rank)))
    split = held.split(threshold)
    delivered, resampling = point(sweep(split)[1], threshold), held.resampling(seed, CLEAR, 4000)
    copies = resampling.at(split, threshold)
    flagged = partial(Sample.flagged, threshold=threshold)
    timed = "time" in evidence.origin.columns
    periods = by_group(held.ledger.source, "period", flagged) if timed else {}
    trial = Trial(
        delivered,
        baselines.at_threshold(held, threshold),
        {start: counts for start, (counts, _) in periods.items()},
        {
            name: resampling.around(copies, name, getattr(delivered, name))
            for name in ("precision", "recall", "fpr", "alerts")
        },
    )
    if evidence.positives in (0, evidence.rows):
        return replace(trial, notes=("No fresh decision can be made on rows of one class.",))
    if terms.by_saving:
        marked = source.map(lambda rows: replace(rows, rivals={_HELD: 1.0 * flagged(rank(rows))}))
        evidence = replace(evidence, ledger=Ledger(marked))
    try:
        fresh = decide(evidence, goal, terms.document.rule.rank_by, seed)
    except (InfeasibleError, InputError) as error:
        cause = str(error).splitlines()[0]
        return replace(trial, notes=(f"No fresh decision can be made. {cause}",))
    gain, loss = error_costs(split) if evidence.prices else np.zeros((2, 2))
    scale = getattr(delivered, goal.maximize) if goal.maximize else abs(gain[1]) + abs(loss[0])
    saving = _saving(delivered, fresh, flagged if held is evidence else _was_flagged)
    return replace(trial, fresh=fresh, saving=saving, scale=float(np.nan_to_num(scale)))


def of_queue(evidence: Evidence, terms: Terms, old: QueueRule, new: QueueRule, seed: int) -> Trial:
    """Try a queue policy against one with the new capacity, and a ranking fitted afresh."""
    rank = partial(_as_the_policy_ranks, terms=terms, rank=partial(cases, rule=old))
    held = run(evidence, old, whole_if_needed(evidence.ledger.source, old).map(rank), seed)
    luck = 0.0
    if evidence.prices and 0 < evidence.positives < evidence.rows and not terms.by_saving:
        decision = decide(evidence, Goal({}), seed=seed)
        cost = decision.expected_cost.value if decision.expected_cost else 0
        # A threshold below everything that is checked would only clutter the rule.
        if old.threshold is not None or decision.threshold > queue(evidence, new).total.threshold:
            new = replace(new, threshold=decision.threshold)
            luck = max(cost - (decision.point.cost or 0), 0)
    fresh = queue(evidence, new, seed)
    before, after = _by_period(held), _by_period(fresh)
    measure = "cost" if evidence.prices else "tp"
    gains = np.array(
        [getattr(before[p], measure) - getattr(after[p], measure) for p in before if p in after]
    )
    total = held._checked.map(np.sum)
    scale = float(
        np.abs(total.spent("fn")) + np.abs(total.spent("fp")) if evidence.prices else total.recall
    )
    gains = gains if evidence.prices else -gains / max(float(total.positives), 1e-300)
    saving = _summed(gains, luck)
    notes = (f"One {old.per} is too few to tell a saving from noise.",) * (len(gains) < 2)
    return Trial(held.total, baselines.of_queue(held), before, {}, fresh, saving, scale, notes)


def _by_period(answer: Queue) -> dict[object, Counts]:
    return {period.start: period.checked.counts for period in answer._periods}


def _summed(gains: Floats, luck: float) -> Estimate:
    """Return the total of each period's gain, with Student's interval."""
    from scipy.special import stdtrit

    value, size = float(gains.sum()) - luck, len(gains)
    if size < 2:
        return Estimate(value, math.nan, math.nan)
    margin = float(stdtrit(size - 1, (1 + CLEAR) / 2) * gains.std(ddof=1) * math.sqrt(size))
    return Estimate(value, value - margin, value + margin)


def _as_the_policy_ranks(rows: Sample, terms: Terms, rank: Callable[[Sample], Sample]) -> Sample:
    """Rank by the policy's own costs and calibration, and keep the new costs for the accounts."""
    rows = terms.probabilities(rows)
    if not terms.by_saving:
        return rank(rows)
    prices, row_costs = {}, {}
    for cell in CELLS:
        cost = getattr(terms.document.costs, cell)
        prices[cell] = cost if isinstance(cost, float) else None
        if old_cost(cell) in rows.rivals:
            row_costs[cell] = rows.rivals[old_cost(cell)] * cost.times
        elif prices[cell] is None:
            row_costs[cell] = np.broadcast_to(rows.cost(cell), len(rows))
    return replace(
        rank(rows), scores=rank(replace(rows, prices=prices, row_costs=row_costs)).scores
    )


def _was_flagged(rows: Sample) -> Floats:
    return rows.rivals[_HELD]


def _saving(
    delivered: OperatingPoint, fresh: Decision, held: Callable[[Sample], object]
) -> Estimate:
    """Return what the fresh decision gains, with its own optimism taken off."""
    measure, threshold = fresh._goal.objective, fresh.threshold
    gain = getattr(fresh, f"expected_{measure}").value - np.nan_to_num(getattr(delivered, measure))
    # Deciding again on copies shows how much of the gain follows the noise in a binding limit.
    gains = fresh._expectation.gains_over(delivered.alerts, measure)
    variance = float(np.nanvar(gains)) if np.isfinite(gains).any() else math.nan
    if fresh.binding:  # The policy's own threshold followed such noise too, on its own rows.
        variance *= 2

    def disputed(rows: Sample) -> float:
        stake = np.where(
            rows.labels, rows.cost("fn") - rows.cost("tp"), rows.cost("fp") - rows.cost("tn")
        )
        return float(np.sum((rows.row_weights * stake)[rows.flagged(threshold) != held(rows)] ** 2))

    if measure == "cost":
        gain, variance = -gain, max(fresh._evidence.ledger.source.total(disputed), variance)
    margin = z_score(CLEAR) * math.sqrt(variance)
    return Estimate(float(gain), float(gain - margin), float(gain + margin))
