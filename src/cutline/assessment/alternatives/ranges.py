"""What it costs not to know the costs: a rule's regret, and where another model would lead."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise, product
from typing import cast

import numpy as np

from cutline.assessment.alternatives.models import sign
from cutline.assessment.assess import assess
from cutline.assessment.gain import gain
from cutline.assessment.out_of_sample import OutOfSample, expect
from cutline.core.messages.errors import InfeasibleError
from cutline.core.money.costs import CostMatrix
from cutline.core.money.expressions import Range
from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.output.result import INTERNAL, Result
from cutline.fitting.actions import mean_costs
from cutline.fitting.fit import fit
from cutline.fitting.fitted import Fit
from cutline.fitting.minimax import Minimax, regrets, turning_points
from cutline.metrics.paired import scored_by

_SCENARIOS, _LARGE = 9, 0.04
#: Crossings are looked for in so many steps between two scenarios.
_FINE = 50
#: A range is searched in so many steps, which are then halved round the worst. More find the worst
#: more surely, and where curves do not answer, each takes a new fit at every corner.
_STEPS, _HALVINGS = 4, 5
#: Where curves answer, the search ends within about this share of the worst, or at this width.
_TOLERANCE, _NARROWEST = 0.005, 1e-7
#: Regrets as close as this differ only by the order of a sum.
_TIE = 1e-9


def refit(own: Fit, costs: CostMatrix, *, agreed: bool = False) -> Fit:
    """Return the rule that the same rows and goal give under other costs."""
    return fit(own.rule.with_costs(costs), own.goal, own.data.with_costs(costs), agreed=agreed)


@dataclass(frozen=True, eq=False)
class Regret:
    """A rule against the best one, wherever in its costs' ranges it can fall furthest behind."""

    fitted: Fit
    #: The cost of the best rule under each of the costs that were tried, and that of its errors.
    _best: dict[str, tuple[float, float]] = field(default_factory=dict)
    #: The worst regret that is left if a range is known, by its name and its share of the way up.
    _left: dict[tuple[str, float], float] = field(default_factory=dict)
    #: The most of those for each range that has been searched.
    _most_left: dict[str, float] = field(default_factory=dict)

    @cached_property
    def worst(self) -> float:
        """The most that the rule costs above the best, as a share."""
        own, excess, least = self.fitted, [], []
        if choice := _minimax(own):
            return float(choice.regrets(choice.allowed)[:, choice.position].max())
        for costs in (*self._costs.corners, *self._turning_points()):
            if best := self._best_under(costs):
                excess.append(assess(own.rule, own.data.with_costs(costs)).counts.cost - best[0])
                least.append(max(best))
        return float(regrets(np.array(excess), np.array(least)).max()) if least else np.nan

    def pin_down(self) -> dict[str, float]:
        """Return how far knowing each range would bring the worst regret down, the most first."""
        names = sorted(self._costs.ranges, key=self._rank)
        return {name: max(self.worst - self._worst_left(name), 0) for name in names}

    def first_to_pin_down(self) -> tuple[str, float]:
        """Return the first of `pin_down`. A range that its ends rule out is not searched."""
        at_ends = {n: max(self._left_at(n, 0), self._left_at(n, 1)) for n in self._costs.ranges}
        enough = self._worst_left(min(at_ends, key=at_ends.__getitem__))
        first = min((n for n, left in at_ends.items() if left <= enough + _TIE), key=self._rank)
        return first, max(self.worst - self._worst_left(first), 0)

    def _rank(self, name: str) -> float:
        return float(np.round(self._worst_left(name) / _TIE))

    @property
    def _costs(self) -> CostMatrix:
        return cast(CostMatrix, self.fitted.data.origin.costs)

    def _best_under(self, costs: CostMatrix) -> tuple[float, float] | None:
        with suppress(InfeasibleError):  # A floor on money may be out of reach at a corner.
            if repr(costs) not in self._best:
                best = expect(refit(self.fitted, costs), 0).performance
                self._best[repr(costs)] = float(best.counts.cost), best.error_cost
        return self._best.get(repr(costs))

    def _turning_points(self) -> Iterator[CostMatrix]:
        names = list(self._costs.ranges)
        ends = list(product((0, 1), repeat=len(names)))
        whole, errors = np.transpose([self._best_under(c) or (0, 0) for c in self._costs.corners])
        for low, high, fraction in turning_points(whole - errors, errors.max()):
            shares: dict[str, float] = dict(zip(names, ends[low], strict=True))
            name = names[int(np.argmax(np.subtract(ends[high], ends[low])))]
            yield self._costs.with_ranges_fixed(
                shares | {name: _share_at(self._costs.range(name), fraction)}
            )

    def _worst_left(self, name: str) -> float:
        if name not in self._most_left:
            self._most_left[name] = self._search(name)
        return self._most_left[name]

    def _search(self, name: str) -> float:
        """Return the most regret that is left, whatever value a range turns out to have.

        Each value has a rule of its own, so the most need not be at an end.
        """
        if self._curves:
            return _highest_least(partial(self._regrets_at, self._curves, name))
        own, halvings = self._costs.range(name), _HALVINGS
        if not own.low <= 0 <= own.high:  # It goes by ratio, and is searched to a factor of 2.
            doublings = abs(math.log2(own.high / own.low))
            halvings = min(math.ceil(math.log2(max(doublings / _STEPS, 1))), halvings)
        return _highest(partial(self._left_at, name), halvings)

    def _left_at(self, name: str, share: float) -> float:
        """Return the worst regret that is left if a range is known, a share of the way up."""
        if self._curves:
            return float(self._regrets_at(self._curves, name, share).min())
        if len(self._costs.ranges) > 1 and (name, share) not in self._left:
            with suppress(InfeasibleError):
                known = refit(self.fitted, self._costs.with_ranges_fixed({name: share}))
                self._left[name, share] = Regret(known, self._best).worst
        return self._left.setdefault((name, share), 0.0)

    def _regrets_at(self, curves: Minimax, name: str, share: float) -> Floats:
        own, pinned = self._costs.range(name), list(self._costs.ranges).index(name)
        return curves.regrets_if_known(pinned, (own.at(share) - own.low) / (own.high - own.low))

    @cached_property
    def _curves(self) -> Minimax | None:
        """The search for a threshold on the scores, if it answers for any costs with no new fit."""
        own = self.fitted
        if len(self._costs.ranges) == 1 or not own.rule.is_one_threshold or own.searched:
            return None
        with suppress(InfeasibleError):  # An agreed threshold may have limits that none can meet.
            choice = _minimax(own) or _minimax(refit(own, self._costs))
            return choice if choice and choice.is_linear else None
        return None


