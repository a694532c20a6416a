"""How many rows each limited action got in a period, against the places that it has."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.assessment.monitoring.limits import CLEAR, MATERIAL_BREACH, LimitCheck
from cutline.assessment.part_periods import covered
from cutline.assessment.performance import Performance
from cutline.assessment.usual_period import Extent, extents
from cutline.core.messages.findings import Finding
from cutline.core.numeric.arrays import Floats, sums_by
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.core.rows.times import Per
from cutline.metrics.estimate import Estimate, z_score
from cutline.metrics.scored import ScoredData
from cutline.rules.allocation import ACTION
from cutline.rules.capacity import Capacity
from cutline.rules.cases import Entities

#: Starts the name of the limit that is an action's capacity.
CAPACITY = "capacity:"


@dataclass(frozen=True)
class Load:
    """Each action's cases in each whole period. With no `per`, all the rows are one period."""

    actions: Sequence[str]
    by_period: Mapping[Any, Floats]

    @classmethod
    def of(cls, done: Performance, rows: ScoredData, per: Per | None) -> "Load":
        """Count cases. Periods that `rows` cover in part are left out or, if all are, scaled up."""
        needs = done.rule.needs
        # A live cut-off alerts rows, and its team checks entities.
        by_entity = "entity" in rows.origin.columns and "entity" not in needs.roles
        step = partial(_cases, len(needs.actions), per, by_entity=by_entity)
        counts = done.cases.fold(step, by_key(operator.add))
        if per is None:
            return cls(needs.actions, counts)
        shares = covered(rows.source.fold(partial(extents, per=per), by_key(Extent.merged)), per)
        # A period may have rows and no cases, as when all its entities were caught before.
        counts = dict.fromkeys(shares, np.zeros(len(needs.actions))) | counts
        whole = {start: counts[start] for start, share in shares.items() if share == 1}
        return cls(
            needs.actions, whole or {start: counts[start] / shares[start] for start in shares}
        )

    def mean(self, action: str) -> float:
        """Return an action's cases in the mean period."""
        return float(self._of(action).mean())

    def against(self, capacity: Capacity) -> dict[str, LimitCheck]:
        """Return how each action's places fared. They are broken as any other limit is."""
        return {CAPACITY + action: self._check(action, capacity) for action in capacity.places}

    def _of(self, action: str) -> Floats:
        return np.array(list(self.by_period.values()))[:, self.actions.index(action)]

    def _check(self, action: str, capacity: Capacity) -> LimitCheck:
        cases = self._of(action)
        places = np.array([capacity.on(action, start) for start in self.by_period])
        mean, room = float(cases.mean()), float(places.mean())
        # Cases that come one by one are Poisson at the least.
        spread = max(float(np.var(cases - places)), mean)
        margin = z_score(CLEAR) * math.sqrt(spread / len(cases))
        material = MATERIAL_BREACH * room
        broken = mean - room >= material and mean - margin - room > material / 2
        return LimitCheck(
            room, Estimate(mean, max(mean - margin, 0), mean + margin), mean <= room, broken
        )


def _cases(actions: int, per: Per | None, lines: Sample, *, by_entity: bool) -> dict[Any, Floats]:
    periods, given, weights = (
        lines.periods_or_all(per),
        lines.groups[ACTION].codes,
        lines.row_weights,
    )
    codes = periods.codes.astype(np.intp)
    if by_entity and per:
        entities = Entities.of(lines, per)
        codes, given = entities.highest(codes), entities.highest(given)
        weights = np.ones(len(codes))
    sums = sums_by(codes * actions + given, weights, actions * len(periods.names))
    return {
        n: own for n, own in zip(periods.names, sums.reshape(-1, actions), strict=True) if own.any()
    }


def overloads(checks: Mapping[str, LimitCheck], capacity: Capacity) -> list[Finding]:
    """Say which actions get clearly more cases than they have places."""
    return [
        Finding(
            "over_capacity",
            action=name.removeprefix(CAPACITY),
            load=check.delivered.value,
            room=check.limit,
            period=capacity.period_in_words,
        )
        for name, check in checks.items()
        if check.broken
    ]
