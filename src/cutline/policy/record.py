"""What a policy holds. These dataclasses, and the rules' own, are its file."""

import datetime
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import cached_property

import numpy as np

from cutline.assessment.alternatives.live import Live, live_of
from cutline.assessment.baseline import Baseline, Interval, LabelHistory, Promise
from cutline.assessment.chances import RULE_GROUPS, Chances
from cutline.assessment.out_of_sample import OutOfSample
from cutline.assessment.usual_period import UsualPeriod
from cutline.core.arguments import checks
from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import Money
from cutline.core.messages.wording import listing
from cutline.core.money.costs import TWO_ACTIONS, CostMatrix
from cutline.core.rows.as_of import DAY, LONGEST_DAYS, duration
from cutline.core.rows.labels import LabelRule
from cutline.core.rows.origin import LABEL_ROLES, OTHER_SCORE
from cutline.fitting.goal import Goal
from cutline.policy.digest import digest
from cutline.policy.float32 import at_decimals, reaching_decimals
from cutline.policy.history_entry import HistoryEntry
from cutline.policy.salt import salt_of
from cutline.rules.kinds import AnyRule
from cutline.rules.logged import Logged, LogPlan, secret
from cutline.rules.rule import OVERRIDE, Rule, spelled
from cutline.sources.clocks import check_timezone

LONGEST_NOTE = 10_000
#: No costs and weights within their limits sum to this, and its square is still finite.
_LARGEST_SUM = 1e100
REVIEW_AFTER = datetime.timedelta(days=90)
UNVERIFIED = "The policy was carried from another score, so its promises are not yet verified."


@dataclass(frozen=True)
class Moved:
    """How many rows got one action by the old score, and get another by the new."""

    before: str
    after: str
    rows: int


@dataclass(frozen=True)
class Carried:
    """The score that a policy came from, and how the two agreed on the rows that matched them.

    `agreement` is the correlation of their ranks.
    """

    score: str | None
    rows: int
    agreement: float
    changes: tuple[Moved, ...]


@dataclass(frozen=True)
class PolicyRecord:
    """A cutline policy.

    `id` names it in its log, and is kept as it was given when the policy was made.
    `reviewed` is when a review last kept the rule. `costs` are those that it is charged, and
    `columns` names each role's column, unless it was given as values. `expected` is what the
    rule should do on as many new rows as the baseline has. `label_history` is kept for labels
    that were late or blocked. `by_action` counts each class under each action. `live` is the
    fixed rule that can stand in for a capacity. `label_delay_days` is how old a row had to be for
    its label to be taken as final. `log` holds any holdout, audit and overrides.
    While it is `carried`, its promises are those of another score, and no review has verified them.
    `usual_period` tells a whole period's rows from a part of them. `timezone` is the zone in
    which a review reads times, which earlier formats held even for a rule with no capacity.
    `chances` give each row's expected outcome, and are null in a policy of an earlier release.
    `model` names the model that gives its scores. `spelling` pairs each threshold with the shorter
    number that descriptions give for it. `history` is oldest first, and ends in its own entry.
    """

    id: str
    created: datetime.date
    reviewed: datetime.date | None
    review_by: datetime.date
    note: str | None
    rule: AnyRule
    costs: CostMatrix | None
    goal: Goal
    columns: Mapping[str, str]
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    expected: Mapping[str, Interval]
    baseline: Baseline
    label_history: LabelHistory | None = None
    by_action: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    currency: str | None = None
    label_delay_days: float | None = None
    live: Live | None = None
    log: LogPlan | None = None
    carried: Carried | None = None
    usual_period: UsualPeriod | None = None
    timezone: str | None = None
    chances: Chances | None = None
    model: str | None = None
    spelling: tuple[tuple[float, float], ...] = ()
    history: tuple[HistoryEntry, ...] = ()

    def __post_init__(self) -> None:
        Money(self.currency)
        checks.model_name(self.model)
        check_timezone(self.rule.needs.timezone or self.timezone)
        if not 0 <= (self.label_delay_days or 0) <= LONGEST_DAYS:
            raise InputError(f"label_delay_days must be from 0 to {LONGEST_DAYS:,}")
        if len(self.note or "") > LONGEST_NOTE:
            raise InputError(f"note must be of at most {LONGEST_NOTE:,} characters")
        if not {"precision", "recall", "alerts"} <= set(self.expected):
            raise InputError("expected must hold precision, recall and alerts")
        needs = self.running.needs
        if self.costs and not self.costs.has_shape(needs.actions, needs.classes):
            actions, classes = listing(needs.actions), listing(needs.classes)
            raise InputError(f"costs must hold {actions}, each for {classes}")
        if self.costs is None and (needs.costs or needs.actions != TWO_ACTIONS):
            raise InputError("costs cannot be null for a rule that goes by them")
        if min(_numbers(astuple(self.expected["alerts"])), default=0) < 0:
            raise InputError("expected.alerts must not be negative")
        figures = (astuple(self.baseline), *map(astuple, self.expected.values()))
        if any(abs(number) > _LARGEST_SUM for number in _numbers(figures)):
            raise InputError(f"expected and baseline must hold no number past {_LARGEST_SUM:g}")

    @cached_property
    def running(self) -> Rule:
        """The rule as it is applied and exported."""
        return Logged(self.rule, self.log, self.id) if self.log else self.rule

    @property
    def description(self) -> str:
        """All that the policy does, in the words of the answer that it came from."""
        return self.running.describe(self.columns, spelled(dict(self.spelling)))

    def with_spelling(self, spell: Callable[[Rule], Mapping[float, float]]) -> "PolicyRecord":
        """Return the policy with the short forms of its rule's thresholds, and its live rule's."""
        found = {**(spell(self.live.rule) if self.live else {}), **spell(self.rule)}
        return replace(self, spelling=tuple(found.items()))

    def with_log(self) -> "PolicyRecord":
        """Return the policy with a plan for its log, in which by default every row is observed."""
        return self if self.log else replace(self, log=LogPlan())

    def with_new_ids(self) -> "PolicyRecord":
        """Return the policy with new ids for its rule and its live rule, hashed from each."""
        live = self.live and replace(self.live, id=_id_of(self.live.rule, self.log, self.model))
        return replace(self, id=_id_of(self.rule, self.log, self.model), live=live)

    def salted_after(self, old: "PolicyRecord") -> "PolicyRecord":
        """Return the policy with a new salt, which follows from what only an older policy holds."""
        if not (self.log and self.log.samples and old.log):
            return self
        salt = secret(old.log.salt or astuple(old.log.calibration), self.id)
        return replace(self, log=replace(self.log, salt=salt))

    @property
    def identity(self) -> str:
        """The sentence that gives the policy's id, and its model's name if it has one."""
        model = f', and its model is "{self.model}"' if self.model else ""
        return f"Its id is {self.id}{model}."

    @property
    def promise(self) -> Promise:
        """What a review holds the rule to."""
        expected = {name: each.estimate for name, each in self.expected.items()}
        return Promise(expected, self.baseline, self.label_history, self.by_action)

    @property
    def known_chances(self) -> Chances | None:
        """The chance of a positive at each score. An earlier release kept it only to draw by."""
        if self.chances or not (self.log and self.log.samples):
            return self.chances
        if RULE_GROUPS & {*self.columns, *self.rule.needs.roles}:
            return None  # A curve for all the rows would not hold for those that the rule passes.
        totals = self.promise.totals
        error = math.sqrt(totals.positives_variance) / max(totals.positives, 1)
        return Chances(self.log.calibration, min(error, 1))

    @property
    def label_delay(self) -> str | None:
        """How old a row had to be for its label to be taken as final, as a user would write it."""
        days = self.label_delay_days
        return None if days is None else f"{np.format_float_positional(days, trim='-')}d"

    @property
    def overdue(self) -> bool:
        """Whether the date for a review has passed."""
        return datetime.date.today() > self.review_by

    @property
    def reminders(self) -> list[str]:
        """Notes on unverified promises, on a draw that is no secret, and on an overdue review."""
        notes = [UNVERIFIED] if self.carried else []
        if self.log and self.log.samples and self.log.salt is None:
            notes.append(
                "This policy draws by its id, so anyone who reads its log can tell which keys will "
                "be drawn. One that is made anew, revised or carried draws by a secret salt."
            )
        if self.overdue:
            notes.append(f"The policy's review is overdue: it was due by {self.review_by}.")
        return notes

    def renewed(self) -> "PolicyRecord":
        """Return the policy as a review keeps it, with a new date for the next one."""
        today = datetime.date.today()
        return replace(self, reviewed=today, review_by=today + REVIEW_AFTER, carried=None)


