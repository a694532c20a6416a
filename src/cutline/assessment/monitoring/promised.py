"""What a policy promised of these rows. Under a capacity, that goes by their periods."""

from dataclasses import astuple, replace

import numpy as np

from cutline.assessment.baseline import Baseline, Outcomes, Promise, Workload
from cutline.assessment.monitoring.change import cost_of
from cutline.assessment.performance import Performance
from cutline.core.numeric.arrays import ratio
from cutline.metrics.estimate import Estimate, shifted

#: Within this relative change in traffic, a promise is better left than projected anew.
_SAME_TRAFFIC = 0.05


def of_a_queue(promise: Promise, now: Baseline) -> Promise:
    """Return a queue's promise at the places that each of these rows had, from its own curve."""
    then = promise.baseline
    if then.workload is None or now.workload is None:
        return promise
    was = _reach(then.workload, then.workload.capacity / then.rows, then.prevalence)
    will = _reach(then.workload, now.workload.capacity / now.rows, then.prevalence)
    return _restated(promise, was, will)


def has_other_traffic(promise: Promise, done: Performance) -> bool:
    """Whether a rule's limited actions take a materially other share of the rows than they did."""
    if (capacity := done.rule.capacity) is None:
        return False
    then, now = (
        np.array([sum(table.get(action, {}).values()) for action in capacity.places]) / rows
        for table, rows in (
            (promise.by_action, promise.baseline.rows),
            (done.by_action, float(done.counts.rows)),
        )
    )
    return not np.allclose(now, then, rtol=_SAME_TRAFFIC, atol=0)


def of_actions(promise: Promise, projected: Baseline) -> Promise:
    """Return the promise with the shares that its own chances give the rule on these rows."""
    then, counts = promise.baseline, projected.counts
    flagged = (counts.tp / (counts.tp + counts.fn), counts.fp / (counts.fp + counts.tn))
    moved = replace(then, counts=_counts(then, flagged), cost_shares=projected.cost_shares)
    return _with_baseline(promise, moved)


def _reach(workload: Workload, capacity: float, prevalence: float) -> tuple[float, float]:
    """Return a queue's recall and false positive rate, given its capacity for each case."""
    recall, fpr, idle = np.array([astuple(each) for each in workload.curve]).T
    needed = prevalence * recall + (1 - prevalence) * fpr + idle
    return float(np.interp(capacity, needed, recall)), float(np.interp(capacity, needed, fpr))


def _restated(promise: Promise, was: tuple[float, float], will: tuple[float, float]) -> Promise:
    """Return the promise of a rule that flags other shares of the positives and the negatives."""
    then = promise.baseline
    moved = replace(then, counts=_counts(then, will))
    if (shares := then.cost_shares) is not None:
        flagged = [
            new * (share / old if old else 1)
            for share, old, new in zip((shares.tp, shares.fp), was, will, strict=True)
        ]
        passed = [
            (1 - new) * (share / (1 - old) if old < 1 else 1)
            for share, old, new in zip((shares.fn, shares.tn), was, will, strict=True)
        ]
        moved = replace(moved, cost_shares=Outcomes(*flagged, *passed))
    return _with_baseline(promise, moved)


def _counts(then: Baseline, flagged: tuple[float, float]) -> Outcomes:
    positives, negatives = then.rows * then.prevalence, then.rows * (1 - then.prevalence)
    tp, fp = positives * flagged[0], negatives * flagged[1]
    return Outcomes(tp, fp, max(positives - tp, 0), max(negatives - fp, 0))


def _with_baseline(promise: Promise, moved: Baseline) -> Promise:
    """Move each expected figure, with its interval, as far as the baseline's has moved."""
    was, now = _figures(promise.baseline), _figures(moved)
    expected = {}
    for name, own in promise.expected.items():
        factor = float(np.nan_to_num(ratio(now[name], was[name]), nan=1, posinf=1, neginf=1))
        if name == "cost":  # A cost may be about 0, or under it.
            expected[name] = shifted(own, now[name] - was[name])
        elif name == "alerts":
            expected[name] = own.times(factor)
        else:
            expected[name] = Estimate(*np.minimum(astuple(own.times(factor)), 1).tolist())
    return replace(promise, expected=expected, baseline=moved)


def _figures(baseline: Baseline) -> dict[str, float]:
    counts = baseline.counts
    return {
        "alerts": counts.tp + counts.fp,
        "precision": float(ratio(counts.tp, counts.tp + counts.fp)),
        "recall": float(ratio(counts.tp, counts.tp + counts.fn)),
        "cost": cost_of(baseline) if baseline.mean_costs else 0.0,
    }