def _minimax(own: Fit) -> Minimax | None:
    """Return the search that chose a rule, if its curves hold the cost of the whole rule."""
    choice = next(iter(own.choices or ()), None)
    is_whole = own.rule.is_one_threshold and not own.searched
    return choice if isinstance(choice, Minimax) and is_whole else None


def _share_at(own: Range, fraction: float) -> float:
    """Return the share for which `Range.at` gives the number a fraction of the way up."""
    if own.low <= 0 <= own.high:
        return fraction
    return math.log1p(fraction * (own.high / own.low - 1)) / math.log(own.high / own.low)


def _highest(height: Callable[[float], float], halvings: int) -> float:
    """Return a function's most from 0 to 1: on a grid, and then ever closer round the highest."""
    top = max((at / _STEPS for at in range(_STEPS + 1)), key=height)
    for halving in range(1, halvings + 1):
        step = 1 / _STEPS / 2**halving
        top = max((at for at in (top, top - step, top + step) if 0 <= at <= 1), key=height)
    return height(top)


def _highest_least(regrets_at: Callable[[float], Floats]) -> float:
    """Return the most, from 0 to 1, of the least of some thresholds' regrets: branch and bound.

    Between two values, a threshold's regret is at most the greater of its regrets at them.
    """
    found = _highest(lambda share: float(regrets_at(share).min()), _HALVINGS)
    spans = [(0.0, regrets_at(0.0), 1.0, regrets_at(1.0))]
    while spans:
        low, at_low, high, at_high = spans.pop()
        bound = np.maximum(at_low, at_high).min()
        if bound - found > _TOLERANCE * (found + 0.1) and high - low > _NARROWEST:
            at_middle = regrets_at(middle := (low + high) / 2)
            found = max(found, float(at_middle.min()))
            spans += [(low, at_low, middle, at_middle), (middle, at_middle, high, at_high)]
    return found


