"""Promised against delivered, and whether to keep the policy, revise it or wait."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cutline.assessment.monitoring import change
from cutline.assessment.monitoring.change import Change
from cutline.assessment.monitoring.examination import Examination
from cutline.assessment.monitoring.limits import LimitCheck
from cutline.assessment.monitoring.load import Load
from cutline.assessment.monitoring.periods import coverage
from cutline.assessment.monitoring.policies import policy_runs
from cutline.assessment.monitoring.verdict import Verdict
from cutline.core.messages.errors import InfeasibleError, InsufficientEvidenceError
from cutline.core.output.result import plain
from cutline.core.rows.times import Per
from cutline.metrics.completeness import Labels, wait_until
from cutline.metrics.counts import stacked
from cutline.metrics.estimate import Estimate
from cutline.policy.record import REVIEW_AFTER, PolicyRecord
from cutline.policy.revision import revised
from cutline.results import points
from cutline.results.answer import Answer, worded
from cutline.results.context import Context
from cutline.results.kinds import answer_of
from cutline.results.policy import Policy, record_of
from cutline.results.recommendation import Recommendation
from cutline.rules.capacity import Capacity
from cutline.rules.queue import FLAG
from cutline.rules.rule import Rule, spelled

if TYPE_CHECKING:
    import polars as pl


class ReviewContext(Context):
    """What a presenter may know of a review, besides its public attributes."""

    def __init__(self, policy: PolicyRecord, found: Examination) -> None:
        rows = found.rows
        super().__init__(rows.actual.filled if rows.is_estimable else rows.judged)
        self._found = found
        #: The policy that was reviewed.
        self.policy = policy
        #: Whether the labels say enough for rates such as precision to be shown.
        self.is_known = rows.is_estimable and not rows.actual.is_mostly_unseen
        #: Whether the figures are of a log's actions, and not of the rule run again.
        self.is_logged = rows.taken.logged is not None
        #: The first day that is reported, if older rows only lend evidence.
        self.since = rows.scope.since and rows.scope.since.day()
        if rows.admitted.completeness and not rows.is_estimable:
            self.labels = rows.admitted.completeness.without_estimates()

    @property
    def rule_in_use(self) -> str:
        """The reviewed rule in its policy's own words. An earlier release stored no short forms."""
        rule, short = self.policy.rule, dict(self.policy.spelling)
        return rule.describe(self.policy.columns, spelled(short or self.spelling(rule)))

    @property
    def segment_alarms(self) -> dict[int, str]:
        """The position of each alarm that is about one segment, with that segment."""
        alarms = enumerate(self._found.alarms)
        return {at: each.facts["segment"] for at, each in alarms if "segment" in each.facts}

    @property
    def replayed(self) -> points.OperatingPoint | None:
        """What the rule itself does on the rows that a fresh decision was made on."""
        challenge = self._found.judgement.challenge
        return points.outcome_of(challenge.now) if challenge else None

    @property
    def material_saving(self) -> float | None:
        """The least saving that would be a reason to revise."""
        challenge = self._found.judgement.challenge
        return challenge.material if challenge else None

    @property
    def fresh_rule(self) -> tuple[Rule, points.OperatingPoint] | None:
        """The rule that would run after a revision, and what it does on these rows."""
        if (challenge := self._found.judgement.challenge) is None:
            return None
        return challenge.running.fit.rule, points.outcome_of(challenge.running.performance)

    @property
    def capacity(self) -> Capacity | None:
        """The places that the policy has today, whether or not it is live."""
        return self._found.terms.form.capacity


