"""Fitting the rule of least expected cost, in which only the calibration is learnt."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import product
from typing import Any

import numpy as np

from cutline.core.messages.errors import InfeasibleError, InputError
from cutline.core.messages.numbers import typed
from cutline.core.messages.wording import option
from cutline.core.money.costs import TWO_CLASSES
from cutline.core.numeric.arrays import Floats, in_blocks, ratio, sums_by
from cutline.core.rows.groups import Groups
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.core.rows.times import Per
from cutline.core.tallies.tally import Slots
from cutline.fitting import calibration
from cutline.fitting.actions import ActionFit, check_terms, mean_costs
from cutline.fitting.calibration import CalibrationFit
from cutline.fitting.choice import Choice
from cutline.fitting.class_calibration import calibrate_classes
from cutline.fitting.folds import FOLDS, deal, folds
from cutline.fitting.goal import MAX_RATE, Goal
from cutline.fitting.leaks import refuse_leak
from cutline.fitting.prices import RECALL, Prices
from cutline.fitting.segments import bin_edges, binned, log_odds, segment_names
from cutline.fitting.shortlist import shortlist
from cutline.metrics.scored import ScoredData
from cutline.rules.calibrator import Calibrator, ClassCalibrator
from cutline.rules.least_cost import LeastCost
from cutline.rules.threshold import ROLE

#: More knots follow each curve more closely, and lengthen the policy and its query.
_KNOTS = 40
#: With so many rows of each class, a calibration of useless scores is all but flat anyway.
_MANY = 5_000


def calibrate_segments(
    data: ScoredData, per: Per | None
) -> tuple[Calibrator, dict[str, Calibrator], CalibrationFit]:
    """Fit a segment of which nothing is known and each that has rows, and all but each fold."""
    names, cuts, dealt = segment_names(data), bin_edges(data), deal(data, per)
    sums = dealt.by_blocks(partial(_by_fold, cuts=cuts), by_key(operator.add), blocks=4)
    nothing = next(iter(sums.values())).map(np.zeros_like)

    def fitted(without: int | None) -> list[Calibrator]:
        kept = [fold for fold in range(FOLDS) if fold != without]
        slots = [reduce(operator.add, (sums.get((f, n), nothing) for f in kept)) for n in names]
        return _calibrators(slots, cuts, data)

    by_fold = [dict(zip(names, fitted(fold), strict=False)) for fold in range(FOLDS)]
    to_user_units = data.direction.to_user_units

    def chances(rows: Sample) -> Floats:
        segments, found = rows.groups[ROLE], np.empty(len(rows))
        both = list(product(segments.names, range(FOLDS)))
        for (name, fold), own in (
            Groups(FOLDS * segments.codes + folds(rows), both).members().items()
        ):
            found[own] = by_fold[fold][name](to_user_units(rows.scores[own]))
        return found

    def out_of_fold(rows: Sample) -> Sample:
        return replace(rows, chances=in_blocks(lambda block: chances(rows[block]), len(rows)))

    *own, others = fitted(None)
    held_out = CalibrationFit(None, data.recast(dealt.map(out_of_fold)))
    return others, dict(zip(names, own, strict=True)), held_out


def _by_fold(rows: Sample, cuts: Floats) -> dict[tuple[int, str], Slots]:
    lines = replace(rows.bare(), groups={ROLE: rows.groups[ROLE]})
    parts = ((fold, lines[np.flatnonzero(folds(rows) == fold)]) for fold in range(FOLDS))
    return {(f, name): own for f, part in parts for name, own in binned(part, cuts).items()}


def _calibrators(segments: list[Slots], cuts: Floats, data: ScoredData) -> list[Calibrator]:
    from scipy.special import expit

    chances = expit(log_odds(segments, cuts, data, counted=True))
    highs = np.append(cuts[0], cuts[:-1])
    # Where scores are few, a bin's rows lie at its lower end.
    middles = cuts if len(data.tally.cuts) <= _KNOTS else highs / 2 + cuts / 2
    kept = np.linspace(0, len(cuts) - 1, min(_KNOTS, len(cuts))).round().astype(int)
    scores, first = np.unique(data.direction.to_user_units(middles[kept]), return_index=True)
    return [Calibrator(tuple(scores.tolist()), tuple(own[kept[first]].tolist())) for own in chances]


@dataclass(frozen=True, eq=False)
class LeastCostFit(ActionFit):
    """The rule of least expected cost, within its limits."""

    rule: LeastCost

    @cached_property
    def common(self) -> "LeastCostFit | None":
        """For a rule that goes by segment, the one that does not, if that can keep the limits."""
        if not self.rule.by_segment:
            return None
        try:
            common = fit_least_cost(self.rule.within(None), self.goal, self.searched or self.data)
        except InfeasibleError:
            return None
        return common.among(self.data) if self.searched else common

    @property
    def choices(self) -> Sequence[Choice]:
        return ()

    def contenders(self, goal: Goal, rule: LeastCost) -> Source:
        return shortlist(rule, goal.max_rate, self.searched or self.data)

    def priced(self, form: LeastCost, goal: Goal, prices: Prices) -> LeastCost:
        own = {action: price for action in form.actions if (price := prices.get(MAX_RATE + action))}
        return replace(form, prices=own, miss_price=prices.get(RECALL, 0.0))

    def shortfall(self, action: str) -> float:
        return self.data.source.fold(partial(_least_excess, self.rule, action), min)


def fit_least_cost(form: LeastCost, goal: Goal, data: ScoredData) -> LeastCostFit:
    """Check the scores, and calibrate them if they are clearly off and that is allowed."""
    check_terms(form, goal, data)
    refuse_leak(data)
    costs = data.origin.costs or form.costs
    learnt: Any = {"calibration": None, "class_calibration": None, "calibrations": {}}
    rule = replace(form, costs=costs, prices={}, miss_price=0.0, **learnt)
    classes, fitted = rule.costs.classes, CalibrationFit()
    unusable = not data.is_unit_scale or data.direction.lower_is_positive
    if not form.calibrate and classes == TWO_CLASSES and unusable:
        falling = ", and fall with the risk" if data.direction.lower_is_positive else ""
        raise InputError(
            f"{option('calibrate', False)} takes the scores as probabilities of being positive, "
            f"but they run from {typed(data.span[0])} to {typed(data.span[1])}{falling}. "
            "Leave it out."
        )
    if form.by_segment:
        return _by_segment(rule, goal, data)
    if form.calibrate and classes == TWO_CLASSES:
        calibrator, fitted = calibration.calibrate(data, rule.needs.per)
        rule = replace(rule, calibration=calibrator)
    elif form.calibrate:
        class_calibrator, fitted = calibrate_classes(data, rule.needs.per, classes)
        rule = replace(rule, class_calibration=class_calibrator)
    means = mean_costs(data, rule.actions)
    if fitted.held_out and min(data.observed) < _MANY and not (rule.capacity or goal.every_limit):
        sizes = (data.rows - data.positives, data.positives)
        for_all = min(np.dot(each, sizes) for each in means.values())
        if fitted.held_out.source.by_blocks(partial(_spent, rule)) > for_all:
            rule, held_out = _by_base_rates(rule, fitted.held_out)
            fitted = replace(fitted, held_out=held_out)
    if fitted.checked and not rule.uses_scores:
        unused = replace(fitted.checked, recalibrated=None, scores_used=False)
        fitted = replace(fitted, checked=unused)
    return LeastCostFit(rule, goal, data, fitted, means).settled()


def _by_segment(form: LeastCost, goal: Goal, data: ScoredData) -> LeastCostFit:
    others, own, fitted = calibrate_segments(data, form.needs.per)
    rule = replace(form, calibration=others, calibrations=own)
    return LeastCostFit(rule, goal, data, fitted, mean_costs(data, rule.actions)).settled()


def _spent(rule: LeastCost, rows: Sample) -> float:
    return float(rows.charges(rule.actions, rule.losses(rows).argmin(axis=0)).sum())


def _by_base_rates(rule: LeastCost, dealt: ScoredData) -> tuple[LeastCost, ScoredData]:
    """Give every row the same chances, where the scores do worse on rows held out than that.

    Also return the rows with the rates of the other folds for their chances.
    """
    size, is_one = len(rule.costs.classes), rule.costs.classes == TWO_CLASSES

    def by_fold(rows: Sample) -> Floats:
        first, positive = (
            size * folds(rows).astype(np.intp),
            rows.row_weights * rows.positive_shares,
        )
        found = sums_by(first + rows.class_codes, positive, size * FOLDS)
        return (found + sums_by(first, rows.row_weights - positive, size * FOLDS)).reshape(-1, size)

    sums = dealt.source.total(by_fold)
    rates, others = sums.sum(axis=0) / sums.sum(), sums.sum(axis=0) - sums
    others = np.nan_to_num(ratio(others, others.sum(axis=1, keepdims=True)))
    chances = others[:, 1] if is_one else others
    held_out = dealt.recast(dealt.source.map(lambda r: replace(r, chances=chances[folds(r)])))
    if is_one:
        return replace(rule, calibration=Calibrator((0.0,), (float(rates[1]),))), held_out
    flat = ClassCalibrator(((0.0,) * size,) * size, tuple(np.log(rates).tolist()))
    return replace(rule, class_calibration=flat), held_out


def _least_excess(rule: LeastCost, action: str, rows: Sample) -> float:
    losses = rule.losses(rows)
    excess = losses[rule.actions.index(action)] - losses.min(axis=0)
    return float(excess.min(initial=np.inf))
