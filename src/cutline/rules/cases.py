"""From rows to the cases that a team checks."""

from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.numeric.arrays import Floats, Integers, Rows
from cutline.core.numeric.threads import in_threads
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.times import Per


class Entities:
    """Sorts rows into one case for each entity in each period."""

    def __init__(self, rows: Sample, per: Per) -> None:
        entity = rows.groups["entity"].codes
        #: The case of each row. Cases are in order of period, and then of entity.
        self.case_of: Integers = np.empty(
            len(rows), dtype=np.int64 if len(rows) >> 31 else np.int32
        )
        members = list(rows.periods(per).members().values())

        def within(own: Rows) -> int:
            ids, self.case_of[own] = np.unique(entity[own], return_inverse=True)
            return len(ids)

        starts = np.cumsum([0, *in_threads(within, members, len(rows))]).tolist()
        for own, start in zip(members, starts, strict=False):
            self.case_of[own] += start
        self._first = np.full(starts[-1], len(rows), self.case_of.dtype)
        np.minimum.at(self._first, self.case_of, np.arange(len(rows), dtype=self.case_of.dtype))
        is_first = np.zeros(len(rows), dtype=bool)
        is_first[self._first] = True
        self._others = np.flatnonzero(~is_first)

    @classmethod
    def of(cls, rows: Sample, per: Per) -> "Entities":
        """Return the cases of a batch, which are sorted out once."""
        return rows.kept(("entities", per), lambda: cls(rows, per))

    def highest(self, values: Any) -> Any:
        """Return each case's highest value. One number for all the rows stays as it is."""
        return values if np.ndim(values) == 0 else self._reduced(np.maximum, values)

    def total(self, values: Floats) -> Floats:
        """Return the sum of each case's values."""
        totals: Floats = self._reduced(np.add, values)
        return totals

    def _reduced(self, combine: np.ufunc, values: Any) -> Any:
        found = values[self._first]
        combine.at(found, self.case_of[self._others], values[self._others])
        return found

    def merged(self, rows: Sample) -> Sample:
        """Return the cases. Misses add up; any other cost is paid once, at its highest."""
        scores = self.highest(rows.scores)
        groups = {"entity": rows.groups["entity"][self._first]}
        for role in rows.groups.keys() - groups:  # A case is where its top row is.
            on_top, group = rows.scores == scores[self.case_of], rows.groups[role]
            groups[role] = Groups(self.highest(np.where(on_top, group.codes, 0)), group.names)
        others = replace(rows, amounts={}, groups={})[self._first]
        cases = replace(others, labels=self.highest(rows.labels), scores=scores, groups=groups)
        if rows.clusters is not None:
            cases = replace(cases, clusters=self.highest(rows.clusters))
        standing_for: Any = rows.labels
        if rows.label_weights is not None:
            # An entity's positives tend to be reported together, so it is known once any is.
            # In a log, a row that was not drawn says nothing of the chance that it was known.
            not_drawn = rows.unobserved & ~rows.labels & (rows.propensities is not None)
            weights = self.highest(np.where(not_drawn, 1, rows.label_weights))
            offsets = None if rows.label_offsets is None else self.highest(rows.label_offsets)
            cases = replace(cases, label_weights=weights, label_offsets=offsets)
            standing_for = rows.positive_shares / weights[self.case_of]
        if rows.costs is None:
            return cases
        costs = {cell: self.highest(rows.cost(cell)) for cell in rows.prices}
        return cases.priced(costs | {"fn": self.total(standing_for * rows.cost("fn"))})