def _id_of(rule: AnyRule, log: LogPlan | None, model: str | None) -> str:
    """Return an id that changes with a rule's first digits, its samples, overrides or model."""
    plan = log or LogPlan()
    samples = {action: asdict(sampling) for action, sampling in plan.samples.items()}
    return f"cutline-{digest([asdict(rule), samples, plan.overrides, model], 6)[:10]}"


def _numbers(values: tuple[object, ...]) -> Iterator[float]:
    for value in values:
        if isinstance(value, tuple):
            yield from _numbers(value)
        elif isinstance(value, float):
            yield value


def store(future: OutOfSample, log: LogPlan | None) -> PolicyRecord:
    """Return the policy of a fitted rule, which has no history yet."""
    fit, promise, today = future.fit, future.promise, datetime.date.today()
    origin = fit.data.origin
    labels = LabelRule.of(origin.options.get("positive"), origin.options.get("negative"))
    roles = ["label", "score", "weight", "count", "cluster", *fit.rule.needs.roles]
    roles += ["time", *LABEL_ROLES, "key", OVERRIDE]
    roles += [role for role in origin.columns if role.startswith(OTHER_SCORE)]
    delay_days = None
    if "label_delay" in origin.options and "label_time" not in origin.columns:
        delay_days = float(duration("label_delay", origin.options["label_delay"]) / DAY)
    rule, live = reaching_decimals(fit.rule, fit.data.source), live_of(future)
    if log and log.samples:
        log = replace(log, salt=salt_of(fit.data.source, future.seed))
    return PolicyRecord(
        id="",
        created=today,
        reviewed=None,
        review_by=today + REVIEW_AFTER,
        note=None,
        rule=rule,
        costs=origin.costs,
        goal=fit.goal,
        columns={role: name for role in roles if (name := origin.columns.get(role)) is not None},
        positive=tuple(sorted(labels.positive)),
        negative=tuple(sorted(labels.negative)),
        expected={name: Interval.of(estimate) for name, estimate in promise.expected.items()},
        baseline=promise.baseline,
        label_history=promise.history,
        by_action=promise.by_action,
        currency=origin.money.currency,
        label_delay_days=delay_days,
        live=live and replace(live, rule=at_decimals(live.rule)),
        log=log,
        usual_period=UsualPeriod.of(fit.data, per) if (per := rule.needs.per) else None,
        chances=Chances.of(fit.data),
        model=origin.options.get("model"),
    ).with_new_ids()
