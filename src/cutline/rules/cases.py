"""From rows to the cases that a team checks."""

from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Integers
from cutline.core.groups import Groups
from cutline.core.sample import Sample
from cutline.core.times import Per


class Entities:
    """Sorts rows into one case for each entity in each period."""

    def __init__(self, rows: Sample, per: Per) -> None:
        period, entity = rows.periods(per), rows.groups["entity"]
        keys = period.codes.astype(np.int64) * len(entity.names) + entity.codes
        self._order = np.argsort(keys)
        opens = np.diff(keys[self._order], prepend=-1) > 0
        self._starts = np.flatnonzero(opens)
        #: The case of each row. Cases are in order of period, and then of entity.
        self.case_of: Integers = np.empty(len(rows), dtype=np.int64)
        self.case_of[self._order] = np.cumsum(opens) - 1

    def highest(self, values: Any) -> Any:
        """Return each case's highest value. One number for all the rows stays as it is."""
        if np.ndim(values) == 0:
            return values
        return np.maximum.reduceat(values[self._order], self._starts)

    def total(self, values: Floats) -> Floats:
        """Return the sum of each case's values."""
        return np.add.reduceat(values[self._order], self._starts)

    def merged(self, rows: Sample) -> Sample:
        """Return the cases. Misses add up; any other cost is paid once, at its highest."""
        scores = self.highest(rows.scores)
        on_top = rows.scores == scores[self.case_of]
        cases = replace(
            rows[self._order[self._starts]],
            labels=self.highest(rows.labels),
            scores=scores,
            groups={
                role: Groups(self.highest(np.where(on_top, group.codes, 0)), group.names)
                for role, group in rows.groups.items()
            },
        )
        standing_for: Any = rows.labels
        if rows.label_weights is not None:
            # An entity's positives tend to be reported together, so it is known once any is.
            weights = self.highest(rows.label_weights)
            cases = replace(cases, label_weights=weights)
            standing_for = rows.labels * rows.label_weights / weights[self.case_of]
        if rows.costs is None:
            return cases
        costs = {cell: self.highest(rows.cost(cell)) for cell in rows.prices}
        return cases.priced(costs | {"fn": self.total(standing_for * rows.cost("fn"))})
