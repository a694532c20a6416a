"""Correcting a policy's chances by the labels in hand, a month at a time.

This is a dynamic logistic model (West, Harrison and Migon 1985). Each month starts from the one
before. It mostly stays there, and now and then jumps, so older rows steady a calm month and do not
dilute a change. A young month then gets the estimate of Bornhuetter and Ferguson (1972), which
leans on what was expected, and a changed one leans on its own labels.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from cutline.assessment.chances import CELLS, cells_of, log_odds_of
from cutline.assessment.monitoring.departures import Departure
from cutline.assessment.monitoring.expected import Expectation, Expected
from cutline.assessment.monitoring.scope import OWN_MODEL
from cutline.core.numeric.arrays import Floats, Integers, ratio, sums_by
from cutline.core.rows.groups import coded
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import Source, by_key
from cutline.fitting.logistic import Binomial, DenseDesign, fit_logistic

# `benchmarks/shop.py` measures the errors and the coverage that these give.
#: How far the log-odds may move from one month to the next, and how often each is so.
_STEPS, _STEP_CHANCES = np.array([0.015, 0.2, 0.8]), np.array([0.87, 0.1, 0.03])
#: The correction is a line between these log-odds, which are about those of the prevalence.
_KNOTS = np.array([-2.5, -0.5, 1.5, 3.5])
_MONTH = 30.0
#: Older months than these count as one.
_MOST_MONTHS = 36
#: So many of the clearest departures get a stratum of their own.
_MOST_SEGMENTS = 5


class Normal(NamedTuple):
    """What is known of the coefficients in one month."""

    mean: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Design:
    """Sorts rows into strata and months, and gives the terms that correct their log-odds.

    A stratum is one model's rows, or a segment that has departed. The terms are a level, each
    action's own, a line in the log-odds, the size of a miss and, last, two errors of the delays.
    """

    expectation: Expectation
    prevalence: float
    segments: Sequence[str]
    #: Where each month ends, in days before the latest row.
    edges: Floats

    @classmethod
    def of(
        cls,
        expectation: Expectation,
        prevalence: float,
        found: Sequence[Departure],
        reported_days: float,
    ) -> "Design":
        """Split the reported days evenly, and also where a departure begins."""
        own = np.linspace(
            0, reported_days, np.clip(round(reported_days / _MONTH), 1, _MOST_MONTHS) + 1
        )
        older = reported_days + _MONTH * np.arange(1, _MOST_MONTHS)
        starts = [each.days for each in found if each.days is not None]
        segments = [each.segment for each in found if each.segment is not None]
        edges = np.unique([*own[1:], *older, *starts])
        return cls(expectation, prevalence, segments[:_MOST_SEGMENTS], edges)

    @property
    def kinds(self) -> int:
        """The number of kinds of rows: each action's, with an outcome for sure or by chance."""
        return 2 * len(self.expectation.taken.needs.actions)

    def blocks(self, rows: Sample) -> Integers:
        """Return a number for each row's stratum and month. In a stratum, later ones are lower."""
        own = self.expectation.of(rows)
        strata = own.models
        if self.segments:
            groups, first = rows.groups["segment"], self.expectation.scope.model_count
            apart = {name: first + at for at, name in enumerate(self.segments)}
            of_names = np.array([apart.get(name, OWN_MODEL) for name in groups.names], np.intp)
            strata = np.where(strata == OWN_MODEL, of_names[groups.codes], strata)
        return strata * (len(self.edges) + 1) + np.searchsorted(self.edges, own.days)

    def stratum_of(self, block: int) -> int:
        """Return the stratum of a block."""
        return block // (len(self.edges) + 1)

    def terms(
        self, kinds: Integers, log_odds: Floats, sizes: Floats, errors: Sequence[Floats]
    ) -> Floats:
        """Return the terms of some rows or cells, by [row][term]."""
        around = log_odds - log_odds_of(np.array(self.prevalence))
        hats = [np.interp(around, _KNOTS, peak) for peak in np.eye(len(_KNOTS))]
        of_kinds = (kinds == kind for kind in range(self.kinds))
        return np.array([np.ones(len(kinds)), *of_kinds, *hats, sizes, *errors]).T

    def prior(self, error: float) -> Normal:
        """Return what is known before any label, of chances whose level has a relative error."""
        variances = self._variances(0, 0, min(len(_KNOTS) * error**2, 1), min(error**2, 1), 1)
        return Normal(np.zeros(len(variances)), np.diag(variances))

    def step(self, size: float) -> Floats:
        """Return the covariance of one month's move. The delays are the same in every month."""
        return np.diag(self._variances(1, 1, 1, 0.1, 0) * size**2)

    def _variances(
        self, level: float, kind: float, knot: float, size: float, delay: float
    ) -> Floats:
        return np.array([level, *[kind] * self.kinds, *[knot] * len(_KNOTS), size, delay, delay])


def kinds_of(own: Expected) -> Integers:
    """Return the kind of each row."""
    return 2 * own.actions + own.is_sampled


class Open(NamedTuple):
    """Each row's chance of being positive, given its label so far, and how that could be off."""

    chances: Floats
    blocks: Integers
    #: How its log-odds move with each coefficient of its block.
    slopes: Floats


