"""From rows to the cases that a team checks, each with the value that ranks it."""

from dataclasses import replace

import numpy as np

from cutline.core.arrays import Floats, Integers
from cutline.core.sample import Groups, Sample, flag
from cutline.decisions.calibration import given_scores
from cutline.decisions.queue.rule import QueueRule
from cutline.decisions.ranking import savings


class Entities:
    """Sorts rows into one case for each entity in each period."""

    def __init__(self, rows: Sample) -> None:
        period, entity = rows.groups["period"], rows.groups["entity"]
        keys = period.codes.astype(np.int64) * len(entity.names) + entity.codes
        self._order = np.argsort(keys)
        opens = np.diff(keys[self._order], prepend=-1) > 0
        self._starts = np.flatnonzero(opens)
        #: The case of each row. Cases are in order of period, and then of entity.
        self.case_of: Integers = np.empty(len(rows), dtype=np.int64)
        self.case_of[self._order] = np.cumsum(opens) - 1

    def highest(self, values: "np.ndarray") -> "np.ndarray":
        """Return each case's highest value."""
        return np.maximum.reduceat(values[self._order], self._starts)

    def total(self, values: Floats) -> Floats:
        """Return the sum of each case's values."""
        return np.add.reduceat(values[self._order], self._starts)

    def merged(self, rows: Sample) -> Sample:
        """Return the cases. Misses add up; any other cost is paid once, at its highest."""
        scores = self.highest(rows.scores)
        on_top = rows.scores == scores[self.case_of]
        groups = {
            role: Groups(self.highest(np.where(on_top, group.codes, 0)), group.names)
            for role, group in rows.groups.items()
        }
        prices = dict(rows.prices)
        row_costs = {cell: self.highest(costs) for cell, costs in rows.row_costs.items()}
        if prices:
            prices["fn"], row_costs["fn"] = None, self.total(rows.labels * rows.cost("fn"))
        return Sample(self.highest(rows.labels), scores, None, prices, row_costs, groups)


def cases(rows: Sample, rule: QueueRule) -> Sample:
    """Return the cases, scored by what ranks them. To rank by saving, give probabilities."""
    entities = Entities(rows) if rule.by_entity else None
    found = entities.merged(rows) if entities else rows
    if rule.rank_by == "score":
        return found
    expected_miss = rows.scores.astype(np.float64) * rows.cost("fn")
    found = savings(found, entities.total(expected_miss) if entities else None)
    if rule.threshold is None:
        return found
    scores = entities.highest(given_scores(rows)) if entities else given_scores(rows)
    return replace(found, scores=np.where(flag(scores, rule.threshold), found.scores, -1.0))


def ranks(found: Sample) -> Integers:
    """Return each case's place in its period, from 1. Ties go to the case that comes first."""
    periods = found.groups["period"].codes
    order = np.lexsort([-found.scores, periods])
    places = np.empty(len(found), dtype=np.int64)
    places[order] = np.arange(len(found)) - np.searchsorted(periods[order], periods[order]) + 1
    return places


def without_caught(found: Sample, rule: QueueRule) -> tuple[Sample, Floats]:
    """Leave out each entity once it has been caught, and break ties by entity.

    The cases come back scored by their position in the second result, which holds their values.
    """
    order = np.argsort(-found.scores, kind="stable")[::-1]
    strict = np.empty(len(found))
    strict[order] = positions = np.arange(len(found))
    entities = found.groups["entity"]
    caught, kept = np.zeros(len(entities.names), dtype=bool), []
    for period, rows in found.groups["period"].members().items():
        present = positions[rows][~caught[entities.codes[rows]]]
        top = present[np.argsort(-strict[present])[: rule.capacity_on(period)]]
        hits = top[found.labels[top] & flag(found.scores[top], rule.least_queued)]
        caught[entities.codes[hits]] = True
        kept.append(present)
    return replace(found, scores=strict)[np.concatenate(kept)], found.scores[order]