@dataclass(frozen=True, eq=False)
class Review(Answer[ReviewContext]):
    """How a policy did on new rows. Costs are the new ones, where any were given."""

    _reviewed: PolicyRecord
    _found: Examination
    #: The length of the periods of `periods`, where rows have times.
    per: Per | None

    _in_json = (
        *("verdict", "reasons", "alarms", "actual_cost", "projected_cost", "load"),
        *("promised", "delivered", "limits", "saving", "saving_in"),
        *("change", "change_intervals", "confirmed_cost", "holdout_cost"),
        *("overdue", "wait_until", "next_review", "segments", "labels", "notes"),
    )

    @property
    def verdict(self) -> Verdict:
        """Whether to "keep" the policy, "revise" it, or "wait" for more labels."""
        return self._found.judgement.verdict

    @cached_property
    def reasons(self) -> tuple[str, ...]:
        """Why to revise, or to wait. Empty where the verdict is to keep."""
        judgement = self._found.judgement
        return worded(
            [each.text for each in judgement.missing] or judgement.reasons, self._context.money
        )

    @cached_property
    def alarms(self) -> tuple[str, ...]:
        """What is clearly and materially outside the promise, whatever the verdict."""
        return worded(self._found.alarms, self._context.money)

    @property
    def actual_cost(self) -> Estimate | None:
        """What the actions that were taken cost once all labels are in, with any holdout.

        It is `None` without costs, or if the labels say nothing yet.
        """
        return self._found.rows.actual.cost if self._found.rows.is_estimable else None

    @property
    def projected_cost(self) -> Estimate | None:
        """The same cost from scores and amounts alone. It needs no labels, and sees no attack."""
        return self._found.rows.projected.cost

    @cached_property
    def load(self) -> Mapping[str, float]:
        """Each limited action's cases in the mean period. A threshold's are under "flag"."""
        found, capacity = self._found, self._context.capacity
        per = capacity.per if capacity else self.per
        load = Load.of(found.done, found.rows.reported, per)
        return {
            action: load.mean(action)
            for action in (capacity.places if capacity else {FLAG} & {*load.actions})
        }

    @cached_property
    def policies(self) -> "pl.DataFrame":
        """Each logged policy's `id`, `rows`, `first` and `last` times, and `cost`."""
        import polars as pl

        outcome, is_priced = self._found.rows.actual, self.actual_cost is not None
        runs = policy_runs(outcome.data.source, outcome.row_costs, self._reviewed.id)
        rows = [
            (name, *run._replace(cost=run.cost if is_priced else math.nan))
            for name, run in runs.items()
        ]
        schema = {
            "id": pl.String,
            "rows": pl.Float64,
            "first": pl.Datetime,
            "last": pl.Datetime,
            "cost": pl.Float64,
        }
        table = pl.DataFrame(rows, schema, orient="row").fill_nan(None)
        return (
            table
            if outcome.data.origin.columns.keys() & {"weight"}
            else table.cast({"rows": pl.Int64})
        )

    @cached_property
    def promised(self) -> Mapping[str, Estimate]:
        """What the policy promised, for as many rows as these and, under a capacity, periods."""
        return self._found.promise.for_rows(self._found.delivered.baseline.rows)

    @cached_property
    def delivered(self) -> points.OperatingPoint:
        """What the chosen actions do as if every label were in, before any holdout.

        A figure is `nan` if it needs labels, and those say nothing yet or most of them never come.
        """
        point = points.outcome_of(self._found.delivered)
        return point if self._context.is_known else points.without_labels(point)

    @property
    def limits(self) -> Mapping[str, LimitCheck]:
        """How each of the policy's limits fared."""
        return self._found.judgement.limits

    @cached_property
    def fresh(self) -> Recommendation[Any] | None:
        """The answer that these rows would give, if any meets the limits."""
        challenge = self._found.judgement.challenge
        return answer_of(challenge.fresh) if challenge else None

    @property
    def saving(self) -> Estimate | None:
        """What a fresh decision would gain over the policy, with a 98% interval."""
        challenge = self._found.judgement.challenge
        return challenge.saving if challenge else None

    @property
    def saving_in(self) -> str:
        """The measure of `saving`: "cost", or the measure that is maximised."""
        return self._found.terms.goal.measure(self._found.delivered.data)

    @cached_property
    def change(self) -> Change | None:
        """Why the cost differs from the promise. `None` without costs, or on "wait"."""
        run, then = self._found.delivered, self._found.promise.baseline
        priced = "cost" in self.promised and then.mean_costs and then.cost_shares
        if (
            not (priced and run.counts.prices)
            or self.verdict == "wait"
            or not self._context.is_known
        ):
            return None
        return change.split(then, run.baseline, self.promised["cost"].value)

    @cached_property
    def change_intervals(self) -> Mapping[str, Estimate]:
        """The change in cost and each of its parts, with 95% intervals."""
        if self.change is None:
            return {}
        run, promised = self._found.delivered, self.promised["cost"].value
        return change.intervals(self._found.promise.baseline, run, promised)

    @property
    def confirmed_cost(self) -> float | None:
        """The least that the chosen actions can have cost, by the labels in hand."""
        return self._found.confirmed_cost

    @cached_property
    def holdout_cost(self) -> Estimate | None:
        """What the holdout and the audit in the log cost, on top of `delivered`."""
        return self._found.rows.actual.sample_cost if self._context.is_known else None

    @property
    def overdue(self) -> bool:
        """Whether the policy's review date has passed."""
        return self._reviewed.overdue

    @property
    def wait_until(self) -> datetime.date | None:
        """With a verdict to wait, the day on which to try again, if waiting will help."""
        return wait_until(self._found.judgement.missing, self._found.rows.admitted.completeness)

    @property
    def next_review(self) -> datetime.date | None:
        """When to look again: if the verdict is to wait, `None` where waiting will not help."""
        return self.wait_until if self.verdict == "wait" else datetime.date.today() + REVIEW_AFTER

    @cached_property
    def segments(self) -> tuple[points.Segment, ...]:
        """What the policy does in each segment of `by`."""
        segments = self._found.delivered.segments if self._context.is_known else {}
        return points.segment_points(segments, self.delivered.threshold, self._reviewed.goal.limits)

    @cached_property
    def periods(self) -> "pl.DataFrame | None":
        """The policy's operating point in each period, where rows have times."""
        run = self._found.delivered
        if self.per is None or not self._context.is_known:
            return None
        periods, covered = run.by_period(self.per), coverage(self._found.rows.actual.data, self.per)
        marks = points.coverage_columns(covered[start] for start in periods)
        return points.points_frame(
            stacked(list(periods.values())), points.period_column(list(periods)), marks
        )

    @property
    def labels(self) -> Labels | None:
        """How complete the labels are, where they come late or never."""
        labels = self._context.labels
        return labels and labels.summary()

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know before trusting the figures."""
        rows = self._found.rows
        notes = rows.actual.filled.notes if self._context.is_known else rows.every.reading_notes
        every = [*notes, *self._reviewed.reminders, *self._found.notes]
        return worded(every, self._context.money)

    @cached_property
    def policy(self) -> Policy:
        """The policy to go on with: the revised one, or the kept one with a new date."""
        if self.verdict == "keep":
            return Policy(self._reviewed.renewed())
        if self.verdict == "wait":
            raise InsufficientEvidenceError(
                "No policy is saved while the verdict is to wait. The one in use stays as it is.",
                self.wait_until,
            )
        if self.fresh is None:
            raise InfeasibleError(
                "There is no revised policy to save, since no threshold meets the limits on these "
                "rows. Ease a limit and decide anew.",
                {},
            )
        return Policy(revised(self._reviewed, record_of(self.fresh.policy)))

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each `measure`: what was `promised` and what was `delivered`.

        The promise is for as many rows as these, and runs from `low` to `high`. What was delivered
        is `nan` while too few labels are in to say.
        """
        import polars as pl

        point = self.delivered
        rows = [
            (name, promise.value, promise.low, promise.high, getattr(point, name))
            for name, promise in self.promised.items()
        ]
        figures = dict.fromkeys(("promised", "low", "high", "delivered"), pl.Float64)
        return pl.DataFrame(rows, schema={"measure": pl.String, **figures}, orient="row")

    def to_dict(self) -> dict[str, Any]:
        """Return the review in strict JSON's types, as `--json` prints it."""
        periods: Any = [] if self.periods is None else self.periods
        fresh = self._context.fresh_rule
        more = {"fresh": fresh and fresh[1], "periods": periods, "policies": self.policies}
        return {**super().to_dict(), **plain(self._context.summary() | more)}

    @cached_property
    def _context(self) -> ReviewContext:
        return ReviewContext(self._reviewed, self._found)
