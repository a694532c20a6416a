"""How much better one rule will do than another, with its interval.

The gain is a sum over the rows that the two dispute, as in McNemar's test (1947), and gets its
interval as any rule's cost does. The uncertainty of late labels, and of the optimism, is added.
"""

import datetime
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from cutline.assessment.out_of_sample import DRAWS, OutOfSample
from cutline.assessment.performance import Performance
from cutline.assessment.variation import Keys, Variation, own_clusters
from cutline.core.numeric.arrays import Floats, Integers, ratio
from cutline.core.rows.sample import Sample, flag
from cutline.core.rows.source import Step
from cutline.core.rows.times import Span, serial_number
from cutline.core.tallies import counting
from cutline.core.tallies.tally import Slots
from cutline.metrics.clusters import ClusterSums
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate, t_score, z_score
from cutline.metrics.intervals import Resampling
from cutline.metrics.posterior import Posterior
from cutline.metrics.registry import METRICS
from cutline.metrics.scored import ScoredData
from cutline.metrics.tails import Amounts
from cutline.metrics.top_k import TopRows
from cutline.rules.allocation import Allocation, Treatment, batches_of

#: The rows that both rules treat alike, those that the new one is harder on, and those it spares.
_SAME, _HARDER, _SPARED = _SLOTS = range(3)

#: Gives a batch's cases, those that are disputed, and their gains if negative and if positive.
Dispute = Callable[[Sample], tuple[Sample, Integers, Floats]]


@dataclass(frozen=True)
class Differences:
    """The rows in three slots, where each "costs" what it gains. Those of other rows add."""

    slots: Slots
    variation: Variation

    @classmethod
    def of(
        cls,
        before: Performance,
        after: Performance,
        measure: str,
        seen_before: Step[Sample],
    ) -> "Differences":
        """Sum two rules on the same rows, of which the first may see other scores."""
        dispute = partial(
            _between_rules,
            sides=[(before.allocation, seen_before), (after.allocation, lambda rows: rows)],
            flag_losses=None if measure == "cost" else _flag_losses(after.counts, measure),
        )
        step = partial(_summed, dispute=dispute, units={**before.units, **after.units})
        source = batches_of(after.rule, after.data.source)
        # The rows of an entity must stay together.
        return source.total(step) if "entity" in after.rule.needs.roles else source.by_blocks(step)

    def __add__(self, other: "Differences") -> "Differences":
        return Differences(self.slots + other.slots, self.variation + other.variation)

    def as_period(self, every: Span, start: datetime.date) -> "Differences":
        """Mark the rows as those of one period, which hang together."""
        own = ClusterSums(np.array([serial_number(start)]), self.slots.packed()[None])
        sums = {**self.variation.sums, str(every): own}
        return replace(self, variation=replace(self.variation, sums=sums))

    @property
    def are_none(self) -> bool:
        """Whether the two rules treat every row alike."""
        return not self.slots.rows[_HARDER:].any()


def _flag_losses(counts: Counts, measure: str) -> Floats:
    """Return what a ratio loses by one more flag, on a negative and on a positive."""
    step = 1e-6 * float(counts.rows)
    alarm = replace(counts, fp=counts.fp + step, tn=counts.tn - step)
    hit = replace(counts, tp=counts.tp + step, fn=counts.fn - step)
    moved = np.array([getattr(each, measure) for each in (alarm, hit)]) - getattr(counts, measure)
    return np.asarray(np.nan_to_num(-METRICS[measure].sign * moved / step))


def _summed(rows: Sample, dispute: Dispute, units: Mapping[str, Keys]) -> Differences:
    cases, some, (negative, positive) = dispute(rows)
    slots = np.where(positive >= negative, _HARDER, _SPARED) * ((positive != 0) | (negative != 0))
    # A known positive brings its hidden ones, which are among the rows that look negative.
    positive = negative + cases[some].positive_weights * (positive - negative)
    every = replace(cases.bare(), label_weights=None)
    disputed = every[some].priced({"tp": 0.0, "fp": 0.0, "fn": positive, "tn": negative})

    def summed(places: Integers, size: int) -> Slots:
        places = len(_SLOTS) * places
        places[some] += slots.astype(places.dtype)
        sizes = counting.grouped(every, places, len(_SLOTS) * size)
        money = counting.grouped(disputed, places[some], len(_SLOTS) * size)
        both = ({**money.positive, **sizes.positive}, {**money.negative, **sizes.negative})
        return Slots(*both, money.prices).map(lambda sums: sums.reshape(size, len(_SLOTS)))

    variation = Variation(
        {
            cell: Amounts.in_slots(own, disputed, slots, len(_SLOTS))
            for cell, own in disputed.row_costs.items()
        },
        {
            name: ClusterSums.of(keys(cases), lambda places, size: summed(places, size).packed())
            for name, keys in units.items()
        },
    )
    return Differences(summed(np.zeros(len(cases), np.int8), 1).map(np.ravel), variation)


