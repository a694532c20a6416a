"""What a rule's figures may truly be, given the rows that it flagged and those that it passed.

Every interval of a fixed rule comes from here. Each outcome's count is drawn with half a row added
(Jeffreys' prior), as in the Bayesian bootstrap (Rubin 1981). The plain bootstrap would promise that
an outcome never seen will never happen. Where costs vary, the imagined row is a dear one, as in the
gamma intervals of Fay and Feuer (1997). Clustered rows count as fewer (Korn and Graubard 1998).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cutline.core.money.costs import OUTCOMES
from cutline.core.numeric.arrays import Floats, ratio
from cutline.core.tallies.tally import (
    HIDDEN,
    Slots,
    Sums,
    channels,
    common_weight,
    weight,
    weight_squares,
)
from cutline.metrics import clusters
from cutline.metrics.clusters import Clusters
from cutline.metrics.counts import Counts, sweep
from cutline.metrics.estimate import Estimate
from cutline.metrics.intervals import Resampling, percentile
from cutline.metrics.registry import METRICS
from cutline.metrics.resample import moments, rescaled
from cutline.metrics.tails import Amounts

_PRIOR = 0.5
_FEW_ROWS = 10
#: From this shape on, a cubed normal is within 0.001 standard deviations of a gamma's quantile.
_LARGE_SHAPE = 1000


@dataclass(frozen=True, eq=False)
class Posterior:
    """A rule's flagged slot and its passed slots, with what else bears on how they vary."""

    split: Slots
    resampling: Resampling
    #: For each outcome whose cost varies, what it would be for the flagged and the passed rows.
    amounts: Mapping[str, Sequence[Amounts]] = field(default_factory=dict)
    #: Each way in which the rows hang together.
    clusters: Sequence[Clusters] = ()
    #: Whether the rule treats all rows alike, so that no new row can fall on the other side.
    constant: bool = False
    #: The probability that the rule's threshold stands for, if any.
    risk: float = math.nan
    #: On a log, the cost's variance from row to row: with plain weights, and with steadied ones.
    cost_variances: tuple[float, float] | None = None
    #: No cost is under this, however widely the draws are spread.
    least_cost: float = -math.inf
    _drawn: dict[float, Counts] = field(default_factory=dict)

    def estimate(self, measure: str, value: float, shift: float = 0) -> Estimate:
        """Return the interval of one metric, whose counted `value` is corrected by `shift`."""
        ends, level = METRICS[measure].range, self.resampling.level
        if measure == "cost":
            ends = (self.least_cost, ends[1])
        centre = float(np.clip(value + shift, *ends))
        if not shift and (beta := self._beta(measure)):
            return percentile(centre, _beta_quantiles(*beta, level), 1, ends)
        draws = self.draws(measure, shift)
        found = percentile(centre, draws, level, ends)
        if measure != "cost" or not self.cost_variances:
            return found
        # On a log an imagined row is heavy enough to lift every draw. That is a reason to fear a
        # higher cost, and none to rule out a lower one, so the lower end goes without the lift.
        lift = np.maximum(np.median(draws) - centre, 0)
        return replace(found, low=float(np.maximum(found.low - lift, ends[0])))

    def forecast(self, measure: str, value: float, shift: float = 0) -> Estimate:
        """Return where one new file of this size will land: the mean's error, plus its noise."""
        own = self.draws(measure)
        noise = np.roll(own, 1) - np.median(own)
        # A total that is never under nothing is not so on a lucky file either.
        ends = (0 if own.min() >= 0 else self.least_cost, math.inf)
        centre = max(value + shift, ends[0])
        return percentile(centre, self.draws(measure, shift) + noise, self.resampling.level, ends)

    def draws(self, measure: str, shift: float = 0) -> Floats:
        """Return values that a metric may have. A `shift` is as uncertain as it is large."""
        size = self.resampling.replicates
        if math.isnan(effect := self.design_effect(measure)):
            return np.full(size, np.nan)
        if not effect:
            return np.full(size, self._figure(measure, self.split) + shift)
        if effect not in self._drawn:
            self._drawn[effect] = self._copies(effect)
        shift_error = np.random.default_rng([self.resampling.seed, 2]).standard_normal(size)
        return np.asarray(getattr(self._drawn[effect], measure) + shift * (1 + shift_error))

    def design_effect(self, measure: str) -> float:
        """Return how many rows count as one independent row, for one metric."""
        if measure != "cost" or not self.cost_variances or not min(self.cost_variances):
            return self._clustering(measure)
        plain, steadied = self.cost_variances
        slopes = clusters.slopes(lambda split: self._counts(split).cost, self.split)
        drawn = clusters.independent_variance(slopes, self.split)
        return float(f"{self._clustering(measure, plain) * steadied / (drawn or steadied):.6g}")

    def _clustering(self, measure: str, alone: float | None = None) -> float:
        """Return the effect of the clusters, given any better variance for independent rows."""
        if not self.clusters:
            return 1.0
        per_row = clusters.slopes(partial(self._at_equal_size, measure), self.split)
        alone = alone or clusters.independent_variance(per_row, self.split)
        effects = []
        for each in self.clusters:
            if each.count < 2:
                return math.nan
            moves = per_row
            if each.are_periods:
                moves = clusters.slopes(partial(self._figure, measure), self.split)
            # With no error to show how errors bunch, a whole cluster is taken to go together.
            unknown = 1.0 if each.are_periods else each.size
            effect = each.variance(moves) / alone if alone > 0 else unknown
            # Few clusters may agree by chance. Only a capacity makes a figure steadier than chance.
            if not (each.are_periods and measure in ("alerts", "alert_rate")):
                effect = max(effect, 1)
            effects.append(clusters.widened_by_t(effect, each.count, self.resampling.level))
        return float(f"{max(effects):.6g}") if max(effects) > 1e-9 else 0.0

    def dearest_rows(self) -> tuple[float, float] | None:
        """Return how few rows carry most of the cost, and their share, if a few do."""
        sizes, totals = [], []
        for cell, (action, label) in OUTCOMES.items():
            sums = self.split.positive if label == "positive" else self.split.negative
            if cell in self.amounts and (each := common_weight(sums)):
                own = self.amounts[cell][int(action == "pass")]
                sizes.append(own.rows[int(label == "positive")])
                totals.append(each * np.abs(own.total[int(label == "positive")]))
        if not sizes or not (gross := float(sweep(self.split)[1].gross)):
            return None
        rows, money = np.concatenate(sizes), np.concatenate(totals)
        order = np.argsort(-np.nan_to_num(ratio(money, rows)), kind="stable")
        taken, shares = np.cumsum(rows[order]), np.cumsum(money[order]) / gross
        most = int(np.argmax(shares > 0.5))
        few = shares[most] > 0.5 and taken[most] <= min(_FEW_ROWS, rows.sum() / 4)
        return (float(taken[most]), float(shares[most])) if few else None

    def _figure(self, measure: str, split: Slots) -> Floats:
        return np.asarray(getattr(sweep(split, bounded=False)[1].at_risk(self.risk), measure))

    def _at_equal_size(self, measure: str, split: Slots) -> Floats:
        stratified = self.resampling.stratified
        return self._figure(measure, rescaled(split, self.split, stratified=stratified))

    def _beta(self, measure: str) -> tuple[float, float] | None:
        """Return the shapes of a metric's Beta distribution, if it is a proportion of like rows."""
        metric, split = METRICS[measure], self.split
        if not metric.proportion or self.constant or HIDDEN in split.positive:
            return None
        cells = {*metric.proportion[0], *metric.proportion[1]}
        sides = [(split.positive, {"tp", "fn"}), (split.negative, {"fp", "tn"})]
        used = [sums for sums, own in sides if own & cells]
        if len(used) > 1 and self.resampling.stratified:
            return None
        weighs = common_weight(*used) or 0
        heavy = self._heavy_weights[[bool(own & cells) for _, own in sides[::-1]]]
        per_observation = weighs * self.design_effect(measure)
        if not (per_observation > 0 and np.allclose(heavy, weighs)):
            return None
        own, rest = (float(part) / per_observation for part in metric.parts(sweep(split)[1]))
        return own + _PRIOR, rest + _PRIOR

    def _copies(self, effect: float) -> Counts:
        split, rng = self.split, np.random.default_rng(self.resampling.seed)
        drawn = Slots(self._side(True, effect, rng), self._side(False, effect, rng), split.prices)
        copies = self._counts(drawn)
        if HIDDEN in split.positive:
            copies = self._with_label_error(copies)
        return copies.at_risk(self.risk)

    def _counts(self, drawn: Slots) -> Counts:
        """Return the counts of some copies, at the size of the rows."""
        split = self.split
        copies = sweep(rescaled(drawn, split, stratified=self.resampling.stratified))[1]
        if HIDDEN not in split.positive:
            return copies
        # Each known positive that a copy adds takes its hidden ones from among the negatives.
        own = weight(split.positive)
        hidden = np.nan_to_num(ratio(split.positive[HIDDEN], own))
        taken = hidden[0] * (copies.tp - own[0]), hidden[1] * (copies.fn - own[1])
        return copies.relabelled((0, 0), taken)

    def _side(self, label: bool, effect: float, rng: np.random.Generator) -> Sums:
        """Draw one class's sums, from rows that count as `effect` times fewer."""
        own = self.split.positive if label else self.split.negative
        sums = {name: values / effect for name, values in own.items()}
        shape = (self.resampling.replicates, len(self.split))
        possible = own["rows"].any() * ((self.split.rows > 0) | (not self.constant))
        seen = rng.gamma(sums["rows"], size=shape)
        imagined = rng.gamma(_PRIOR * possible, size=shape)
        drawn = {"rows": seen + imagined}
        if not (names := channels(sums)):
            return drawn
        uniform, quantiles = rng.random(shape), rng.random(shape[0])
        heavy = self._heavy_weights[int(label)]
        for name in names:
            each: Any = 1.0 if name == "weight" else ratio(own[name].sum(), weight(own).sum())
            if name in self.amounts:
                each = np.column_stack([a.unseen(label, quantiles) for a in self.amounts[name]])
            drawn[name] = seen * _possible_means(sums, name, uniform)
            drawn[name] += imagined * heavy * np.nan_to_num(each)
        return drawn

    @cached_property
    def _heavy_weights(self) -> Floats:
        """What an imagined negative and an imagined positive weigh, in each slot.

        Rows are sampled by class, by score, or by both. So where a slot's rows of one class weigh
        more than that class's elsewhere, the other class's there may do so too.
        """
        sides = (self.split.negative, self.split.positive)
        own = np.array([ratio(weight_squares(sums), weight(sums)) for sums in sides])
        own[~(own > 0) | np.isinf(own)] = np.nan
        least = np.nan_to_num(np.fmin.reduce(own, axis=1, keepdims=True), nan=1)
        return np.asarray(np.fmax(np.fmax(own, least), least * (own / least)[::-1]))

    def _with_label_error(self, copies: Counts) -> Counts:
        """Return copies that each have their own idea of how many labels are still to come."""
        noise = np.random.default_rng([self.resampling.seed, 3]).standard_normal(len(copies.tp))
        flagged, passed = (np.expm1(error * noise) for error in self.resampling.label_errors)
        more = copies.tp * flagged, copies.fn * passed
        return copies.relabelled(more, more)


