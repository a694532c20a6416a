"""What each policy in a log decided, and what that cost."""

import datetime
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.assessment.monitoring.scope import POLICY
from cutline.core.numeric.arrays import Floats
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key


class PolicyRun(NamedTuple):
    """The rows that one policy decided. With no times, `first` and `last` are `None`."""

    rows: float
    first: datetime.datetime | None
    last: datetime.datetime | None
    cost: float

    def merged(self, other: "PolicyRun") -> "PolicyRun":
        """Return the run of both batches."""
        first = self.first and other.first and min(self.first, other.first)
        last = self.last and other.last and max(self.last, other.last)
        return PolicyRun(self.rows + other.rows, first, last, self.cost + other.cost)


def policy_runs(
    source: Source, costs_of: Callable[[Sample], Floats], own_id: str
) -> dict[str, PolicyRun]:
    """Return the run of each logged policy, the earliest first. With no log, it is `own_id`'s."""
    runs = source.fold(partial(_runs, costs_of, own_id), by_key(PolicyRun.merged))
    return dict(sorted(runs.items(), key=lambda run: (str(run[1].first), run[0])))


def _runs(costs_of: Callable[[Sample], Floats], own_id: str, rows: Sample) -> dict[str, PolicyRun]:
    costs, weights, found = costs_of(rows), rows.row_weights, {}
    ids = rows.groups.get(POLICY) or Groups(np.zeros(len(rows), np.intp), [own_id])
    for name, own in ids.members().items():
        ends: Any = [end.item() for end in rows.times[own].ends] if rows.times else [None, None]
        first, last = ends
        found[name] = PolicyRun(float(weights[own].sum()), first, last, float(costs[own].sum()))
    return found