def _between_rules(
    rows: Sample, sides: list[tuple[Allocation, Step[Sample]]], flag_losses: Floats | None
) -> tuple[Sample, Integers, Floats]:
    """Return the cases, those that are disputed, and their gains if negative and if positive."""
    rules = [allocation.rule for allocation, _ in sides]
    cases = [allocation.rule.cases(seen(rows)) for allocation, seen in sides]
    old, new = (side[0].treatment(own) for side, own in zip(sides, cases, strict=True))
    differs, both = old.actions != new.actions, cases[1]
    if rules[0].needs.actions != rules[1].needs.actions:
        is_other = np.not_equal.outer(*(np.array(rule.needs.actions) for rule in rules))
        differs = is_other[old.actions, new.actions]
    differs[old.split] = differs[new.split] = True
    if rules[1].looks_back:  # A case may be left out by one of the rules only.
        differs |= cases[0].observations != both.observations
        both = replace(both, counts=np.maximum(cases[0].observations, both.observations))
    some = np.flatnonzero(differs)

    def losses(side: int, treatment: Treatment) -> Floats:
        own, needs = cases[side][some], rules[side].needs
        shares = treatment.shares_of(some) * (own.observations > 0)
        if flag_losses is not None:
            return np.outer(flag_losses, shares.sum(axis=0) - shares[needs.default])
        total = np.zeros((2, len(some)))
        for share, action in zip(shares, needs.actions, strict=True):
            total += [share * cost for cost in own.action_costs(action)]
        return total

    return both, some, losses(0, old) - losses(1, new)


@dataclass(frozen=True)
class Gain:
    """What one rule gained over another on some rows. Those of other rows add."""

    value: float
    #: How far one standard error in the labels still to come would move that.
    label_error: float
    differences: Differences

    @classmethod
    def of(
        cls,
        before: Performance,
        after: Performance,
        measure: str,
        seen_before: Step[Sample] = lambda rows: rows,
    ) -> "Gain":
        """Count the gain of two rules on the same rows, of which the first may see other scores."""

        def relabelled(counts: Counts) -> Counts:
            more = counts.tp * error, counts.fn * error
            return counts.relabelled(more, more) if error else counts

        error = max(after.data.label_errors)
        value = counted_gain(before.counts, after.counts, measure)
        moved = counted_gain(relabelled(before.counts), relabelled(after.counts), measure) - value
        return cls(value, moved, Differences.of(before, after, measure, seen_before))

    def __add__(self, other: "Gain") -> "Gain":
        differences = self.differences + other.differences
        return Gain(self.value + other.value, self.label_error + other.label_error, differences)

    def estimate(self, resampling: Resampling, shift: float = 0, selection: float = 0) -> Estimate:
        """Return the gain on new data. A `shift` is as uncertain as it is large.

        `selection` is the least variance that it can have, for the way that a rule was chosen.
        """
        margins, z = self._margins(resampling), z_score(resampling.level)
        if self.differences.are_none:
            return Estimate(0.0, *(0.0 * margins).tolist())
        margins = np.maximum(margins, z * math.sqrt(selection))
        below, above = np.hypot(margins, z * math.hypot(self.label_error, shift)).tolist()
        return Estimate(value := self.value + shift, value - below, value + above)

    def _margins(self, resampling: Resampling) -> Floats:
        """Return how far the sum may be too high, and too low, by chance."""
        slots, found = self.differences.slots, self.differences.variation
        clusters, total = found.clusters(slots), float(sweep(slots)[1].cost)
        others = [each for each in clusters if not each.are_periods]
        posterior = Posterior(slots, replace(resampling, replicates=DRAWS), found.amounts, others)
        own = posterior.estimate("cost", total)
        margins = np.array([total - own.low, own.high - total])
        # Periods may be few and far apart, so it is never surer than a paired t-test on them.
        for periods in (each for each in clusters if each.are_periods):
            gains, count = sweep(periods.slots)[1].cost, periods.count
            error = math.sqrt(count * np.var(gains, ddof=1)) if count > 1 else math.nan
            margins = np.maximum(margins, t_score(resampling.level, count - 1) * error)
        return margins


