"""The few rows that can get an action with a ceiling or a capacity, whatever the prices.

Say that such actions can take so many rows in all. A row that gains less from an action than twice
as many others do gets it only at prices at which those others break a limit. So prices that keep
the limits on the shortlist keep them on all the rows, and a search need look at no other row.
"""

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cutline.core.money.costs import TWO_CLASSES
from cutline.core.numeric.arrays import Bools, Floats, in_blocks
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Batches, Source
from cutline.metrics.scored import ScoredData
from cutline.rules.allocation import Allocation, Demand
from cutline.rules.least_cost import LeastCost
from cutline.rules.places import NO_GAIN

#: So few rows are searched in less time than a shortlist would take.
FEW_ROWS = 100_000
#: A shortlist is held in memory, so it has at most so many rows, and this share of all.
_MOST_ROWS, _MOST_SHARE = 2_000_000, 0.5


def shortlist(rule: LeastCost, ceilings: Mapping[str, float], data: ScoredData) -> Source:
    """Return the rows on which a rule's ceilings can be priced: all, unless few of many will do."""
    source, observations = data.source, sum(data.observed)
    capped = [action for action in rule.free if action in ceilings]
    free = [action for action in rule.free if action not in ceilings]
    if observations <= FEW_ROWS or not free:
        return source
    room = data.rows * (2 * sum(ceilings[action] for action in capped) + 1e-3)
    room += 2 * _places(rule, source)
    if room / data.rows > min(_MOST_SHARE, _MOST_ROWS / observations):
        return source
    source = source.map(partial(_with_chances, rule))
    gains = partial(_gains, rule, capped, free)
    demands = source.by_blocks(partial(_demands, gains, room), _merged, blocks=4)
    least = np.array([each.gains.min(initial=np.inf) for each in demands]).reshape(-1, 1)

    def is_listed(rows: Sample) -> Bools:
        return np.asarray(np.any(gains(rows) >= least, axis=0))

    # Listed rows may leave their places for a capped action, so the others' turn may come.
    uncapped = tuple(action for action in rule.actions if action not in capped)
    narrow = replace(
        rule, actions=uncapped, default=rule.default if rule.default in free else free[0]
    )
    others = source.rowwise(lambda rows: rows[np.flatnonzero(~is_listed(rows))])
    places = Allocation.of(narrow, others)

    def kept(rows: Sample) -> list[Sample] | None:
        is_kept = is_listed(rows)
        if narrow.limited:
            is_kept |= np.isin(places.treatment(rows).actions, narrow.limited)
        return _joined([], [rows[np.flatnonzero(is_kept)]])

    batches = source.by_blocks(kept, _joined, blocks=8)
    return Batches(batches) if batches else data.source


def _places(rule: LeastCost, source: Source) -> float:
    """Count the places of all the periods that have rows."""
    if not rule.limited:
        return 0
    per = rule.needs.per
    periods: set[Any] = source.fold(lambda r: set(r.periods_or_all(per).names), operator.or_)
    return sum(sum(rule.places(period)) for period in periods)


def _gains(rule: LeastCost, capped: list[str], free: list[str], rows: Sample) -> Floats:
    """Return what each capped action saves on each row, against its best free one."""
    losses = rule.losses(rows)
    own, others = (losses[[rule.actions.index(a) for a in each]] for each in (capped, free))
    gains = others.min(axis=0) - own
    return np.where(gains >= 0, gains, NO_GAIN)


def _demands(gains: Any, room: float, rows: Sample) -> list[Demand]:
    return [Demand.of(own[None], rows.row_weights, room) for own in gains(rows)]


def _merged(left: list[Demand], right: list[Demand]) -> list[Demand]:
    return list(map(Demand.merged, left, right))


def _with_chances(rule: LeastCost, rows: Sample) -> Sample:
    def of_block(block: slice) -> Floats:
        chances = rule.probabilities(rows[block])
        return chances[1] if rule.costs.classes == TWO_CLASSES else chances.T

    return replace(rows, keys=None, chances=in_blocks(of_block, len(rows)))


def _joined(left: list[Sample] | None, right: list[Sample] | None) -> list[Sample] | None:
    """Join two lists of batches, or give `None` once ties have made them too many to hold."""
    if left is None or right is None or sum(map(len, left + right)) > 2 * _MOST_ROWS:
        return None
    return left + right
