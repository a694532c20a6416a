"""Fitting the rule of least expected cost, in which only the calibration is learnt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Self

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.costs import TWO_CLASSES
from cutline.core.errors import InputError, option
from cutline.core.sample import Sample
from cutline.fitting import calibration
from cutline.fitting.actions import ActionFit, check_terms, default_action, mean_costs
from cutline.fitting.choice import require_both_classes
from cutline.fitting.class_calibration import calibrate_classes
from cutline.fitting.goal import Goal
from cutline.fitting.leaks import refuse_leak
from cutline.fitting.rankings import RankingFit
from cutline.metrics.scored import ScoredData
from cutline.rules.least_cost import LeastCost

Chances = Callable[[Sample], Floats]


@dataclass(frozen=True, kw_only=True)
class _HeldOut(LeastCost):
    out_of_fold: Chances = field(kw_only=True)

    def probabilities(self, rows: Sample) -> Floats:
        chances = self.out_of_fold(rows)
        return np.stack([1 - chances, chances]) if chances.ndim == 1 else chances


@dataclass(frozen=True, eq=False)
class LeastCostFit(ActionFit):
    """The rule, and if it was calibrated on these rows, each one's chances by a fit to others."""

    rule: LeastCost
    means: Mapping[str, tuple[float, float]]
    out_of_fold: Chances | None = None

    @property
    def held_out(self) -> LeastCost:
        """The rule under which no row's label has a say in its action."""
        if self.out_of_fold is None:
            return self.rule
        own = {each.name: getattr(self.rule, each.name) for each in fields(self.rule)}
        return _HeldOut(**own, out_of_fold=self.out_of_fold)

    def variant(self, actions: tuple[str, ...], capacities: Mapping[str, int]) -> Self:
        default = default_action(self.means, tuple(a for a in actions if a not in capacities))
        rule = replace(self.rule, actions=actions, capacities=capacities, default=default)
        return replace(self, rule=rule)

    def shortfall(self, action: str) -> float:
        return self.data.source.fold(partial(_least_excess, self.rule, action), min)


def fit_least_cost(form: LeastCost, goal: Goal, data: ScoredData) -> LeastCostFit:
    """Check the scores, and calibrate them if they are clearly off and that is allowed."""
    check_terms(form, goal, data)
    require_both_classes(data)
    refuse_leak(data)
    rule = replace(
        form, costs=data.origin.costs or form.costs, calibration=None, class_calibration=None
    )
    classes, checked = rule.costs.classes, None
    out_of_fold: Chances | None = None
    unusable = not data.is_unit_scale or data.direction.lower_is_positive
    if not form.calibrate and classes == TWO_CLASSES and unusable:
        falling = ", and fall with the risk" if data.direction.lower_is_positive else ""
        raise InputError(
            f"{option('calibrate', False)} takes the scores as probabilities of being positive, "
            f"but they run from {data.span[0]:.4g} to {data.span[1]:.4g}{falling}. Leave it out."
        )
    if form.calibrate and classes == TWO_CLASSES:
        checked, calibrator, out_of_fold = calibration.calibrate(data)
        rule = replace(rule, calibration=calibrator)
    elif form.calibrate:
        checked, class_calibrator, out_of_fold = calibrate_classes(data, classes)
        rule = replace(rule, class_calibration=class_calibrator)
    ranking, means = RankingFit(rule.ranking, checked), mean_costs(data, rule.actions)
    fit = LeastCostFit(rule, goal, data, ranking, means, out_of_fold)
    return fit.variant(rule.actions, rule.capacities)


def _least_excess(rule: LeastCost, action: str, rows: Sample) -> float:
    losses = rule.losses(rows)
    excess = losses[rule.actions.index(action)] - losses.min(axis=0)
    return float(excess.min(initial=np.inf))
