"""Promised against delivered, and whether to keep the policy or revise it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from cutline.assessment.baseline import Baseline
from cutline.assessment.change import Change, split
from cutline.assessment.verdict import Judgement, LimitCheck
from cutline.core.errors import InfeasibleError
from cutline.core.result import INTERNAL, plain
from cutline.core.times import Per
from cutline.metrics.counts import stacked
from cutline.metrics.estimate import Estimate
from cutline.policy.record import PolicyRecord
from cutline.results.answer import Answer
from cutline.results.context import Context
from cutline.results.fitted import FittedAnswer
from cutline.results.kinds import answer_of
from cutline.results.points import OperatingPoint, outcome_of, period_column, points_frame
from cutline.results.policy import Policy

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Review(Answer):
    """How a policy did on new rows. Costs are the new ones, where any were given."""

    verdict: Literal["keep", "revise"]
    #: Why to revise. Empty where the verdict is to keep.
    reasons: tuple[str, ...]
    #: What was expected, on the policy's own number of rows, and what these rows gave.
    promised: Mapping[str, Estimate]
    delivered: OperatingPoint
    limits: Mapping[str, LimitCheck]
    #: What a fresh decision would gain, with a 98% interval, and in which measure.
    saving: Estimate | None
    saving_in: str
    change: Change | None
    overdue: bool
    notes: tuple[str, ...]
    #: The policy that was reviewed, and these rows summed up as its baseline is.
    reviewed: PolicyRecord = field(metadata=INTERNAL)
    now: Baseline = field(metadata=INTERNAL)
    context: Context = field(metadata=INTERNAL)
    #: The length of the periods, where rows have times.
    per: Per | None = field(metadata=INTERNAL)
    _judgement: Judgement

    @classmethod
    def of(cls, policy: PolicyRecord, judgement: Judgement, per: Per | None) -> "Review":
        """Return the answer of a judgement."""
        held, promised, then = judgement.held, policy.promise.expected, policy.baseline
        priced = "cost" in promised and then.mean_costs and then.cost_shares and held.data.prices
        return cls(
            verdict="revise" if judgement.reasons else "keep",
            reasons=tuple(judgement.reasons),
            promised=promised,
            delivered=outcome_of(held),
            limits=judgement.limits,
            saving=judgement.challenge.saving if judgement.challenge else None,
            saving_in=judgement.measure,
            change=split(then, held.baseline, promised["cost"].value) if priced else None,
            overdue=policy.overdue,
            notes=(*held.data.notes, *policy.reminders, *judgement.notes),
            reviewed=policy,
            now=held.baseline,
            context=Context(held.data),
            per=per,
            _judgement=judgement,
        )

    @cached_property
    def fresh(self) -> FittedAnswer | None:
        """The decision that these rows would give, if any meets the limits."""
        challenge = self._judgement.challenge
        return answer_of(challenge.fresh) if challenge else None

    @cached_property
    def periods(self) -> "pl.DataFrame | None":
        """The policy's operating point in each period, where rows have times."""
        if self.per is None:
            return None
        periods = self._judgement.held.by_period(self.per)
        return points_frame(stacked(list(periods.values())), period_column(list(periods)))

    @cached_property
    def policy(self) -> Policy:
        """The policy to go on with: the revised one, or the kept one with a new date."""
        if self.verdict == "keep":
            return Policy(self.reviewed.renewed())
        if self.fresh is None:
            raise InfeasibleError(
                "There is no revised policy to save, since no threshold meets the limits on these "
                "rows. Ease a limit and decide anew.",
                {},
            )
        return self.fresh.policy

    def to_dict(self) -> dict[str, Any]:
        """Return the review in strict JSON's types, as `--json` prints it."""
        periods = [] if self.periods is None else self.periods.to_dicts()
        more = {"fresh": self.fresh and self.fresh.outcome, "periods": periods}
        return {**super().to_dict(), **plain(self.context.summary() | more)}
