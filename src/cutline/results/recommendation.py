"""What the answers that hold a fitted rule share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from cutline.assessment.alternatives.live import live_of
from cutline.assessment.alternatives.ranges import Regret
from cutline.assessment.alternatives.reranking import can_rerank, saved_by_expected_loss
from cutline.assessment.out_of_sample import OutOfSample
from cutline.assessment.samples import SampleSize, plan_of, sample_cost, sizes
from cutline.assessment.tables.volume import Volume, Yearly, days_of, has_pace, volume_of, yearly
from cutline.core.output.result import plain
from cutline.fitting.calibration import Calibration
from cutline.fitting.fitted import AgreedFit
from cutline.metrics.completeness import Labels
from cutline.metrics.estimate import Estimate
from cutline.metrics.scored import ScoredData
from cutline.policy.history import as_decision
from cutline.policy.record import store
from cutline.results.answer import Answer
from cutline.results.context import Context
from cutline.results.points import OperatingPoint, outcome_of
from cutline.results.policy import Policy, record_of
from cutline.rules.logged import Logged, LogPlan
from cutline.rules.rankings import RankBy
from cutline.rules.rule import Rule


class RuleContext(Context):
    """What a presenter may know of a fitted rule, and of the rows that it was fitted to."""

    def __init__(
        self, future: OutOfSample, live: Policy | None = None, ranked: ScoredData | None = None
    ) -> None:
        super().__init__(ranked or future.fit.data)
        self._future, self.seed = future, future.seed
        self.labels = future.fit.data.completeness
        self.rule, self.goal = future.fit.rule, future.fit.goal
        #: The policy for one row at a time, if the answer is to be shown with it.
        self.live = live
        if isinstance(future.fit, AgreedFit) and self.rule.boundary is not None:
            self.given_thresholds = (self.rule.boundary,)

    @cached_property
    def log_plan(self) -> LogPlan | None:
        """The holdout, the audit and the overrides that the rule's policy holds, if any."""
        return plan_of(self._future.performance)

    @cached_property
    def description(self) -> str:
        """All that the answer's policy does or, if it is shown with a live one, all that does."""
        if self.live:
            return record_of(self.live).description
        return self.describe(self.logged(self.rule))

    def logged(self, rule: Rule) -> Rule:
        """Return a rule with the answer's holdout, audit and overrides, if it has any."""
        return Logged(rule, self.log_plan) if self.log_plan else rule

    def live_instead(self, other: OutOfSample) -> Policy | None:
        """Return the live policy with another fit's live rule, if that has one, to be shown."""
        if not (self.live and (live := live_of(other))):
            return None
        record = replace(record_of(self.live), rule=live.rule, live=live)
        return Policy(record.with_spelling(self.spelling))

    @cached_property
    def regret(self) -> Regret | None:
        """What the rule risks over the ranges of the costs, if they hold any."""
        costs = self.origin.costs
        is_rough = costs and costs.ranges and not self.goal.maximize
        return Regret(self._future.fit) if is_rough else None

    @cached_property
    def volume(self) -> Volume | None:
        """The figures at the real traffic without the saving, whose rival may take more fits."""
        return volume_of(self._future)

    @property
    def is_by_segment(self) -> bool:
        """Whether the rule tells segments apart."""
        return "per_segment" in self.rule.needs.roles

    @property
    def ranking_is_untried(self) -> bool:
        """Whether expected loss may rank better, and it would take many passes to find out."""
        return can_rerank(self._future.fit) and not self._future.fit.data.source.is_held


C = TypeVar("C", bound=RuleContext, covariant=True)