def counted_gain(before: Counts, after: Counts, measure: str) -> float:
    """Return how much better some counts are than others."""
    return _improvement(getattr(before, measure), getattr(after, measure), measure)


def mean_gain(before: OutOfSample | Performance, after: OutOfSample, measure: str) -> float:
    """Return the value of `gain`, without the pass over the rows that its interval takes."""
    if isinstance(before, Performance):
        return _improvement(getattr(before.counts, measure), after.mean(measure), measure)
    return _improvement(before.mean(measure), after.mean(measure), measure)


def _improvement(old: float, new: float, measure: str) -> float:
    """Return how much better one value of a metric is than another. An undefined one is 0."""
    return METRICS[measure].sign * float(np.nan_to_num(new) - np.nan_to_num(old)) + 0.0


def gain(
    before: OutOfSample | Performance,
    after: OutOfSample,
    measure: str,
    level: float = 0.95,
    seen_before: Step[Sample] = lambda rows: rows,
) -> Estimate:
    """Return what a fitted rule gains on new data over another, or over one that was fixed."""
    old, selection = before if isinstance(before, Performance) else before.performance, 0.0
    if isinstance(before, Performance) or before.fit.choices == ():
        selection = after.optimism.selection_variance(float(old.counts.alerts), measure)
    counted = Gain.of(old, after.performance, measure, seen_before=seen_before)
    resampling = after.fit.data.resampling(after.seed, level)
    shift = mean_gain(before, after, measure) - counted.value
    return counted.estimate(resampling, shift, selection)


def gain_at_equal_alerts(
    before: TopRows, after: TopRows, data: ScoredData, seen_before: Step[Sample], seed: int
) -> Estimate:
    """Return the recall that the top of `data` gains over as many rows by other scores.

    On other rows, one more alert here would be one fewer at the margin. So each alert is charged
    the rate of positives among the disputed rows, which leaves the sum as it is.
    """
    units = {"cluster": own_clusters} if data.is_clustered else {}

    def changes(rows: Sample) -> tuple[Integers, Floats]:
        """Return the rows that either top reaches, and how much more of each is flagged after."""
        old, new = seen_before(rows).scores, rows.scores
        some = np.flatnonzero(flag(new, after.cut) | flag(old, before.cut))
        return some, after.shares(new[some]) - before.shares(old[some])

    def disputed(rows: Sample) -> Floats:
        some, change = changes(rows)
        reached = rows.bare()[some]
        weights = np.abs(change) * reached.row_weights
        return np.array([weights @ reached.positive_shares, weights.sum()])

    price = np.nan_to_num(ratio(*data.source.by_blocks(disputed)))
    gains = np.nan_to_num(ratio([-price, 1 - price], data.positives), posinf=0)

    def dispute(rows: Sample) -> tuple[Sample, Integers, Floats]:
        some, change = changes(rows)
        return rows, some[change != 0], np.outer(gains, change[change != 0])

    differences = data.source.by_blocks(partial(_summed, dispute=dispute, units=units))
    value = counted_gain(before.counts, after.counts, "recall")
    return Gain(value, 0.0, differences).estimate(data.resampling(seed))


def over_periods(
    gains: Mapping[datetime.date, Gain], every: Span, measure: str, resampling: Resampling
) -> Estimate:
    """Return the gain of several periods: their sum or, for a ratio, their mean."""
    if not gains:
        return Estimate(0.0, math.nan, math.nan)
    marked = (
        replace(own, differences=own.differences.as_period(every, start))
        for start, own in gains.items()
    )
    total = reduce(operator.add, marked).estimate(resampling)
    return total if METRICS[measure].is_amount else total.times(1 / len(gains))
