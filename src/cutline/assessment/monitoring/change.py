"""Why the cost changed: Shapley values (Shapley 1953) over its three causes."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from functools import cache
from itertools import permutations

import numpy as np

from cutline.assessment.baseline import Baseline
from cutline.assessment.performance import Performance
from cutline.core.money.costs import CELLS
from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.output.result import Result, public_fields
from cutline.core.tallies.tally import Slots, Sums, squares, weight, weight_squares
from cutline.metrics import resample
from cutline.metrics.counts import sweep
from cutline.metrics.estimate import Estimate, z_score

CAUSES = ("prevalence", "model", "costs")
#: A part of the change is named from this share of the promised cost. Any of them could stand out
#: by chance, so it must also be this many times the margin of its interval.
_MATERIAL, _ROOM = 0.02, 1.3


@dataclass(frozen=True)
class Change(Result):
    """Delivered cost less the cost promised for as many rows, and the three parts of that."""

    total: float
    prevalence: float
    model: float
    costs: float

    @property
    def largest(self) -> str:
        """The cause that moved the cost most, either way."""
        return max(CAUSES, key=lambda cause: abs(getattr(self, cause)))


def split(then: Baseline, now: Baseline, promised: float) -> Change:
    """Credit each cause with its mean effect, over every order in which the three could change.

    `promised` is the cost that was expected on as many rows as `now` has.
    """
    # The promise allowed for the rule's optimism, which the summary of its model still holds.
    allowance = promised - cost_of(then) * now.rows / then.rows

    @cache
    def cost(changed: frozenset[str]) -> float:
        prevalence, model, costs = (now if cause in changed else then for cause in CAUSES)
        return _cost(now.rows, prevalence, model, costs) + (0 if "model" in changed else allowance)

    orders = list(permutations(CAUSES))
    parts = dict.fromkeys(CAUSES, 0.0)
    for order in orders:
        for step, cause in enumerate(order):
            before = frozenset(order[:step])
            parts[cause] += (cost(before | {cause}) - cost(before)) / len(orders)
    return Change(cost(frozenset(CAUSES)) - promised, **parts)


def intervals(then: Baseline, delivered: Performance, promised: float) -> dict[str, Estimate]:
    """Return the change and each of its parts with a 95% interval, by the delta method.

    Each source of noise is moved by its standard error in turn. The rows that the policy was made
    on are taken to have been as noisy, for their number.
    """

    def parts(slots: Slots) -> Floats:
        now = Baseline.of(sweep(slots)[1], delivered.extremes(slots), False, None)
        return np.array(astuple(split(then, now, promised)))

    own = parts(delivered.split)
    noise = sum(((parts(slots) - own) ** 2 for slots in _nudged(delivered.split)), 0 * own)
    noise *= (1 + delivered.baseline.rows / then.rows) * delivered.design_effect("cost")
    if any(errors := delivered.data.label_errors):
        noise += (parts(_scaled(delivered.split, "positive", 1 + np.array(errors))) - own) ** 2
    margins = z_score(0.95) * np.sqrt(noise)
    names = ("total", *CAUSES)
    return {
        n: Estimate(v, v - m, v + m)
        for n, v, m in zip(names, own.tolist(), margins.tolist(), strict=True)
    }


def _nudged(slots: Slots) -> Iterator[Slots]:
    """Give the slots with each count, and each sum of money, one standard error higher."""
    for label in ("positive", "negative"):
        sums: Sums = getattr(slots, label)
        size, squared = weight(sums), weight_squares(sums)
        for slot in np.eye(2):
            yield _scaled(
                slots, label, 1 + slot * np.nan_to_num(ratio(np.sqrt(squared), size), posinf=0)
            )
            for cell in sorted(set(CELLS) & set(sums)):
                spread = sums[squares(cell)] - np.nan_to_num(
                    ratio(sums[cell] ** 2 * squared, size**2), posinf=0
                )
                moved = sums[cell] + slot * np.sqrt(np.maximum(spread, 0))
                yield replace(slots, **{label: {**sums, cell: moved}})  # type: ignore[arg-type]


def _scaled(slots: Slots, label: str, factors: Floats) -> Slots:
    """Scale one class's slots, and then all the rows back to their number."""
    sums = {name: values * factors for name, values in getattr(slots, label).items()}
    scaled = replace(slots, **{label: sums})
    return resample.rescaled(scaled, slots, stratified=False)


def cost_of(baseline: Baseline) -> float:
    """Return the cost that a summary comes to."""
    return _cost(baseline.rows, baseline, baseline, baseline)


def _cost(rows: float, prevalence: Baseline, model: Baseline, costs: Baseline) -> float:
    """Return the cost in a world that takes each of its three features from a different summary."""
    rate = prevalence.prevalence
    means, shares = public_fields(costs.mean_costs), public_fields(model.cost_shares)
    sizes = {"tp": rate, "fn": rate, "fp": 1 - rate, "tn": 1 - rate}
    return rows * float(sum(sizes[cell] * means[cell] * shares[cell] for cell in sizes))


def clear_causes(parts: Mapping[str, Estimate], promised: float) -> list[str]:
    """Return the parts of a change in cost that are clear and material, the largest first."""
    clear = [
        cause
        for cause, part in parts.items()
        if cause in CAUSES
        and abs(part.value) >= _MATERIAL * abs(promised)
        and abs(part.value) > _ROOM * (part.high - part.value)
    ]
    return sorted(clear, key=lambda cause: -abs(parts[cause].value))
