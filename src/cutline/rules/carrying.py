"""Moving a rule to another score, by matching the ranks of the two on the same rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, singledispatch
from typing import Any

import numpy as np

from cutline.core.numeric.arrays import Floats
from cutline.core.rows.direction import Direction
from cutline.rules.bands import Bands, Step, Turn
from cutline.rules.calibrator import Calibrator
from cutline.rules.least_cost import LeastCost
from cutline.rules.queue import QueueRule
from cutline.rules.rankings import AnyRanking, ByScore
from cutline.rules.threshold import BySegment, Threshold

#: A curve starts with so many knots, which crowd towards both ends of the ranking.
_KNOTS = 80


@dataclass(frozen=True, eq=False)
class Ranks:
    """Two scores of the same rows, each as sorted cuts."""

    old: Floats
    new: Floats
    was: Direction
    now: Direction
    #: Those of each segment that has enough rows for ranks of its own.
    segments: Mapping[str, "Ranks"] = field(default_factory=dict)
    #: New cuts at which every curve must have a knot.
    knots: tuple[float, ...] = ()

    def within(self, segment: str) -> "Ranks":
        """Return the ranks to go by in one segment."""
        return replace(self.segments.get(segment, self), knots=self.knots)

    def threshold(self, threshold: float | None) -> float | None:
        """Return the new score that as many rows reach, as nearly as ties allow."""
        if threshold is None:
            return None
        cuts, under = self._steps
        wanted = np.searchsorted(self.old, self.was.from_user_units(threshold))
        return self.now.to_user_units(float(cuts[np.abs(under - wanted).argmin()]))

    def matched(self, cuts: Floats) -> Floats:
        """Return the old cut that has the same rank as each new one."""
        first, after = (np.searchsorted(self.new, cuts, side) for side in ("left", "right"))
        return self.old[np.minimum((first + after) // 2, len(self.old) - 1)]

    def curve(self, values: Callable[[Floats], Any] | None) -> Calibrator:
        """Return a function of the old score, or else that score itself, as one of the new."""
        shares = 1 / (1 + np.exp(np.linspace(-1, 1, _KNOTS) * math.log(2 * len(self.new))))
        cuts = np.append(np.quantile(self.new, shares, method="nearest"), self.knots)
        scores = np.unique(self.now.to_user_units(cuts))
        old = self.was.to_user_units(self.matched(self.now.from_user_units(scores)))
        return Calibrator(tuple(scores.tolist()), tuple((values(old) if values else old).tolist()))

    def ranking(self, ranking: AnyRanking) -> Any:
        """Return a ranking on the new score."""
        turned = replace(ranking, lower_is_positive=self.now.lower_is_positive)
        if isinstance(turned, ByScore):
            return turned
        return replace(turned, calibration=self.curve(turned.calibration))

    def value(self, ranking: AnyRanking, threshold: float | None) -> float | None:
        """Return a threshold on a ranking's values. One in money stays as it is."""
        return self.threshold(threshold) if isinstance(ranking, ByScore) else threshold

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        """Each new cut and one past the last, with the number of rows under it."""
        cuts, under = np.unique(self.new, return_index=True)
        return np.append(cuts, np.nextafter(cuts[-1], np.inf)), np.append(under, len(self.new))


@singledispatch
def carried(rule: Any, ranks: Ranks) -> Any:
    """Return the rule that gives each rank of the new score what this gave it of the old."""
    raise NotImplementedError


@carried.register
def _(rule: Threshold, ranks: Ranks) -> Threshold:
    return Threshold(ranks.ranking(rule.ranking), ranks.value(rule.ranking, rule.threshold))


@carried.register
def _(rule: BySegment, ranks: Ranks) -> BySegment:
    own = {n: ranks.within(n).value(rule.ranking, each) for n, each in rule.thresholds.items()}
    return BySegment(ranks.ranking(rule.ranking), ranks.value(rule.ranking, rule.threshold), own)


@carried.register
def _(rule: QueueRule, ranks: Ranks) -> QueueRule:
    eligible = rule.eligible and carried(rule.eligible, ranks)
    return replace(rule, ranking=ranks.ranking(rule.ranking), eligible=eligible)


@carried.register
def _(rule: LeastCost, ranks: Ranks) -> LeastCost:
    own = {name: ranks.within(name).curve(each) for name, each in rule.calibrations.items()}
    ranking, common = ranks.ranking(rule.ranking), ranks.curve(rule.calibration)
    return replace(rule, ranking=ranking, calibration=common, calibrations=own)


@carried.register
def _(rule: Bands, ranks: Ranks) -> Bands:
    def steps(own: tuple[Step, ...]) -> tuple[Step, ...]:
        """Of the bands that now start at one score, only the first holds any rows."""
        starts = {ranks.threshold(step.threshold): step.action for step in reversed(own)}
        return tuple(Step(action, start) for start, action in reversed(starts.items()))

    def priority(own: Turn, scores: Floats) -> Any:
        return rule.priority(own, ranks.was.from_user_units(scores), np.interp)

    def turn(own: Turn) -> Turn:
        start, peak, stop = map(ranks.threshold, (own.start, own.peak, own.stop))
        shape = None if start is None or stop is None else ranks.curve(partial(priority, own))
        return Turn(own.action, start, peak, stop, own.holds, shape)

    turns = [
        each for each in map(turn, rule.every_turn) if each.start != each.stop or not each.shape
    ]
    ranking, own, overflow = ranks.ranking(rule.ranking), steps(rule.steps), steps(rule.overflow)
    return replace(rule, ranking=ranking, steps=own, overflow=overflow, turns=tuple(turns))
