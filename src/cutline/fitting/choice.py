"""Choosing the threshold that serves a goal."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted
from cutline.core.numeric.arrays import Bools, Floats, running
from cutline.core.tallies.tally import Tally
from cutline.fitting import conflict
from cutline.fitting.goal import Goal, all_of
from cutline.fitting.guarantee import BinomialCounts
from cutline.fitting.limit_prices import Optimum, limit_prices
from cutline.fitting.smoothing import Smoother, Stakes
from cutline.metrics.bins import Bins
from cutline.metrics.registry import METRICS
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Point, Sweep, best

#: More bins place the smoothed optimum more finely, and slow every resampled copy.
_BINS = 200
#: Without smoothing a bin is a candidate, and resampling needs nearly as many as the file has.
FINE_BINS = 800
#: The smoothed choice is dropped if the file finds it dearer by this many standard errors.
_REFUTED = 2.5
#: The file's optimum stands if the smoothed curve puts it within this share of its own.
_SAME = 0.0002


def require_both_classes(data: ScoredData) -> None:
    """Refuse rows of one class."""
    if not data.has_both_classes:
        raise InputError(
            f"There are {counted(data.positives, 'positive')} in {counted(data.rows, 'row')}: too "
            "few of one class to decide. Give labelled rows of both classes."
        )


@dataclass(frozen=True, eq=False)
class Choice:
    """A goal on ranked rows, and the position along `sweep` that serves it."""

    data: ScoredData
    goal: Goal
    #: The value at which a flag starts to pay, if the ranking says. It then needs no smoothing.
    break_even: float | None = None

    def __post_init__(self) -> None:
        require_both_classes(self.data)

    @cached_property
    def bins(self) -> Bins:
        """The tally pooled for smoothing and resampling."""
        return self.data.binned(_BINS if self.goal.smoothed else FINE_BINS)

    @cached_property
    def smoother(self) -> Smoother:
        """The smoother for the bins."""
        effect = float(np.min(self.bins.design_effects(METRICS["recall"], 0.5)))
        return Smoother(self.bins.slots, 1.0 if math.isnan(effect) else effect)

    @cached_property
    def tally(self) -> Tally:
        """The tally of the candidates: the decisive scores, and the smoothed optimum."""
        tally, goal = self.data.tally, self.goal
        more = [cut for cut in self._other_cuts if cut < math.inf]
        if tally.is_long and goal.smoothed and not goal.limits and self.break_even is None:
            # Only two cuts can be chosen. The outline shows how much the others would matter.
            more += [self._cheapest.cut] if self._cheapest.cut < math.inf else []
            return self.data.tallied.count(tally.outline.cuts, more)
        more = [cut for cut in more if cut not in tally.cuts]
        return self.data.tallied.count(tally.cuts, more) if more else tally

    @cached_property
    def sweep(self) -> Sweep:
        """The counts of the candidates."""
        main = self.data.sweep
        return main if self.tally is self.data.tally else Sweep(self.tally, main.lowest)

    @cached_property
    def masks(self) -> dict[str, Bools]:
        """Where each limit holds: on the file, and with confidence if that was asked for."""
        counts, goal = self.sweep.counts, self.goal
        masks = goal.masks(counts)
        if not all_of(counts, masks).any():
            raise conflict.conflict(counts, goal)
        if goal.confidence is None:
            return masks
        binomial = BinomialCounts.of(self.tally, self.bins)
        for limit, certified in binomial.certified(goal.rates, goal.confidence).items():
            masks[limit] &= certified
        if not all_of(counts, masks).any():
            raise conflict.too_thin(counts, goal, binomial, goal.confidence)
        return masks

    @cached_property
    def allowed(self) -> Bools:
        """Where all the limits hold."""
        return all_of(self.sweep.counts, self.masks)

    @cached_property
    def position(self) -> int:
        """The chosen position."""
        return self._choose(self.allowed)

    @property
    def point(self) -> Point:
        """The chosen cut, with its counts."""
        return self.sweep.point(self.position)

    @property
    def merit(self) -> float:
        """How well that serves the goal on the file. More is better."""
        objective = self.goal.objective
        return METRICS[objective].sign * float(np.nan_to_num(getattr(self.point.counts, objective)))

    @cached_property
    def file_optimum(self) -> int:
        """The position that is best on the file itself, under the same limits."""
        return self._best_on_file(self.allowed)

    @cached_property
    def limit_prices(self) -> dict[str, float]:
        """What each limit that moved the answer takes from the objective."""
        return limit_prices(self.masks, self.best_under)

    def best_under(self, limits: Collection[str]) -> Optimum:
        """Return the position that keeps just some of the limits, with its loss."""
        counts = self.sweep.counts
        allowed = all_of(counts, {name: self.masks[name] for name in limits})
        position = self._unlimited if allowed[self._unlimited] else self._choose(allowed)
        return Optimum(position, float(self._losses[position]))

    @cached_property
    def _unlimited(self) -> int:
        return self._choose(all_of(self.sweep.counts, {}))

    @cached_property
    def _losses(self) -> Floats:
        """The objective at each position, on the curve that made the choice. Less is better."""
        counts = self.sweep.counts
        if self.goal.maximize:
            return np.asarray(-getattr(counts, self.goal.maximize))
        return np.asarray(np.add(*self.errors) if self._on_smoothed_curve else counts.cost)

    @property
    def errors(self) -> tuple[Floats, Floats]:
        """The cost of the misses and of the false alarms, on the curve that made the choice."""
        return self._smoothed_errors if self._on_smoothed_curve else self._file_errors

    def loss_along(self, sweep: Sweep) -> Floats:
        """Return what errors cost on the curve that made the choice, along cuts with its own."""
        if not self._on_smoothed_curve:
            return np.asarray(np.add(*Stakes.of(sweep.tally.steps).errors()))
        loss = np.interp(
            sweep.counts.alerts, running(self.bins.slots.weight), np.add(*self._stakes.errors())
        )
        # Between the edges of the bins the curve is straight, and misses the least that it has.
        loss[sweep.position(self.point.cut)] = loss.min() * (1 - 1e-7)
        return loss

    @cached_property
    def preference(self) -> Floats:
        """What the smoothed choice minimises among the allowed positions."""
        if self.break_even is None:
            return np.asarray(np.add(*self._smoothed_errors))
        alerts = self.sweep.counts.alerts
        return np.asarray(np.abs(alerts - alerts[self.sweep.position(self.break_even)]))

    @cached_property
    def _stakes(self) -> Stakes:
        return self.smoother(self.bins.slots)

    @cached_property
    def _cheapest(self) -> Point:
        return cast(Point, self.data.sweep.best("cost"))

    @property
    def _smoothed_optimum(self) -> float:
        return self._other_cuts[0]

    @cached_property
    def _other_cuts(self) -> list[float]:
        """The smoothed optimum and the highest score, each infinite if it is no candidate."""
        goal, alerts, highest = self.goal, 0.0, math.inf
        if goal.smoothed and self.break_even is None:
            alerts = self.smoother.break_even(self._stakes, float(self._cheapest.counts.alerts))
        if "min_precision" in goal.limits or goal.maximize == "precision":
            # Flagging nothing has no precision, so the least that can be flagged is a candidate.
            # Asked together, both take one pass.
            highest = self.data.top_k(math.ulp(1) * self.data.rows, alerts)[0].cut
        if goal.smoothed and self.break_even is not None:
            return [self.break_even, highest]
        return [*self.data.cuts_at(alerts), highest]

    @cached_property
    def _file_errors(self) -> tuple[Floats, Floats]:
        return Stakes.of(self.tally.steps).errors()

    @cached_property
    def _smoothed_errors(self) -> tuple[Floats, Floats]:
        alerts, edges = self.sweep.counts.alerts, running(self.bins.slots.weight)
        missed, wasted = (np.interp(alerts, edges, errors) for errors in self._stakes.errors())
        return missed, wasted

    @property
    def _on_smoothed_curve(self) -> bool:
        smoothed = self.goal.smoothed and self.break_even is None
        return smoothed and not self._refuted(self._best_smoothed(self.allowed), self.file_optimum)

    def _best_on_file(self, allowed: Bools) -> int:
        if self.break_even is not None and not self.goal.maximize:
            paying = allowed & (self.sweep.thresholds >= self.break_even)
            allowed = paying if paying.any() else allowed  # Only a floor can ask for a loss.
        found = int(best(self.sweep.counts, self.goal.objective, allowed))
        return max(found, 0)  # Where only "flag nothing" is allowed, precision is undefined.

    def _best_smoothed(self, allowed: Bools) -> int:
        free = self.sweep.position(self._smoothed_optimum)
        return free if allowed[free] else int(np.where(allowed, self.preference, np.inf).argmin())

    def _refuted(self, smoothed: int, on_file: int) -> bool:
        """Whether the file's optimum is better than the smoothed one by more than chance."""
        missed, wasted = (errors[[smoothed, on_file]] for errors in self._file_errors)
        # The variance of the gap between the two, if the rows between them broke even.
        variance = sum(self.smoother.units) * (np.ptp(missed) + np.ptp(wasted)) / 2
        dearer, flawless = -np.diff(missed + wasted)[0], missed[1] + wasted[1] == 0
        return bool(flawless or dearer > _REFUTED * math.sqrt(variance))

    def _choose(self, allowed: Bools) -> int:
        on_file = self._best_on_file(allowed)
        if not self.goal.smoothed:
            return on_file
        smoothed = self._best_smoothed(allowed)
        if self.break_even is not None:
            return smoothed
        own, other = np.add(*(errors[[smoothed, on_file]] for errors in self._smoothed_errors))
        return (
            on_file if other <= own * (1 + _SAME) or self._refuted(smoothed, on_file) else smoothed
        )
