"""A review's admitted rows: what is expected of each, and how the labels correct that."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.baseline import Promise
from cutline.assessment.chances import RULE_GROUPS, Chances, mean_size
from cutline.assessment.group_shifts import fit_shifts
from cutline.assessment.groups import FEW_POSITIVES
from cutline.assessment.labels.completion import Completion
from cutline.assessment.labels.late import LateLabels
from cutline.assessment.labels.losses import typical_misses
from cutline.assessment.labels.propensities import is_sampled
from cutline.assessment.monitoring import expected
from cutline.assessment.monitoring.actual import Outcome
from cutline.assessment.monitoring.corrections import Corrections, Design
from cutline.assessment.monitoring.departures import Departure, departures
from cutline.assessment.monitoring.expected import Expectation
from cutline.assessment.monitoring.scope import OWN_MODEL, Scope, subset
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.assessment.monitoring.thin import thin_samples
from cutline.core.numeric.arrays import Bools, Floats
from cutline.core.output.result import tidy
from cutline.core.rows.as_of import DAY, AsOf
from cutline.core.rows.sample import Sample
from cutline.metrics.completeness import Completeness
from cutline.metrics.scored import ScoredData
from cutline.rules.logged import LogPlan
from cutline.rules.rule import Rule

#: No delays show a smaller chance of having been reported than this, or know one any better. A few
#: quick reports would otherwise pass for an attack. From the second share on, all are in.
_LEAST_SHARE, _ALL_IN = 0.01, 0.999
#: Reports that do not show their tail cannot show either whether dear misses come later. The share
#: that is known may then change so much with each unit of size, as a standard error.
_UNSEEN_PACE = 0.5
#: With fewer drawn rows, their action's old rate says more than a curve through them.
_FEWEST_FOR_A_CURVE = 60


@dataclass(frozen=True, eq=False)
class ReviewRows:
    """The rows of a review, with the policy that they are set against."""

    rule: Rule
    promise: Promise
    chances: Chances | None
    plan: LogPlan | None
    scope: Scope
    #: Every row that had happened, with the labels that were in, and those that the gate admitted.
    known: ScoredData
    admitted: ScoredData
    completion: Completion
    as_of: AsOf | None
    least_age: np.timedelta64 | None

    @cached_property
    def every(self) -> ScoredData:
        """Every row that had happened, with any amounts that only an outcome shows filled in."""
        known, step = replace(self.known, reading_notes=self.admitted.reading_notes), None
        if self.rule.needs.costs is None:
            step = typical_misses(known, self.admitted)
        return known.over(known.source.map(step)) if step else known

    @cached_property
    def reported(self) -> ScoredData:
        """The rows from `since` on, whatever their age."""
        return self.scope.reported(self.every) or self.every

    @cached_property
    def old_enough(self) -> ScoredData | None:
        """The reported rows that a label delay does not set aside, if there are any."""
        return self._aged(self.reported)

    @property
    def judged(self) -> ScoredData:
        """The rows that the figures are for."""
        return self.old_enough or self.reported

    @cached_property
    def is_estimable(self) -> bool:
        """Whether the labels say anything. If not, only the scores and the amounts do."""
        is_usable = all(doubt.is_estimable for doubt in self.admitted.missing_evidence)
        return self._has_delays and is_usable and self.old_enough is not None

    @cached_property
    def taken(self) -> ActionsTaken:
        """What was done with each row."""
        return ActionsTaken.of(assess(self.rule, self.every), self.plan)

    @cached_property
    def expectation(self) -> Expectation:
        """What is expected of each row, and how much of that should be known by now."""
        late, strata, data = self.completion.late, self.completion.strata, self.every
        models = range(self.scope.model_count)
        fitted = [m for m in models if m != OWN_MODEL or self.chances is None]
        labels = self.admitted.completeness
        is_thin = labels is not None and labels.let_through < _FEWEST_FOR_A_CURVE
        reporting = partial(_reported, late) if late else expected.all_reported
        sampled = is_sampled if "propensity" in data.origin.columns else None
        return Expectation(
            taken=self.taken,
            scope=self.scope,
            direction=data.direction,
            curves=[self._fitted(m) if m in fitted else self.chances for m in models],
            by_action=fitted if is_thin else (),
            action_rates=expected.action_rates(self.promise, self.rule.needs),
            centre=mean_size(data),
            reporting=reporting if self.is_estimable else expected.none_reported,
            pace_error=_UNSEEN_PACE if late and late.unseen_tail else 0.0,
            is_sampled=strata.is_sampled if strata else sampled,
            latest=data.source.fold(_latest, max) if "time" in data.origin.columns else None,
        )

    @cached_property
    def departures(self) -> list[Departure]:
        """The rows whose known positives are clearly off those expected by now."""
        if not self.is_estimable or (self.promise.baseline.restated and not self.every.restated):
            return []
        source = self._evidence.source
        return departures(source, self.expectation, self._policy_error, self._design_effect)

    @cached_property
    def actual(self) -> Outcome:
        """What the actions come to by the labels in hand or, if those say nothing, by none."""
        if not self.is_estimable:
            return self.projected
        if not self.every.origin.estimates_labels:
            data = replace(self.judged, completeness=self.admitted.completeness)
            return Outcome(self.rule, data, self.taken, None, {}, 1.0)
        design, every = self._design(self._by_group, self.departures), self._evidence.source
        corrections = Corrections.of(every, design, self._policy_error, self._design_effect)
        data = replace(self.judged, completeness=self._labels)
        thin = thin_samples(every, data.source, corrections)
        return Outcome(self.rule, data, self.taken, corrections, thin, self._design_effect)

    @cached_property
    def projected(self) -> Outcome:
        """What the actions come to by the policy's chances alone."""
        data = self.judged.over(self.judged.source.map(_unlabelled))
        centre = None if self.expectation.centre is None else mean_size(data)
        design = self._design(self.expectation.without_labels(self.chances, centre), [])
        data = replace(data, completeness=self.admitted.completeness)
        return Outcome(
            self.rule, data, self.taken, Corrections(design, self._policy_error, {}), {}, 1.0
        )

    @property
    def _by_group(self) -> Expectation:
        """What is expected, shared out among the groups as their own labels say.

        A segment that has departed is left to `corrections`, which follow it month by month.
        """
        own, roles = self.expectation, {*RULE_GROUPS, "segment"} & self.every.origin.columns.keys()
        departed = [each.segment for each in self.departures]
        shifts = fit_shifts(self._evidence.source, roles, own.so_far, self._design_effect, departed)
        return replace(own, shifts=shifts) if shifts else own

    @property
    def _has_delays(self) -> bool:
        """Whether enough reports are in, and were due, to show if checked rows' come sooner."""
        reports, late = self.completion.reports, self.completion.late
        if reports is None or late is None:
            return reports is None
        rows = sum(
            cohort.rows.sum() * cohort.reported_share()
            for cohort in late.cohorts
            if cohort.rows.any()
        )
        due = rows * self.promise.baseline.prevalence
        return bool(len(reports.ages) >= FEW_POSITIVES and due >= FEW_POSITIVES / 4)

    def _aged(self, data: ScoredData) -> ScoredData | None:
        if self.as_of is None or self.least_age is None:
            return data
        return subset(data, partial(_is_old_enough, self.as_of, self.least_age))

    @cached_property
    def _evidence(self) -> ScoredData:
        return self._aged(self.every) or self.every

    def _fitted(self, model: int) -> Chances | None:
        """Fit the chances of a model that the policy holds none for, if its labels allow that."""
        own = self.scope.of_model(self.admitted, model) if self.is_estimable else None
        return Chances.of(own) if own and own.observed[0] >= FEW_POSITIVES else None

    @property
    def _policy_error(self) -> float:
        return self.chances.error if self.chances else Corrections.UNKNOWN

    @cached_property
    def _design_effect(self) -> float:
        data = self.every
        if "entity" in data.origin.columns and not data.is_clustered:
            clustered = data.recast(data.source.map(_entities_as_clusters))
            data = replace(clustered, origin=data.origin.also({"cluster": None}))
        return data.design_effect

    def _design(self, expectation: Expectation, found: list[Departure]) -> Design:
        days = 0.0
        if expectation.latest is not None:
            first = self.reported.source.fold(lambda rows: rows.when.ends[0], min)
            days = float((expectation.latest - first) / DAY)
        return Design.of(expectation, self.promise.baseline.prevalence, found, days)

    @property
    def _labels(self) -> Completeness:
        """How complete the labels of the judged rows are."""
        labels, late = self.admitted.completeness or Completeness(), self.completion.late
        sums = self.judged.source.total(partial(_label_sums, self.expectation)).tolist()
        known, due, *counts = sums
        blocked, let_through, unobservable = map(tidy, counts)
        return replace(
            labels,
            complete=known / due if due else 1.0,
            median_delay_days=late.median_days if late else {},
            blocked=blocked,
            let_through=let_through,
            unobservable=unobservable,
            estimable=True,
            chance_reported=partial(_share_reported, late) if late else None,
        )


