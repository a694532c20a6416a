"""Why the cost changed: Shapley values (Shapley 1953) over its four causes."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from cutline.assessment.baseline import Baseline
from cutline.core.result import Result, public_fields

CAUSES = ("volume", "prevalence", "model", "costs")


@dataclass(frozen=True)
class Change(Result):
    """Delivered cost less promised cost, and its four parts, which add up to it."""

    total: float
    volume: float
    prevalence: float
    model: float
    costs: float

    @property
    def largest(self) -> str:
        """The cause that moved the cost most, either way."""
        return max(CAUSES, key=lambda cause: abs(getattr(self, cause)))


def split(then: Baseline, now: Baseline, promised: float) -> Change:
    """Credit each cause with its mean effect, over every order in which the four could change."""
    # The promise allowed for the rule's optimism, which the summary of its model still holds.
    allowance = (promised - _cost(then, then, then, then)) / then.rows

    def cost(changed: tuple[str, ...]) -> float:
        volume, prevalence, model, costs = (now if c in changed else then for c in CAUSES)
        extra = 0 if "model" in changed else allowance * volume.rows
        return _cost(volume, prevalence, model, costs) + extra

    orders = list(permutations(CAUSES))
    parts = dict.fromkeys(CAUSES, 0.0)
    for order in orders:
        for step, cause in enumerate(order):
            parts[cause] += (cost(order[: step + 1]) - cost(order[:step])) / len(orders)
    return Change(cost(CAUSES) - promised, **parts)


def _cost(volume: Baseline, prevalence: Baseline, model: Baseline, costs: Baseline) -> float:
    """Return the cost in a world that takes each of its four features from a different summary."""
    rate = prevalence.prevalence
    means, shares = public_fields(costs.mean_costs), public_fields(model.cost_shares)
    if volume.workload and model.workload:
        # A queue's recall is not its model's alone: capacity is spread over more or fewer cases.
        was = _reach(model, model.workload.capacity / model.rows, model.prevalence)
        will = _reach(model, volume.workload.capacity / volume.rows, rate)
        for (flagged, passed), old, new in zip(
            (("tp", "fn"), ("fp", "tn")), was, will, strict=True
        ):
            shares[flagged] = shares[flagged] * new / old if old else new
            shares[passed] = shares[passed] * (1 - new) / (1 - old) if old < 1 else 1 - new
    sizes = {"tp": rate, "fn": rate, "fp": 1 - rate, "tn": 1 - rate}
    return volume.rows * float(sum(sizes[cell] * means[cell] * shares[cell] for cell in sizes))


def _reach(model: Baseline, capacity: float, prevalence: float) -> tuple[float, float]:
    """Return a queue's recall and false positive rate, given its capacity for each case."""
    curve = model.workload.curve if model.workload else ()
    recall, fpr, idle = np.array([(each.recall, each.fpr, each.unused) for each in curve]).T
    needed = prevalence * recall + (1 - prevalence) * fpr + idle
    return float(np.interp(capacity, needed, recall)), float(np.interp(capacity, needed, fpr))
