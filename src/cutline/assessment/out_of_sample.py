"""What a fitted rule will do on new data: what it did on its own rows, less its optimism."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.baseline import LabelHistory, Promise, Totals
from cutline.assessment.optimism import Optimism
from cutline.assessment.part_periods import PartPeriods
from cutline.assessment.performance import Performance
from cutline.assessment.trivial import cheaper, costs_for_all
from cutline.core.messages.findings import Finding, Note
from cutline.fitting.fitted import Fit
from cutline.fitting.goal import LIMITS
from cutline.metrics.counts import Counts
from cutline.metrics.estimate import Estimate
from cutline.metrics.posterior import Posterior

#: More draws steady an interval against the seed, and take longer.
DRAWS = 4000
#: The spread of fewer whole periods than this says next to nothing of the next one's cost.
FEWEST_PERIODS = 3


@dataclass(frozen=True, eq=False)
class OutOfSample:
    """What a fitted rule does on its own rows, and is expected to do on new ones."""

    fit: Fit
    #: The rule on the rows that it was fitted to.
    performance: Performance
    seed: int

    @property
    def measures(self) -> list[str]:
        """The metrics that are promised."""
        rates = ["precision", "recall", "alerts"]
        return ["cost", *rates] if self.fit.data.origin.costs else rates

    @property
    def counts(self) -> Counts:
        """What the rule does on the rows that it was fitted to."""
        return self.performance.counts

    @cached_property
    def optimism(self) -> Optimism:
        """What new data adds to the rule's metrics."""
        return Optimism(self.fit, self.counts, self.seed)

    @cached_property
    def intervals(self) -> dict[str, Estimate]:
        """The promised metrics on the rows that the rule was fitted to, with 95% intervals."""
        return {name: self.posterior.estimate(name, self._counted(name)) for name in self.measures}

    @cached_property
    def posterior(self) -> Posterior:
        """What the rule's figures may truly be, had it been fixed beforehand."""
        return self.performance.posterior(self.fit.data.resampling(self.seed, replicates=DRAWS))

    @cached_property
    def expected(self) -> dict[str, Estimate]:
        """The promised metrics' means on new data of the same size, with 95% intervals."""
        return {name: self.estimate(name) for name in self.measures}

    @cached_property
    def periods(self) -> PartPeriods:
        """How much of each of a capacity's periods the rows cover."""
        return PartPeriods(self.performance)

    @property
    def has_few_periods(self) -> bool:
        """Whether the cost's interval rests on the spread of periods, and too few are whole."""
        if self.fit.rule.needs.per not in self.performance.units or "cost" not in self.measures:
            return False
        return len(self.periods.shares) - len(self.periods.parts) < FEWEST_PERIODS

    def reported(self, cost: Estimate) -> Estimate:
        """Return a cost as an answer gives it, which is with no range on too few periods.

        A policy's promise keeps the wide interval, so that a review can still test against it.
        """
        return Estimate(cost.value, math.nan, math.nan) if self.has_few_periods else cost

    @property
    def promise(self) -> Promise:
        """The expected figures that a policy stores, for a review to hold it to."""
        own, data, history = self.performance, self.fit.data, None
        if data.completeness and data.origin.estimates_labels:
            segments = {n: Totals.of(g.split, data.label_errors) for n, g in own.segments.items()}
            history = LabelHistory(data.completeness.delays, own.totals, segments)
        return Promise(self.expected, own.baseline, history, own.by_action)

    def mean(self, measure: str) -> float:
        """Return one metric's mean on new data of the same size."""
        return self._counted(measure) + self.optimism.of(measure)

    def estimate(self, measure: str) -> Estimate:
        """Return one metric's mean on new data of the same size, with its 95% interval."""
        return self.posterior.estimate(measure, self._counted(measure), self.optimism.of(measure))

    def implied(self, measure: str) -> Estimate:
        """Return a ratio's mean as it follows from the mean recall and specificity."""
        counts = self.counts
        positives, negatives = counts.positives, counts.fp + counts.tn
        tp = positives * np.clip(self.mean("recall"), 0, 1)
        tn = negatives * np.clip(self.mean("specificity"), 0, 1)
        later = getattr(
            replace(counts, tp=tp, fn=positives - tp, tn=tn, fp=negatives - tn), measure
        )
        shift = float(np.nan_to_num(later - self._counted(measure)))
        return self.posterior.estimate(
            measure, self._counted(measure), shift * (abs(shift) > 1e-12)
        )

    @cached_property
    def forecast_cost(self) -> Estimate | None:
        """Where the cost of one new file of the same size will land, 95 times in 100."""
        if not self.fit.data.origin.costs:
            return None
        cost = self.posterior.forecast("cost", self._counted("cost"), self.optimism.of("cost"))
        return self.reported(cost)

    @property
    def notes(self) -> list[Note]:
        """What a reader should know before trusting the figures."""
        notes = self.fit.data.notes
        if (searched := self.fit.searched) and searched.rows < self.fit.data.rows:
            notes.append(Finding("forced", rows=self.fit.data.rows - searched.rows))
        per = self.fit.rule.needs.per
        if self.has_few_periods:
            notes.append(Finding("few_periods", wanted=FEWEST_PERIODS, per=per))
        if parts := self.periods.parts:
            notes.append(Finding("part_periods", periods=len(parts), per=per))
        if self.performance.costs_vary and (few := self.posterior.dearest_rows()):
            notes.append(Finding("dear_rows", rows=few[0], share=few[1]))
        if "cost" in self.measures:
            notes += cheaper(costs_for_all(self.performance, self.fit.goal), self.mean("cost"))
        return notes

    def miss_chances(self) -> dict[str, float]:
        """Return the chance that the population misses each limit on a rate."""
        chances = {}
        for name, value in self.fit.goal.rates.items():
            metric = LIMITS[name].metric
            draws = self.posterior.draws(metric.name) + self.optimism.under(name)
            short = metric.sign * (np.clip(draws, *metric.range) - value) < 0
            chances[name] = math.nan if np.isnan(draws).all() else float(np.mean(short))
        return chances

    def _counted(self, measure: str) -> float:
        return float(getattr(self.counts, measure))


def expect(fit: Fit, seed: int) -> OutOfSample:
    """Return what a rule does on the rows that it was fitted to, and will do on new ones."""
    counted = None if fit.searched else fit.split
    if fit.lines and not fit.searched:
        counted = assess(fit.rule, fit.condensed).split
    return OutOfSample(fit, assess(fit.rule, fit.data, counted), seed)
