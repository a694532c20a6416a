"""A review's findings: what was done and promised, the verdict, and the alarms."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cutline.assessment.assess import assess
from cutline.assessment.baseline import Promise
from cutline.assessment.monitoring import alarms, promised
from cutline.assessment.monitoring.challenge import Terms
from cutline.assessment.monitoring.charges import least_costs
from cutline.assessment.monitoring.rows import ReviewRows
from cutline.assessment.monitoring.scope import POLICY
from cutline.assessment.monitoring.verdict import Judgement, judge
from cutline.assessment.performance import Performance
from cutline.core.messages.findings import Finding, Note
from cutline.core.numeric.arrays import Bools
from cutline.core.rows.as_of import AsOf
from cutline.core.rows.sample import Sample


@dataclass(frozen=True, eq=False)
class Examination:
    """A policy on new rows, under today's terms."""

    rows: ReviewRows
    terms: Terms
    seed: int
    #: The id under which the rule itself logs.
    own_id: str

    @property
    def delivered(self) -> Performance:
        """What the chosen actions do, as if every label were in."""
        return self.rows.actual.performance

    @cached_property
    def done(self) -> Performance:
        """The chosen actions on every reported row, however young, with the labels in hand."""
        rows, data = self.rows, self.rows.reported
        lines = None if rows.taken.logged is None else data.source.rowwise(rows.taken.treated)
        return assess(rows.rule, data, treated=lines)

    @cached_property
    def promise(self) -> Promise:
        """What the policy promised, at the places that these rows had."""
        rows, promise = self.rows, self.rows.promise
        if promise.baseline.workload:
            return promised.of_a_queue(promise, self.delivered.baseline)
        if rows.chances and promised.has_other_traffic(promise, self.delivered):
            return promised.of_actions(promise, rows.projected.performance.baseline)
        return promise

    @cached_property
    def judgement(self) -> Judgement:
        """Whether to keep the rule, revise it or wait."""
        return judge(self.rows, self.promise, self.terms, self.seed)

    @cached_property
    def alarms(self) -> list[Finding]:
        """What is clearly and materially outside the promise."""
        rows, found = self.rows, list[Finding]()
        if self.promise.baseline.restated and not rows.every.restated:  # No rate can be compared.
            return found
        if rows.is_estimable:
            # What is not seen is no good news.
            only_over = self.judgement.verdict == "wait"
            # A promise at other prices says nothing of today's cost.
            figures = ["positives"] if self.terms.repriced else ["cost", "positives"]
            if rows.actual.is_mostly_unseen:
                figures = []
            found += alarms.from_labels(
                self.delivered,
                self.promise,
                rows.departures,
                figures=figures,
                only_over=only_over,
            )
        if self._watched:
            found += alarms.from_scores(self._watched, rows.promise)
        if self._off_the_rule and POLICY in rows.every.origin.columns:
            found.append(Finding("off_the_rule", rows=self._off_the_rule))
        return found

    @cached_property
    def _watched(self) -> Performance | None:
        """The rule itself on its own model's reported rows, however young."""
        own = self.rows.scope.of_model(self.rows.reported)
        return assess(self.rows.rule, own) if own else None

    @cached_property
    def _off_the_rule(self) -> float:
        watched = self._watched
        return alarms.off_the_rule(watched, self.rows.taken, self.own_id) if watched else 0.0

    @cached_property
    def confirmed_cost(self) -> float | None:
        """The least that the chosen actions can have cost, by the labels in hand."""
        rows = self.rows
        if rows.every.origin.costs is None:
            return None
        if rows.actual.corrections is None and rows.judged is rows.reported:
            return float(self.delivered.counts.cost)
        done = self.done
        is_open = partial(_is_open, rows.as_of, rows.least_age, "label" in done.data.origin.columns)
        return float(done.cases.by_blocks(partial(least_costs, done.flags, is_open)))

    @property
    def notes(self) -> Sequence[Note]:
        """What a reader should know of the rule on these rows."""
        rule, notes = self.rows.rule, list[Note]()
        if "per_segment" in rule.needs.roles:
            source = self.rows.judged.source
            notes += sorted(source.fold(lambda rows: {*rule.assign(rows).notes}, operator.or_))
        columns = self.rows.every.origin.columns
        if POLICY not in columns and self._off_the_rule:
            notes.append(Finding("other_actions", rows=self._off_the_rule))
        return [*notes, *self.judgement.notes]


def _is_open(
    as_of: AsOf | None, least_age: np.timedelta64 | None, has_labels: bool, cases: Sample
) -> Bools:
    """Return the cases that may yet turn out either way."""
    is_open = cases.unobserved | (not has_labels)
    if as_of:
        is_open = is_open | (least_age is None or as_of.ages(cases.when) < least_age)
    return np.asarray(is_open & ~cases.labels)