@dataclass(frozen=True, eq=False)
class Recommendation(Answer[C]):
    """A rule, what it does on the rows that it was fitted to, and what to expect of it."""

    _future: OutOfSample
    _live: Policy | None = field(default=None, kw_only=True)

    _in_json: ClassVar[tuple[str, ...]] = (
        *("rank_by", "calibration", "labels", "forecast_cost", "yearly", "worst_regret"),
        *("holdout_cost", "samples", "days_needed", "volume"),
    )

    @cached_property
    def policy(self) -> Policy:
        """The rule as a policy that can be saved, applied and reviewed."""
        record = store(self._future, self._context.log_plan).with_spelling(self._context.spelling)
        return Policy(as_decision(record, self._future.fit.data.source))

    @property
    def outcome(self) -> OperatingPoint:
        """What the rule does on these rows."""
        return outcome_of(self._future.performance)

    @property
    def forecast_cost(self) -> Estimate | None:
        """Where the cost of one new file of this size will land, 95 times in 100."""
        return self._future.forecast_cost

    @property
    def saving(self) -> Estimate | None:
        """What the rule saves on new data against the one that it is set beside, if any."""
        return None

    @cached_property
    def yearly(self) -> Yearly | None:
        """The expected cost and the saving for a year, given costs, and a volume or times."""
        return yearly(self._future, self.saving, self._rival)

    @cached_property
    def volume(self) -> Volume | None:
        """The expected cost, saving and alerts at the real traffic, if that was given."""
        return self._context.volume and volume_of(self._future, self.saving)

    @property
    def _rival(self) -> OutOfSample | None:
        """The rule that `saving` is against, if that may have a capacity."""
        return None

    @property
    def rank_by(self) -> RankBy:
        """What the rows are ranked by: "score" or "expected-loss"."""
        return self._future.fit.rule.ranking.kind

    @cached_property
    def expected_loss_saving(self) -> float | None:
        """What ranking by expected loss would take off the cost on new data, where costs vary."""
        return saved_by_expected_loss(self._future)

    @property
    def calibration(self) -> Calibration | None:
        """Whether the scores are sound probabilities, where the ranking needs them to be."""
        return self._future.fit.calibration.checked

    @property
    def labels(self) -> Labels | None:
        """How complete the labels are, where they come late or never."""
        labels = self._future.fit.data.completeness
        return labels and labels.summary()

    @property
    def worst_regret(self) -> float | None:
        """Where costs hold ranges, the most that the rule costs above the best, as a share."""
        regret = self._context.regret
        return regret.worst if regret else None

    @cached_property
    def holdout_cost(self) -> Estimate | None:
        """What a holdout and an audit add to the expected cost, where there are costs."""
        future, plan = self._future, self._context.log_plan
        return sample_cost(future.performance, plan, future.seed) if plan else None

    @cached_property
    def samples(self) -> Mapping[str, SampleSize]:
        """What the holdout or the audit of each action would draw from these rows."""
        plan = self._context.log_plan
        return sizes(self._future.performance, plan) if plan else {}

    @cached_property
    def days_needed(self) -> int | None:
        """How long to log before a review can judge every sample, given a volume or times."""
        data = self._future.fit.data
        rows = max((each.rows_needed for each in self.samples.values()), default=math.inf)
        if rows == math.inf or not has_pace(data):
            return None
        delay = max(self.labels.median_delay_days.values(), default=0) if self.labels else 0
        return math.ceil(rows / data.rows * days_of(data) + delay)

    def to_dict(self) -> dict[str, Any]:
        """Return the answer in strict JSON's types, as `--json` prints it."""
        context = self._context
        shown: dict[str, Any] = {"rule": context.describe(context.rule)}
        shown["model"] = context.origin.options.get("model")
        if live := self._live:
            shown["live"] = {"threshold": live.threshold, "overflow": live.overflow}
            shown["live"]["rule"] = context.describe(record_of(live).rule)
        return {**context.summary(), **super().to_dict(), **plain(shown)}


R = TypeVar("R", bound=Recommendation[Any])


def shown_with(answer: R, live: Policy) -> R:
    """Return an answer that is shown with its policy for one row at a time."""
    return replace(answer, _live=live)
