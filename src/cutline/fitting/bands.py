"""Fitting bands. Each boundary between two actions is the choice of a threshold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np

from cutline.core.money.costs import CostMatrix
from cutline.core.numeric.arrays import Floats, running, union
from cutline.core.rows.sample import Sample
from cutline.fitting.actions import ActionFit, check_terms, mean_costs
from cutline.fitting.band_search import best_boundaries, turns_of
from cutline.fitting.calibration import CalibrationFit
from cutline.fitting.choice import Choice
from cutline.fitting.goal import MAX_RATE, Goal
from cutline.fitting.prices import RECALL, Prices
from cutline.fitting.smoothing import Stakes
from cutline.fitting.threshold import ThresholdFit, fit_threshold
from cutline.metrics.bins import even_cuts
from cutline.metrics.scored import ScoredData
from cutline.metrics.sweep import Sweep
from cutline.rules.allocation import Allocation
from cutline.rules.bands import Bands, Step
from cutline.rules.rankings import ByScore
from cutline.rules.threshold import Threshold

#: Bands that must fit a number of rows may end at any score of so many rows, or else at so many.
_EVERY_SCORE, _FINE_CUTS = 250_000, 20_000
#: A price rises so much down the ranking, or rows that are worth the same would all leave at once.
_RISE = 0.01


@dataclass(frozen=True)
class Curves:
    """What each boundary between neighbouring actions costs, at each of the same positions."""

    order: Sequence[str]
    cuts: Floats
    depths: Floats
    recalls: Floats
    hits: Floats
    costs: Sequence[Floats]

    def charged(
        self, prices: Mapping[str, float], default: str = "", miss: float = 0, rise: float = 0
    ) -> "Curves":
        """Return the curves if each row of some actions cost more, and each miss."""
        along = rise * self.depths / self.depths[-1]
        depths, hits = self.depths * (1 + along), self._steady_hits * (1 - along) if miss else 0
        costs = [
            cost
            + (prices.get(upper, 0) - prices.get(lower, 0)) * depths
            + miss * ((upper == default) - (lower == default)) * hits
            for cost, (upper, lower) in zip(self.costs, pairwise(self.order), strict=True)
        ]
        return replace(self, costs=costs)

    @cached_property
    def _steady_hits(self) -> Floats:
        """The hits if their share never rose down the ranking, so that no price chases a clump."""
        from scipy.optimize import isotonic_regression

        sizes = np.maximum(np.diff(self.depths), 1e-12)
        shares = isotonic_regression(np.diff(self.hits) / sizes, weights=sizes, increasing=False)
        return running(shares.x * sizes)


@dataclass(frozen=True, eq=False)
class Search:
    """The rows and the goal, with what has been worked out about them."""

    data: ScoredData
    goal: Goal
    means: Mapping[str, tuple[float, float]]
    _pairs: dict[tuple[str, str], ThresholdFit] = field(default_factory=dict)
    _curves: dict[tuple[tuple[str, ...], bool], Curves] = field(default_factory=dict)

    def between(self, upper: str, lower: str) -> ThresholdFit:
        """Return the threshold between two actions, were there no others."""
        if (upper, lower) not in self._pairs:
            rows = self.data.repriced(partial(_paired, upper=upper, lower=lower))
            form = Threshold(ByScore.for_rows(rows.origin))
            self._pairs[upper, lower] = fit_threshold(form, self.goal, rows)
        return self._pairs[upper, lower]

    def worth_trying(self, actions: Sequence[str], unlimited: Sequence[str]) -> tuple[str, ...]:
        """Leave out each action that an unlimited one beats at every score."""

        def beats(other: str, action: str) -> bool:
            if not np.all(np.less(self.means[other], self.means[action])):
                return False
            return not Stakes.of(self.between(action, other).data.tally.slots).saved.any()

        return tuple(a for a in actions if not any(beats(other, a) for other in unlimited))

    def curves(self, actions: tuple[str, ...], *, every_score: bool) -> Curves:
        """Return the curves, on the cuts that can be best or else on every score."""
        if (actions, every_score) not in self._curves:
            self._curves[actions, every_score] = self._worked_out(actions, every_score)
        return self._curves[actions, every_score]

    def riskiest_first(self, actions: tuple[str, ...]) -> list[str]:
        """Order actions by what they save on positives, against their cost on negatives."""
        slopes = {name: self.means[name][1] - self.means[name][0] for name in actions}
        return sorted(actions, key=lambda name: (slopes[name], -actions.index(name)))

    @cached_property
    def _fine_cuts(self) -> Floats:
        """Every score or, of many rows, enough for a band to be full to a small part of it."""
        data = self.data
        if self.goal.exact or sum(data.observed) <= _EVERY_SCORE:
            return data.tallied.complete().cuts
        return union(data.tally.cuts, even_cuts(data.tallied, _FINE_CUTS))

    def _worked_out(self, actions: tuple[str, ...], every_score: bool) -> Curves:
        order = self.riskiest_first(actions)
        choices = [self.between(*pair).choice for pair in pairwise(order)]
        cuts = union(
            *(choice.tally.cuts for choice in choices), self._fine_cuts if every_score else ()
        )
        sweep, costs = self.data.sweep, []
        for choice in choices:
            known = np.array_equal(cuts, choice.tally.cuts)
            sweep = choice.sweep if known else Sweep(choice.data.tallied.count(cuts), sweep.lowest)
            costs.append(choice.loss_along(sweep))
        counts = sweep.counts
        return Curves(order, sweep.thresholds, counts.alerts, counts.recall, counts.tp, costs)


@dataclass(frozen=True, eq=False)
class BandsFit(ActionFit):
    """Bands, with the search that found them."""

    rule: Bands
    search: Search

    @property
    def choices(self) -> Sequence[Choice]:
        if self._threshold_is_idle:
            return []
        pairs = pairwise(step.action for step in self.rule.steps)
        return [self.search.between(*pair).choice for pair in pairs]

    @cached_property
    def _threshold_is_idle(self) -> bool:
        """Whether the one band's places fill in every period, so that its end decides nothing."""
        rule = self.rule
        is_queue = len(rule.steps) == 2 and rule.needs.per and rule.steps[0].action in rule.sizes
        if not is_queue or len(rule.overflow) > 1:
            return False
        return bool(Allocation.of(rule, self.data.source).filled.all())

    def priced(self, form: Bands, goal: Goal, prices: Prices) -> Bands:
        return _bands(form, goal, prices, self.search)

    def shortfall(self, action: str) -> float:
        rule, search = self.rule, self.search
        rivals = search.worth_trying(rule.actions, rule.free)
        among = tuple(name for name in rule.actions if name == action or name in rivals)
        curves = search.curves(among, every_score=False)

        def is_used(saving: float) -> bool:
            steps = _steps(rule, curves.charged({action: -saving}), {})
            return any(step.action == action for step in steps)

        low, high = 0.0, 2 * float(np.ptp([search.means[name] for name in among])) or 1.0
        for _ in range(24):
            middle = (low + high) / 2
            low, high = (low, middle) if is_used(middle) else (middle, high)
        return high if low else 0.0


