"""What the actions that were taken will have cost, once every label is in.

A part of that is measured, a part is estimated from the corrected chances, and the part whose
sample is thin can only be bounded.
"""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.monitoring.charges import charges_taken
from cutline.assessment.monitoring.corrections import Corrections
from cutline.assessment.monitoring.filling import in_lines, with_chances
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.assessment.monitoring.thin import ThinSample
from cutline.assessment.performance import Performance
from cutline.assessment.samples import cost_of_a_check
from cutline.core.numeric.arrays import Bools, Floats, ratio
from cutline.core.rows.groups import Groups, coded
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import by_key
from cutline.metrics.completeness import Completeness
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.rules.allocation import Allocation, cases_of
from cutline.rules.rule import Rule

#: Every open row is partly positive, so an exact tally would grow with the rows. A fresh fit
#: chooses among so many thresholds at most, and every count stays exact.
_MOST_CUTS = 200_000
#: The sums that get errors: the whole cost, the samples' own, and two counts of positives.
_COST, _SAMPLES, _FLAGGED, _PASSED = _SUMS = range(4)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the actions on some rows come to. With no `corrections`, every label is in."""

    rule: Rule
    #: The rows, with the labels that are in hand.
    data: ScoredData
    taken: ActionsTaken
    corrections: Corrections | None
    thin: Mapping[int, ThinSample]
    design_effect: float

    @cached_property
    def performance(self) -> Performance:
        """The chosen actions, on rows that count as if every label were in."""
        data, rule, lines = self.filled, self.rule, None
        if self.taken.logged is not None:
            lines = data.source.rowwise(self.taken.treated)
        elif self.corrections and self.has_entities:
            cases = cases_of(rule, data.source)
            lines = cases.rowwise(Allocation.of(rule, cases).treated).rowwise(in_lines)
        return assess(rule, data, treated=lines)

    @property
    def is_mostly_unseen(self) -> bool:
        """Whether most alerts, or most passed rows, have no outcome and no draw in its place."""
        counts, unseen = self.performance.counts, [0.0, 0.0]
        for sample in self.thin.values():
            unseen[sample.is_default] += 0 if sample.drawn else sample.rows
        return bool(2 * unseen[0] > counts.alerts or 2 * unseen[1] > counts.rows - counts.alerts)

    @property
    def has_entities(self) -> bool:
        """Whether rows make up cases, and so cannot be split into lines before those are made."""
        return "entity" in self.data.origin.columns

    @cached_property
    def filled(self) -> ScoredData:
        """The rows as if every label were in, with the error of that."""
        if self.corrections is None:
            return self.data
        labels = self.data.completeness or Completeness()
        source = self.data.source.map(partial(with_chances, self.corrections))
        filled = self.data.over(
            source if self.has_entities else source.map(in_lines), rounds_to=_MOST_CUTS
        )
        flagged, passed = self._sums[0, [_FLAGGED, _PASSED]].tolist()
        errors = np.hypot(self._model_errors, self._thin_errors)[[_FLAGGED, _PASSED]]
        relative = np.nan_to_num(ratio(errors, np.array([flagged, passed])), posinf=0).clip(0, 1)
        known, unseen = self.data.positives, self.data.source.total(self._summing.unseen)
        labels = replace(
            labels,
            complete=min(known / (flagged + passed - unseen), 1) if known else labels.complete,
            known_positives=known,
            estimated_positives=flagged + passed,
            errors=tuple(relative.tolist()),
        )
        return replace(filled, completeness=labels)

    @cached_property
    def cost(self) -> Estimate | None:
        """What was done, with its holdout and audit, and a 95% interval for the labels to come."""
        if self.data.origin.costs is None:
            return None
        value = float(self.performance.counts.cost) + self._sums[0, _SAMPLES]
        below, above = self._margins(_COST)
        for sample in self.thin.values():
            # With no draw at all, the bounds are sure ones, and so add up in full.
            join = math.hypot if sample.drawn else operator.add
            below, above = map(join, (below, above), sample.cost_margins)
        return Estimate(float(value), float(value - below), float(value + above))

    @cached_property
    def sample_cost(self) -> Estimate | None:
        """What the holdout and the audit added to the cost, where the rows hold either."""
        if self.data.origin.costs is None or not (self.taken.held_out_of or self.taken.is_audited):
            return None
        value, (below, above) = float(self._sums[0, _SAMPLES]), self._margins(_SAMPLES)
        return Estimate(value, value - below, value + above)

    @property
    def row_costs(self) -> Callable[[Sample], Floats]:
        """Gives what was done with each row of a batch will have cost, on average."""
        return self._summing.row_costs

    def _margins(self, at: int) -> tuple[float, float]:
        """Return how far a sum may fall and rise. Rare losses sum to a gamma, and not a normal."""
        from scipy.special import gammaincinv

        _, variance, gross, net = self._sums[:, at].tolist()
        variance = variance * self.design_effect + self._model_errors[at] ** 2
        if not (variance > 0 and gross > 0):
            return 0.0, 0.0
        shape = max(gross**2 / variance, 0.25)
        low, high = (gammaincinv(shape, [0.025, 0.975]) - shape) * math.sqrt(variance / shape)
        return (float(-low), float(high)) if net >= 0 else (float(high), float(-low))

    @cached_property
    def _summing(self) -> "_Summing":
        is_charged = self.taken.is_audited and self.data.origin.costs
        check = cost_of_a_check(self.data, self.taken.needs) if is_charged else 0.0
        return _Summing(self.taken, check, self.corrections, list(self.thin))

    @cached_property
    def _sums(self) -> Floats:
        return self.data.source.total(self._summing.totals)

    @cached_property
    def _model_errors(self) -> Floats:
        """The standard error that the corrections put on each sum, by the delta method.

        Each month's coefficients follow from the last one's, so their errors are taken to add up.
        """
        if (corrections := self.corrections) is None:
            return np.zeros(len(_SUMS))
        step = partial(self._summing.slopes, corrections)
        errors = (
            np.sqrt(np.sum(slopes @ corrections.state(block).covariance * slopes, axis=1))
            for block, slopes in self.data.source.fold(step, by_key(operator.add)).items()
        )
        return np.asarray(sum(errors, np.zeros(len(_SUMS))))

    @property
    def _thin_errors(self) -> Floats:
        errors = np.zeros(len(_SUMS))
        for action, sample in self.thin.items():
            errors[_PASSED if action == self.taken.needs.default else _FLAGGED] += sample.error
        return errors


@dataclass(frozen=True)
class _Summing:
    """Sums any batch of an outcome's rows. It holds no source."""

    taken: ActionsTaken
    #: What it costs to audit a row.
    check: float
    corrections: Corrections | None
    #: The actions whose rows with no outcome are bounded, and so add no variance here.
    thin: list[int]

    def row_costs(self, rows: Sample) -> Floats:
        negative, more = self._terms(rows)
        return np.asarray(rows.row_weights * (negative + self._chances(rows) * more)[_COST])

    def totals(self, rows: Sample) -> Floats:
        """Return each sum, its variance, and the gross and the net amount that is still open."""
        (negative, more), chances = self._terms(rows), self._chances(rows)
        unsure = self._open_weights(rows) * chances
        return np.array(
            [
                (negative + chances * more) @ rows.row_weights,
                more**2 @ (unsure * (1 - chances) * rows.unit_weights),
                np.abs(more) @ unsure,
                more @ unsure,
            ]
        )

    def unseen(self, rows: Sample) -> float:
        """Return the positives that are expected among the rows with no outcome."""
        return float(rows.row_weights * rows.unobserved @ self._chances(rows))

    def slopes(self, corrections: Corrections, rows: Sample) -> dict[int, Floats]:
        """Return how each sum moves with each coefficient of each block."""
        chances, blocks, slopes = corrections.open(rows)
        moves = self._terms(rows)[1] * self._open_weights(rows) * chances * (1 - chances)
        present, places = coded(blocks)
        members = Groups(places, present.tolist()).members()
        return {block: moves[:, own] @ slopes[own] for block, own in members.items()}

    def _chances(self, rows: Sample) -> Floats:
        return self.corrections.open(rows).chances if self.corrections else rows.labels * 1.0

    def _open_weights(self, rows: Sample) -> Floats:
        is_bounded = self.taken.is_unobserved(self.thin, rows)
        return np.asarray(rows.row_weights * ~(rows.labels | is_bounded))

    def _terms(self, rows: Sample) -> tuple[Floats, Floats]:
        """Return what each row adds to each sum if it is negative, and how much more if not."""
        ruled, done = charges_taken(self.taken, self.check, rows)
        is_flagged: Bools = self.taken.chosen(rows) != self.taken.needs.default
        nothing = np.zeros(len(rows))
        negative = np.array([done.negative, done.negative - ruled.negative, nothing, nothing])
        return negative, np.array([done.more, done.more - ruled.more, is_flagged, ~is_flagged])