@dataclass(frozen=True, eq=False)
class Corrections:
    """The coefficients of each block. It holds no source."""

    design: Design
    #: The relative standard error of the policy's own chances.
    policy_error: float
    states: Mapping[int, Normal]

    #: The relative error of chances that were not the policy's own.
    UNKNOWN: ClassVar[float] = 0.25

    @classmethod
    def of(
        cls, source: Source, design: Design, policy_error: float, design_effect: float
    ) -> "Corrections":
        """Filter each stratum's months, from the oldest on."""
        cells = source.fold(partial(_cells, design), by_key(operator.add))
        found, states = cls(design, policy_error, {}), {}
        latest: dict[int, Normal] = {}
        for block in sorted(cells, reverse=True):
            stratum = design.stratum_of(block)
            before = latest.get(stratum) or found.prior(block)
            states[block] = latest[stratum] = _updated(before, cells[block], design, design_effect)
        return replace(found, states=states)

    def prior(self, block: int) -> Normal:
        """Return what was known of a block before any label. Of another model, that is little."""
        is_other = (
            OWN_MODEL < self.design.stratum_of(block) < self.design.expectation.scope.model_count
        )
        return self.design.prior(self.UNKNOWN if is_other else self.policy_error)

    def state(self, block: int) -> Normal:
        """Return what is known of a block."""
        return self.states.get(block) or self.prior(block)

    def open(self, rows: Sample) -> Open:
        """Return each row's chance of being positive, which is 1 if it is known to be."""
        return rows.kept(self, partial(self._open, rows))

    def _open(self, rows: Sample) -> Open:
        from scipy.special import expit

        own, blocks = self.design.expectation.of(rows), self.design.blocks(rows)
        errors = (own.errors, own.pace_errors)
        terms = self.design.terms(kinds_of(own), own.log_odds, own.sizes, errors)
        present, places = coded(blocks)
        means = np.array([self.state(block).mean for block in present.tolist()])
        of_chances, of_delays = np.zeros((2, len(rows)))
        for at, (term, mean) in enumerate(zip(terms.T, means.T, strict=False)):
            moves = of_chances if at < terms.shape[1] - len(errors) else of_delays
            moves += term * mean.take(places)
        known = np.minimum(own.known_share * np.exp(of_delays), 1)
        with np.errstate(divide="ignore"):  # This is Bayes' rule, given that no report has come.
            chances = expit(own.log_odds + of_chances + np.log1p(-known))
        terms[:, -len(errors) :] *= (-known / np.maximum(1 - known, 0.01))[:, None]
        return Open(np.where(rows.labels, 1, chances), blocks, terms)


def _cells(design: Design, rows: Sample) -> dict[int, Floats]:
    """Sum each block's rows that could have been reported, by kind and cell."""
    own = design.expectation.of(rows)
    present, blocks = coded(design.blocks(rows))
    places = (blocks.astype(np.intp) * design.kinds + kinds_of(own)) * CELLS + cells_of(
        own.log_odds, own.sizes
    )
    stands_for = np.ones(len(rows))
    if rows.propensities is not None:  # A drawn row stands for those that were not.
        is_drawn = (rows.propensities < 1) & (own.known_share > 0)
        stands_for = np.where(is_drawn, ratio(1, rows.propensities) - 1, 1)
    weights, due = rows.row_weights * stands_for, own.chances * own.known_share
    trials = weights * own.known_share
    terms = (
        weights * rows.labels * (own.known_share > 0),
        *(trials * each for each in (1, own.chances, own.sizes, own.errors, own.pace_errors)),
        weights * stands_for * rows.unit_weights * due * (1 - due),
    )
    sums = np.array([sums_by(places, each, len(present) * design.kinds * CELLS) for each in terms])
    by_block = sums.reshape(len(terms), len(present), design.kinds, CELLS).swapaxes(0, 1)
    return dict(zip(present.tolist(), by_block, strict=True))


def _updated(before: Normal, cells: Floats, design: Design, design_effect: float) -> Normal:
    """Return the posterior after one month, averaged over the sizes of step by their evidence.

    The likelihood is quasi-binomial: each kind's counts are scaled to their true variance.
    """
    known, trials, expected, sizes, *errors, variances = cells
    information = expected * (1 - np.nan_to_num(ratio(expected, trials)))
    scales = np.nan_to_num(ratio(information.sum(axis=1), variances.sum(axis=1) * design_effect))
    used = np.nonzero(trials > 0)
    if not len(used[0]):
        return Normal(before.mean, before.covariance + design.step(_STEPS[0]))
    offset, scale = log_odds_of(expected[used] / trials[used]), scales[used[0]]
    mean_errors = [each[used] / trials[used] for each in errors]
    terms = design.terms(used[0], offset, sizes[used] / trials[used], mean_errors)
    model = Binomial(DenseDesign(terms), known[used] * scale, trials[used] * scale, offset)
    fits, evidence = [], np.log(_STEP_CHANCES)
    for at, step in enumerate(_STEPS):
        penalty = np.linalg.inv(before.covariance + design.step(step))
        fit = fit_logistic(model, model.log_odds(before.mean), penalty, before.mean, tolerance=1e-6)
        move = fit.coefficients - before.mean
        # This is Laplace's approximation to the marginal likelihood.
        evidence[at] += model.log_likelihoods(fit.log_odds).sum() - move @ penalty @ move / 2
        evidence[at] += np.linalg.slogdet(fit.covariance @ penalty).logabsdet / 2
        fits.append(Normal(fit.coefficients, fit.covariance))
    weights = np.exp(evidence - evidence.max())
    weights /= weights.sum()
    mean = weights @ [each.mean for each in fits]
    spreads = [each.covariance + np.outer(each.mean - mean, each.mean - mean) for each in fits]
    return Normal(mean, np.tensordot(weights, spreads, 1))