def _beta_quantiles(a: float, b: float, level: float) -> Floats:
    """Return the ends of Jeffreys' interval (Brown, Cai and DasGupta 2001)."""
    from scipy.special import betaincinv

    return np.asarray(betaincinv(a, b, [(1 - level) / 2, (1 + level) / 2]))


def _possible_means(sums: Sums, name: str, uniform: Floats) -> Floats:
    """Return what the true mean of a channel's rows in each slot may be, at given quantiles.

    The mean gets the skewed posterior of gamma-distributed rows.
    """
    mean, deviation = moments(sums, name)
    error = deviation / np.sqrt(np.maximum(sums["rows"], 1))
    shape = np.clip(np.nan_to_num(ratio(np.abs(mean), error), nan=1e3, posinf=1e3), 1.5, 1e3) ** 2
    skewed = np.sqrt(shape) * (shape / _gamma_quantiles(shape, uniform) - 1)
    return np.asarray(mean + np.where(mean < 0, -error, error) * skewed)


def _gamma_quantiles(shapes: Floats, levels: Floats) -> Floats:
    """Return quantiles by [level][shape]. Large shapes get those of Wilson and Hilferty (1931)."""
    from scipy.special import gammaincinv, ndtri

    found = shapes * (1 - 1 / (9 * shapes) + ndtri(levels) / (3 * np.sqrt(shapes))) ** 3
    small = shapes < _LARGE_SHAPE
    found[:, small] = gammaincinv(shapes[small], levels[:, small])
    return np.asarray(found)
