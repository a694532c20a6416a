"""Sorting rows into strata, each with its own distribution of label delays."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.assessment.groups import Flags
from cutline.assessment.labels import delays
from cutline.assessment.labels.pace import dependence, fit_pace
from cutline.assessment.labels.propensities import miss_cost
from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import option
from cutline.core.money.costs import CostMatrix
from cutline.core.money.expressions import CostExpression
from cutline.core.numeric.arrays import Bools, Floats, Integers, ratio, sums_by
from cutline.core.rows.as_of import DAY, TICK, AsOf
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample, flag
from cutline.core.rows.source import Source, by_key
from cutline.core.rows.times import Durations
from cutline.metrics.completeness import DelayCounts, Delays, Pace
from cutline.sources.action_tables import MOST_ACTIONS

#: Delays differ if they do by this many standard errors: at one split, and at the best of all.
#: Fewer would find a smaller difference, and more often divide the reports for nothing.
_DIFFERENT, _DIFFERENT_SOMEWHERE = 3.8, 5.0
#: The same for the rows of two actions, which are likely to differ.
_DIFFERENT_ACTIONS = 3.0
#: The test needs this many reports on each side, or a few quick ones would pass it by chance.
#: Slow ones cannot, so fewer do for the low scores if those are the slow side.
_FEWEST_APART, _FEWEST_SLOW = 30, 5
#: So many reports may have a mistyped date.
_STRAYS = 3
LET_THROUGH = "let through"
Grouping = Callable[[Sample], Groups]


class Reports(NamedTuple):
    """The positives that have been reported."""

    scores: Floats
    delays: Durations
    ages: Durations
    flagged: Bools
    #: The action that each got, or whether it was `LET_THROUGH`. Empty where neither is known.
    groups: Any
    #: What each would cost if it were missed.
    costs: Floats

    def among(self, kept: Bools) -> "Reports":
        """Return some of the reports."""
        return Reports._make(column[kept] for column in self)

    def over(self, pace: Pace | None) -> tuple[Durations, Durations]:
        """Return the delays and the ages, each divided by its row's pace."""
        waits, later = self.delays, self.delays > 0 * DAY
        if not np.any((self.ages - waits + TICK)[later] % DAY):
            # A report with a bare date came at noon, on average. A same-day one stays at once.
            waits = waits + later * (DAY // 2)
        if pace is None:
            return waits, self.ages
        paces = pace.at(self.costs)
        return waits / paces, self.ages / paces

    def counts(self, pace: Pace | None) -> DelayCounts:
        """Return the reports' delays over a pace, in bins."""
        return delays.count_delays(*self.over(pace), pace)

    def gap(self, other: DelayCounts) -> float:
        """Return by how many standard errors these delays differ from others, on their scale."""
        return abs(delays.log_rank(self.counts(other.pace), other))

    def with_stored(self, stored: DelayCounts | None) -> DelayCounts:
        """Return the counts with any stored ones, or alone at their own pace if that is another."""
        days, ages = (each / DAY for each in self.over(None))
        if stored and dependence(days, ages, self.costs, stored.pace) < _DIFFERENT:
            return delays.pooled(self.counts(stored.pace), stored)
        return self.counts(fit_pace(days, ages, self.costs))

    def start(self) -> np.timedelta64:
        """Return how long ago the reports began to come."""
        return np.timedelta64(np.sort(self.ages - self.delays)[-1 - _STRAYS])

    def silences(self) -> Durations:
        """Return the time since each of the last few reports, any of which may be a stray."""
        return np.sort(self.ages - self.delays)[: _STRAYS + 1]

    def due_within(self, last: Durations, ages: Durations, sizes: Floats | float = 1) -> Floats:
        """Sum, over rows of some ages, the chance of a report in each `last` stretch of time.

        A row is taken to be positive, and to have any of these delays with equal chance.
        """
        waits = np.sort(self.delays)
        by_now = np.searchsorted(waits, ages, "right")
        within = (by_now - np.searchsorted(waits, ages - each, "right") for each in last)
        return ratio([np.sum(sizes * each) for each in within], max(len(waits), 1))


class _Stratum(NamedTuple):
    """A stratum's reports, the stored delays that are like them, and the counts of both."""

    members: Bools
    stored: DelayCounts | None
    counts: DelayCounts

    @classmethod
    def of(cls, reports: Reports, members: Bools, stored: DelayCounts | None) -> "_Stratum":
        own = reports.among(members)
        stored = stored if stored and own.gap(stored) < _DIFFERENT else None
        return cls(members, stored, own.with_stored(stored))

    def joined(self, reports: Reports, more: Bools) -> "_Stratum":
        members = self.members | more
        return _Stratum(members, self.stored, reports.among(members).with_stored(self.stored))


@dataclass(frozen=True)
class DelayStrata:
    """The strata of rows whose labels take about as long. The first holds most rows."""

    groups_of: Grouping
    #: The stratum of each group. The nameless group's `checked` rows, if any, are the second.
    by_group: Mapping[str, int]
    checked: Flags | None
    counts: Sequence[DelayCounts]
    #: Whether the delays that a policy held were too unlike these to be used.
    has_changed: bool
    #: The costs of a positive, in which any pace is measured.
    paced_by: tuple[CostExpression, ...]

    @classmethod
    def found(
        cls,
        source: Source,
        reports: Reports,
        groups_of: Grouping,
        flags: Flags | None,
        stored: Delays | None,
        costs: CostMatrix | None,
    ) -> "DelayStrata":
        """Give each group its own stratum, unless its reports are like those of a larger group."""
        paced_by = _varying_costs(costs)
        if stored and stored.paces and set(stored.paced_by) != set(paced_by):
            stored = None  # Its pace is in other money.
        sizes = source.fold(partial(_sizes, groups_of), by_key(operator.add)) or {"": 0.0}
        first, *others = sorted(sizes, key=lambda name: (bool(name), -sizes[name], name))
        if len(sizes) > MOST_ACTIONS:
            raise InputError(
                f"The column for {option('taken')} has more than {MOST_ACTIONS} values. "
                "Give the action that each row got."
            )
        own, checked = reports.groups == first, None
        before = [stored.by_action.get(first, stored.others) if stored else None]
        strata = [_Stratum.of(reports, own, before[0])]
        if not first:
            assumed, among = bool(stored and stored.checked), own.copy()
            pace = strata[0].counts.pace
            checked, among[own] = _checked(reports.among(own), pace, flags, assumed=assumed)
            if checked:
                before.append(stored.checked or stored.others if stored else None)
                parts = zip((own & ~among, among), before, strict=True)
                strata = [_Stratum.of(reports, *part) for part in parts]
        has_changed = [each.stored for each in strata] != before
        by_group = {first: 0}
        for name in others:
            members = reports.groups == name
            named, likely = _stored_for(name, first, stored)
            at = _place(reports.among(members), strata, named)
            if at < len(strata):
                strata[at] = strata[at].joined(reports, members)
            else:
                strata.append(_Stratum.of(reports, members, likely))
            by_group[name] = at
        counts = [each.counts for each in strata]
        return cls(groups_of, by_group, checked, counts, has_changed, paced_by)

    @property
    def to_store(self) -> Delays:
        """The delays as a policy holds them."""
        others, *checked = self.counts
        by_action = {name: self.counts[at] for name, at in sorted(self.by_group.items()) if at}
        found = Delays(checked[0] if checked else None, others, by_action)
        return replace(found, paced_by=self.paced_by) if found.paces else found

    def of(self, rows: Sample) -> Integers:
        """Return each row's stratum."""
        groups = self.groups_of(rows)
        of_names = np.array([self.by_group.get(name, 0) for name in groups.names], np.intp)
        strata = of_names[groups.codes]
        return np.where(groups.codes, strata, self.checked(rows)) if self.checked else strata

    @property
    def names(self) -> dict[str, int]:
        """The stratum of each kind of rows that an answer tells apart."""
        if len(self.counts) == 1:
            return {"all": 0}
        if "" not in self.by_group:
            return dict(self.by_group)
        apart = {name: at for name, at in self.by_group.items() if at > bool(self.checked)}
        return {"others": 0, **({"checked": 1} if self.checked else {}), **apart}


def _stored_for(
    name: str, first: str, stored: Delays | None
) -> tuple[DelayCounts | None, DelayCounts | None]:
    """Return the stored delays that are a group's by name, and those to try if it stands apart."""
    if stored is None:
        return None, None
    if name in stored.by_action or first in stored.by_action:
        own = stored.by_action.get(name, stored.others)
        return own, own
    return None, stored.others if stored.by_action else stored.checked or stored.others


def _place(new: Reports, strata: Sequence[_Stratum], named: DelayCounts | None) -> int:
    """Return a group's stratum, which may be one more than there are."""
    if named and new.gap(named) < _DIFFERENT:  # However few its reports, it keeps its own delays.
        return [*(each.stored for each in strata), named].index(named)
    return int(np.argmin([*(new.gap(each.counts) for each in strata), _DIFFERENT_ACTIONS]))


def grouping(is_sampled: Flags | None) -> Grouping:
    """Group rows by the action that they got or, without that, by whether they were sampled."""
    return partial(_groups_of, is_sampled)


def _groups_of(is_sampled: Flags | None, rows: Sample) -> Groups:
    if "taken" in rows.groups:
        return rows.groups["taken"]
    codes = is_sampled(rows) if is_sampled else np.zeros(len(rows))
    return Groups(codes.astype(np.intp), ["", LET_THROUGH])


def reports_of(source: Source, as_of: AsOf, flags: Flags | None, groups_of: Grouping) -> Reports:
    """Gather the reported positives, in an order that is not that of the rows."""

    def step(rows: Sample) -> Reports:
        own = np.flatnonzero(rows.labels)
        own = np.repeat(own, rows.observations[own].astype(np.intp))
        flagged = flags(rows)[own] if flags else np.zeros(len(own), dtype=bool)
        waits = np.asarray(rows.label_delays)[own]
        groups = groups_of(rows)
        names = np.array(groups.names, dtype=str)[groups.codes[own]]
        ages, costs = as_of.ages(rows.when[own]), miss_costs(rows)[own]
        return Reports(rows.scores[own], waits, ages, flagged, names, costs)

    found = source.fold(step, lambda a, b: Reports._make(map(np.append, a, b)))
    order = np.lexsort([found.costs, found.groups, found.ages, found.delays, -found.scores])
    return Reports._make(column[order] for column in found)


def miss_costs(rows: Sample) -> Floats:
    """Return the cost of a miss on each row."""
    return np.broadcast_to(np.asarray(miss_cost(rows), dtype=np.float64), len(rows))


def _varying_costs(costs: CostMatrix | None) -> tuple[CostExpression, ...]:
    """Return what each action costs on a positive, where that varies by row."""
    own = [row[costs.classes[-1]] for row in costs.actions.values()] if costs else []
    return tuple(cost for cost in own if cost.price is None)


def _sizes(groups_of: Grouping, rows: Sample) -> dict[str, float]:
    groups = groups_of(rows)
    sizes = sums_by(groups.codes, rows.observations * ~rows.unobserved, len(groups.names))
    return {name: size for name, size in zip(groups.names, sizes, strict=True) if size}


def _checked(
    reports: Reports, pace: Pace | None, flags: Flags | None, *, assumed: bool
) -> tuple[Flags | None, Bools]:
    """Find the rows whose labels come sooner or later: those that a rule flags, or the top scores.

    Every split is tried by its log-rank statistic, as in Hothorn and Lausen (2003).
    """
    size = len(reports.scores)
    scores = delays.log_rank_scores(*reports.over(pace))

    def statistics(total: Any, count: Any) -> Floats:
        spread = np.sqrt(np.mean(scores**2) * count * (size - count) / size)
        rest = size - count
        slow_rest = (total < 0) & (rest >= _FEWEST_SLOW) & (rest <= count)
        apart = slow_rest | (np.minimum(count, rest) >= _FEWEST_APART)
        return np.where(apart, np.nan_to_num(ratio(np.abs(total), spread), posinf=0), 0)

    by_rule, by_score, cut = 0.0, 0.0, math.inf
    if size > 1:
        by_rule = float(statistics(scores @ reports.flagged, np.sum(reports.flagged)))
        splits = statistics(np.cumsum(scores)[:-1], np.arange(1.0, size))
        splits[reports.scores[1:] == reports.scores[:-1]] = 0
        by_score, cut = float(splits.max()), float(reports.scores[splits.argmax()])
    # The best of many splits leads by chance, so it must lead the rule's own clearly.
    if flags and (assumed or by_rule >= _DIFFERENT) and by_score**2 < by_rule**2 + _DIFFERENT**2:
        return flags, reports.flagged
    if by_score >= _DIFFERENT_SOMEWHERE:
        return partial(_reaches, cut=cut), flag(reports.scores, cut)
    return None, np.zeros(size, dtype=bool)


def _reaches(rows: Sample, cut: float) -> Bools:
    return flag(rows.scores, cut)