def fit_bands(form: Bands, goal: Goal, data: ScoredData) -> BandsFit:
    """Choose the bands of least cost."""
    check_terms(form, goal, data)
    search = Search(data, Goal(exact=goal.exact), mean_costs(data, form.actions))
    form = replace(form, steps=(), overflow=(), turns=())
    return BandsFit(form, goal, data, CalibrationFit(), search.means, search).settled()


def _bands(form: Bands, goal: Goal, prices: Prices, search: Search) -> Bands:
    """Return the best bands. The search keeps each limit as far as bands alone can tell."""
    capacities, floor = form.sizes, goal.limits.get(RECALL)
    ceilings = {action: share * search.data.rows for action, share in goal.max_rate.items()}
    # A period's places fill as far as its rows gain, so only a file's capacity narrows a band.
    room = ceilings | {
        action: min(most, ceilings.get(action, most))
        for action, most in capacities.items()
        if most and not form.needs.per
    }
    usable = tuple(action for action in form.actions if capacities.get(action) != 0)
    always = [a for a in form.free if a not in ceilings and not (floor and a == form.default)]
    by_action = {action: prices.get(MAX_RATE + action, 0.0) for action in ceilings}

    @cache
    def best(among: tuple[str, ...], *, fits: bool = False) -> tuple[Step, ...]:
        among = search.worth_trying(among, always)
        if len(among) == 1:
            return (Step(among[0], None),)
        curves = search.curves(among, every_score=bool(ceilings or (fits and room)))
        if prices:
            curves = curves.charged(by_action, form.default, prices.get(RECALL, 0), _RISE)
        if fits and floor and curves.order[-1] == form.default:
            last = np.where(curves.recalls >= floor, curves.costs[-1], np.inf)
            curves = replace(curves, costs=[*curves.costs[:-1], last])
        return _steps(form, curves, room if fits else {})

    overflow = best(form.free) if capacities else ()
    rule = replace(form, steps=best(usable, fits=True), overflow=overflow)
    limited = [action for action in search.riskiest_first(usable) if action in capacities]
    if not limited or not (form.needs.per or len(limited) > 1):
        return rule
    highest = search.data.tallied.survey.highest
    turns = turns_of(rule, limited, lambda among: best(tuple(among)), highest)
    return rule if len(limited) == 1 and turns == rule.every_turn else replace(rule, turns=turns)


def _steps(form: Bands, curves: Curves, room: Mapping[str, float]) -> tuple[Step, ...]:
    listed = form.actions.index
    boundaries = best_boundaries(
        curves.costs,
        curves.depths,
        [room.get(action, math.inf) for action in curves.order],
        [listed(upper) < listed(lower) for upper, lower in pairwise(curves.order)],
    )
    ends = [0, *boundaries, len(curves.depths) - 1]
    used = [
        Step(action, form.ranking.direction.to_user_units(float(curves.cuts[end])))
        for action, (start, end) in zip(curves.order, pairwise(ends), strict=True)
        if curves.depths[end] > curves.depths[start]
    ]
    return (*used[:-1], Step(used[-1].action, None))


def _paired(rows: Sample, upper: str, lower: str) -> Sample:
    """Price the rows so that to flag is to take the upper action, and to pass the lower."""
    if rows.costs and all(cost.is_named for _, _, cost in rows.costs):  # These need no copies.
        own = rows.costs.actions
        return replace(rows, costs=CostMatrix({"pass": own[lower], "flag": own[upper]}))
    (fp, tp), (tn, fn) = rows.action_costs(upper), rows.action_costs(lower)
    return rows.priced({"tp": tp, "fp": fp, "fn": fn, "tn": tn})