@dataclass(frozen=True)
class Scenario(Result):
    """The models' costs on new data where a miss costs `ratio` times a false alarm."""

    ratio: float
    costs: Mapping[str, float]
    #: The model that is clearly cheaper than every other, if any is.
    leader: str | None
    #: The models that are clearly dearer than the cheapest.
    behind: tuple[str, ...]
    #: How far up each range its costs lie.
    shares: Mapping[str, float] = field(metadata=INTERNAL)


def scenarios(models: Mapping[str, OutOfSample], *, agreed: bool) -> tuple[Scenario, ...]:
    """Fit and compare the models from the lowest ratio that the ranges allow to the highest."""
    first = next(iter(models.values()))
    data, actions = first.fit.data, first.fit.rule.needs.actions
    ranged, pairs = cast(CostMatrix, data.origin.costs), len(models) * (len(models) - 1) // 2

    def ratio_at(shares: Mapping[str, float]) -> float:
        means = mean_costs(data.with_costs(ranged.with_ranges_fixed(shares)), actions)
        return float(ratio(*np.ptp(list(means.values()), axis=0)[::-1]))

    falls, found = {n: ratio_at({n: 0.6}) < ratio_at({n: 0.4}) for n in ranged.ranges}, []
    for share in np.linspace(0, 1, _SCENARIOS).tolist():
        shares = {name: 1 - share if down else share for name, down in falls.items()}
        if not 0 < (own := ratio_at(shares)) < np.inf:
            continue
        costs = ranged.with_ranges_fixed(shares)
        rules = {n: expect(refit(m.fit, costs, agreed=agreed), m.seed) for n, m in models.items()}
        means = {name: rule.mean("cost") for name, rule in rules.items()}
        best, *others = sorted(means, key=lambda name: (means[name], name))
        behind = tuple(
            name
            for name in others
            if sign(gain(rules[name], rules[best], "cost", seen_before=scored_by(name)), pairs) > 0
        )
        found.append(
            Scenario(own, means, best if len(behind) == len(others) else None, behind, shares)
        )
    return tuple(found)


def worst_excess(found: Sequence[Scenario], model: str) -> float:
    """Return the most that a model costs above the cheapest, as a share, in any scenario."""
    least = np.array([min(each.costs.values()) for each in found])
    return float(regrets(np.array([each.costs[model] for each in found]) - least, least).max())


def shares_at(found: Sequence[Scenario], ratio: float) -> dict[str, float]:
    """Return how far up each range the costs lie, where a miss is worth so many false alarms."""
    places = np.log([each.ratio for each in found])
    return {
        name: float(np.interp(math.log(ratio), places, [each.shares[name] for each in found]))
        for name in found[0].shares
    }


def crossings(found: tuple[Scenario, ...]) -> tuple[float, ...]:
    """Return the ratios at which the cheapest model changes, on a cubic through the scenarios.

    A model's lead counts if it is large, or somewhere clear over a model that leads clearly. Two
    models that are about as good do not cross by taking turns.
    """
    ahead = {each.leader for each in found if each.leader}
    if len({each.ratio for each in found}) < 4 or not ahead:
        return ()
    places, names = np.log([each.ratio for each in found]), sorted(found[0].costs)
    costs = np.array([[each.costs[name] for name in names] for each in found])
    shares = np.nan_to_num(ratio(costs, np.abs(costs).mean(axis=1, keepdims=True)))
    fine = np.linspace(places[0], places[-1], _FINE * (len(found) - 1) + 1)
    steadied = np.vander(fine, 4) @ np.polyfit(places, shares, 3)
    best = np.array(names)[steadied.argmin(axis=1)]
    is_large = np.diff(np.sort(steadied), axis=1)[:, 0] > _LARGE
    counts = is_large.copy()
    counts[::_FINE] |= [
        own == each.leader or (own not in each.behind and not ahead.isdisjoint(each.behind))
        for own, each in zip(best[::_FINE], found, strict=True)
    ]
    runs = np.split(np.arange(len(fine)), np.flatnonzero(best[1:] != best[:-1]) + 1)
    return tuple(
        float(np.exp(fine[after[0]]))
        for before, after in pairwise(run for run in runs if counts[run].any())
        if best[before[0]] != best[after[0]]
        and any(best[run[0]] in ahead or is_large[run].any() for run in (before, after))
    )
