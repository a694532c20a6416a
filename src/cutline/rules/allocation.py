"""Giving every row of a source its action, where rows in different batches compete for places.

Only the rows that gain most can get a place. Their gains are gathered, and each period's places
are shared out among them once. After that, any row finds its action by its period and its gains.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cutline.core.messages.wording import option
from cutline.core.numeric import threads
from cutline.core.numeric.arrays import Bools, Floats, Integers, sums_by
from cutline.core.numeric.hashing import hashed, looked_up
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.rules.contention import near_the_top
from cutline.rules.places import NO_GAIN, contenders
from cutline.rules.rule import Rule

#: The group of a treated line that holds its action.
ACTION = "action"

#: A share this near to none or to all of a line is that, but for rounding.
_WHOLE = 1e-9


class Treatment(NamedTuple):
    """The position of each case's action. A case that lies across a capacity gets several."""

    actions: Integers
    #: Those cases, and each action's share of them. In `actions` they count as having a place.
    split: Integers
    shares: Floats

    def shares_of(self, cases: Integers) -> Floats:
        """Return each action's share of some rising cases, among which are all the split ones."""
        shares = np.eye(len(self.shares))[:, self.actions[cases]]
        shares[:, np.searchsorted(cases, self.split)] = self.shares
        return shares


class Demand(NamedTuple):
    """The gains that may win one of a period's places, and how many cases have each."""

    gains: Floats
    sizes: Floats
    places: float

    @classmethod
    def of(cls, gains: Floats, sizes: Floats, places: float) -> "Demand":
        kept = contenders(gains, sizes, places)
        gains, sizes = gains[:, kept], sizes[kept]
        _, first, lines = np.unique(
            hashed(np.zeros(len(kept)), *gains), return_index=True, return_inverse=True
        )
        return cls(gains[:, first], sums_by(lines, sizes, len(first)), places)

    def merged(self, other: "Demand") -> "Demand":
        gains, sizes = np.hstack([self.gains, other.gains]), np.append(self.sizes, other.sizes)
        return Demand.of(gains, sizes, self.places)


@dataclass(frozen=True)
class Allocation:
    """Who got a rule's places. It holds no source, so it may be sent to other machines."""

    rule: Rule
    #: The position of each period, by its start.
    periods: Mapping[Any, int]
    #: For each period and each row of gains, the least gain that got a place: the place's price.
    cutoffs: Floats
    #: A sorted hash of the period and the gains of each line with a place, and its shares.
    keys: Integers
    shares: Floats
    #: For each period and limited action, whether all its places were given out.
    filled: Bools

    @classmethod
    def of(cls, rule: Rule, cases: Source) -> "Allocation":
        """Share out the places among a rule's cases."""
        step, merge = partial(_demands, rule), by_key(Demand.merged)
        if not (rule.limited and (demands := cases.fold(step, merge))):
            return cls(
                rule, {}, np.empty(0), np.empty(0, np.uint64), np.empty(0), np.empty(0, bool)
            )
        periods = {period: at for at, period in enumerate(sorted(demands))}
        cutoffs, keys, shares, filled = [], [], [], []
        for period, at in periods.items():
            gains, sizes, _ = demands[period]
            taken = rule.share_out(gains, sizes, period)
            filled.append(taken.sum(axis=1) > np.multiply(rule.places(period), 1 - _WHOLE))
            own = np.where(taken < _WHOLE * sizes, 0, taken / sizes)
            placed = gains[:, own.any(axis=0)]
            cutoffs.append(placed.min(axis=1, initial=np.inf, where=placed > NO_GAIN))
            keys.append(hashed(np.full(placed.shape[1], at), *placed))
            shares.append(own[:, own.any(axis=0)])
        order = np.argsort(every := np.concatenate(keys))
        return cls(
            rule,
            periods,
            np.array(cutoffs),
            every[order],
            np.hstack(shares)[:, order],
            np.array(filled),
        )

    def treatment(self, cases: Sample) -> Treatment:
        """Return the actions of any batch of the cases."""
        if len(cases) <= threads.BLOCK:
            return self._treatment(cases)
        parts = threads.over_blocks(lambda block: self._treatment(cases[block]), len(cases))
        actions, split, shares = zip(*parts, strict=True)
        split = tuple(own + threads.BLOCK * at for at, own in enumerate(split))
        return Treatment(np.concatenate(actions), np.concatenate(split), np.hstack(shares))

    def _treatment(self, cases: Sample) -> Treatment:
        rule, (fallback, gains) = self.rule, self.rule.options_with_overrides(cases)
        size, limited = len(rule.needs.actions), np.array(rule.limited)
        if not len(self.keys):
            return Treatment(fallback, np.empty(0, np.intp), np.empty((size, 0)))
        periods = self.periods_of(cases)
        near = np.flatnonzero(np.any(gains >= self.cutoffs.T.take(periods, 1), axis=0))
        found, lines = looked_up(self.keys, hashed(periods[near], *gains[:, near]))
        placed, given, actions = near[found], self.shares[:, lines], fallback.copy()
        actions[placed] = limited[given.argmax(axis=0)]
        partly = given.max(axis=0) < 1 - _WHOLE
        split, shares = placed[partly], np.zeros((size, np.count_nonzero(partly)))
        shares[limited], rest = given[:, partly], 1 - given[:, partly].sum(axis=0)
        shares[fallback[split], np.arange(len(split))] += np.where(rest < _WHOLE, 0, rest)
        return Treatment(actions, split, shares)

    def periods_of(self, cases: Sample) -> Integers:
        """Return the position of each case's period among `periods`."""
        own = cases.periods_or_all(self.rule.needs.per)
        # A period that was never seen means that the rows changed, which their source reports.
        return np.array([self.periods.get(name, 0) for name in own.names], np.intp).take(own.codes)

    def treated(self, cases: Sample) -> Sample:
        """Return a batch of the cases as lines that each have one action."""
        actions, split, shares = self.treatment(cases)
        if len(split):
            whole, (parts, at) = np.delete(np.arange(len(cases)), split), np.nonzero(shares)
            lines = cases[np.append(whole, split[at])]
            counts = lines.observations * np.append(np.ones(len(whole)), shares[parts, at])
            cases, actions = replace(lines, counts=counts), np.append(actions[whole], parts)
        given = Groups(actions, self.rule.needs.actions)
        return replace(cases, groups={**cases.groups, ACTION: given})


def batches_of(rule: Rule, rows: Source) -> Source:
    """Return labelled rows in batches that a rule can turn into cases one at a time."""
    return rows.in_whole_periods(None, option("entity")) if rule.looks_back else rows


def cases_of(rule: Rule, rows: Source) -> Source:
    """Return what competes for a rule's places, and is counted."""
    return batches_of(rule, rows).map(rule.cases)


def _demands(rule: Rule, cases: Sample) -> dict[Any, Demand]:
    periods = cases.periods_or_all(rule.needs.per)
    places = {period: sum(rule.places(period)) for period in compress(periods.names, periods.sizes)}
    if len(cases) > threads.BLOCK:
        near = near_the_top(rule, cases, periods, places)
        cases, periods = cases[near], periods[near]
    gains, sizes = rule.options_with_overrides(cases).gains, cases.row_weights
    members = defaultdict(lambda: slice(0), periods.members())
    return {p: Demand.of(gains[:, members[p]], sizes[members[p]], n) for p, n in places.items()}