def _reported(late: LateLabels, rows: Sample) -> tuple[Floats, Floats]:
    shares, errors = late.reported(rows)
    is_all_in = shares >= _ALL_IN
    errors = np.maximum(errors, _LEAST_SHARE * (1 - shares))
    return np.where(is_all_in, 1, np.maximum(shares, _LEAST_SHARE)), errors * ~is_all_in


def _share_reported(late: LateLabels, rows: Sample) -> Floats:
    return late.reported(rows)[0]


def _label_sums(expectation: Expectation, rows: Sample) -> Floats:
    own, hidden = expectation.of(rows), rows.unobserved
    had_no_chance = hidden & (False if rows.propensities is None else rows.propensities == 0)
    terms = (
        own.chances * own.known_share,
        own.chances * ~hidden,
        hidden & ~had_no_chance,
        own.is_sampled & ~hidden,
        had_no_chance,
    )
    return np.array([rows.row_weights @ term for term in terms])


def _latest(rows: Sample) -> np.datetime64:
    return rows.when.ends[1]


def _is_old_enough(as_of: AsOf, least_age: np.timedelta64, rows: Sample) -> Bools:
    return np.asarray(as_of.ages(rows.when) >= least_age)


def _unlabelled(rows: Sample) -> Sample:
    return replace(rows, labels=np.zeros(len(rows), dtype=bool))


def _entities_as_clusters(rows: Sample) -> Sample:
    return replace(rows, clusters=rows.groups["entity"].row_keys)
