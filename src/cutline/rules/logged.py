"""A rule as it runs in production: with its overrides and its samples, and a log of each row."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.numbers import percent, typed
from cutline.core.messages.wording import listing, quote
from cutline.core.money.costs import TWO_ACTIONS, CostMatrix, column_role
from cutline.core.money.expressions import CostExpression
from cutline.core.rows.sample import Sample
from cutline.rules.calibrator import Calibrator
from cutline.rules.rankings import AnyRanking
from cutline.rules.row import Row
from cutline.rules.rule import OVERRIDE, Assignment, Columns, Needs, Rule, Writer, forced_actions

#: A draw is a whole number under this: the first eight digits of a hash.
DRAWS = 2.0**32
#: The variance of a row's label is taken to be this much more, so that none is certain.
_LEAST_VARIANCE = 1e-4
#: What a log holds for each row, after the decision.
LOG_COLUMNS = ("reason", "observed", "propensity", "policy")


@dataclass(frozen=True)
class Sampling:
    """How some of an action's rows are drawn. A holdout's get the default action in its place.

    With p for its chance of being positive, a row's price is p·if_positive + (1 − p)·if_negative,
    or 0 if that is less. It is drawn with the chance scale·√((p·(1 − p) + 0.0001) / (price +
    softening)), kept from `least` to 1. `share` is the mean of that on the policy's own rows.
    """

    reason: Literal["holdout", "audit"]
    share: float
    least: float
    scale: float = 0.0
    softening: float = 1.0
    if_positive: CostExpression = CostExpression()  # noqa: RUF009
    if_negative: CostExpression = CostExpression()  # noqa: RUF009

    def __post_init__(self) -> None:
        if not (0 < self.least <= self.share <= 1 and self.scale >= 0 and self.softening > 0):
            raise InputError("least and share must be chances, and softening above 0")
        if not (self.if_positive.is_named and self.if_negative.is_named):
            raise InputError("if_positive and if_negative must name their columns")

    @property
    def columns(self) -> list[str]:
        """The columns that a row's price is worked out from."""
        return [str(term.column) for term in (*self.if_positive.terms, *self.if_negative.terms)]

    def price(self, chance: Any, amounts: Mapping[str, Any], using: Any = np) -> Any:
        """Return what to draw a row should cost, from values that are arrays, floats or SQL."""
        named: Any = {name: amounts[column_role(name)] for name in self.columns}
        positive, negative = self.if_positive.evaluate(named), self.if_negative.evaluate(named)
        return using.maximum(chance * positive + (1 - chance) * negative, 0.0)

    def merit(self, chance: Any, amounts: Mapping[str, Any], using: Any = np) -> Any:
        """Return what a row's outcome tells for its price, as in Neyman's allocation (1934)."""
        variance = chance * (1 - chance) + _LEAST_VARIANCE
        return using.sqrt(variance / (self.price(chance, amounts, using) + self.softening))

    def propensity(self, merit: Any, using: Any = np) -> Any:
        """Return the chance that a row is drawn."""
        return using.minimum(using.maximum(merit * self.scale, self.least), 1.0)


def draw(salt: str, key: str) -> int:
    """Return a number under `DRAWS` that is as good as random, from a key's one spelling."""
    text = f"{salt}:{key}".encode()
    return int.from_bytes(hashlib.md5(text, usedforsecurity=False).digest()[:4])


def secret(*parts: object) -> str:
    """Return a salt that nobody can work out without all of some parts."""
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class LogPlan:
    """What a policy does besides its rule, so that its log can be learnt from.

    A row is drawn if the first 8 digits of the MD5 of "salt:key", over 2^32, are under its
    propensity. A policy from before format 4 has no salt, and draws by its id. `samples` holds the
    actions whose rows have no outcome unless drawn, and `calibration` gives their chances. With
    `overrides`, a column may force an action.
    """

    samples: Mapping[str, Sampling] = field(default_factory=dict)
    calibration: Calibrator = Calibrator((0.0,), (0.5,))  # noqa: RUF009
    overrides: bool = False
    salt: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Logged(Rule):
    """Gives each row the action of `rule`, unless it is forced or held out, and says why."""

    rule: Rule
    plan: LogPlan
    #: The name of its policy in the log.
    policy_id: str = ""

    def __post_init__(self) -> None:
        needs = self.rule.needs
        vars(self).update(ranking=self.rule.ranking, capacity=self.rule.capacity)
        if not set(self.plan.samples) <= set(needs.actions) or "entity" in needs.roles:
            raise InputError("log must sample the rule's own actions, and not go with entities")

    def assign(self, rows: Sample) -> Assignment:
        own, needs, plan = self.rule.assign(rows), self.needs, self.plan
        decided, forced = own.columns[self.decision], forced_actions(rows, needs.actions)
        if decided.dtype != bool:
            decided = np.argmax([decided == action for action in needs.actions], axis=0)
        ruled = np.where(forced < 0, decided, forced)
        given, reasons = ruled.copy(), np.where(forced < 0, "rule", OVERRIDE)
        observed, propensities = np.ones(len(rows), dtype=bool), np.ones(len(rows))
        for action, sampling in plan.samples.items():
            hidden = ruled == needs.actions.index(action)
            observed[hidden], propensities[hidden] = False, 0
            free = np.flatnonzero(hidden & (forced < 0))
            propensities[free] = self.propensities(sampling, rows[free])
            draws = [draw(self.draws_by, key) for key in rows.keys[free].cast(str).to_list()]
            drawn = free[np.less(draws, propensities[free] * DRAWS)]
            observed[drawn], reasons[drawn] = True, sampling.reason
            if sampling.reason == "holdout":
                given[drawn] = needs.default
        flagged = given != needs.default
        decisions = flagged if self.decision == "flagged" else np.array(needs.actions)[given]
        log = (reasons, observed, propensities, np.broadcast_to(self.policy_id, len(rows)))
        columns = {
            **own.columns,
            self.decision: decisions,
            **dict(zip(LOG_COLUMNS, log, strict=True)),
        }
        return replace(own, flagged=flagged, flagged_cases=ruled != needs.default, columns=columns)

    def propensities(self, sampling: Sampling, rows: Sample) -> Any:
        """Return the chance that each of an action's rows is drawn."""
        chance = self.plan.calibration(self.direction.to_user_units(rows.scores))
        return sampling.propensity(sampling.merit(chance, rows.amounts))

    def assign_one(self, row: Row) -> bool | str:
        decision: bool | str = self.entry(row)[self.decision]
        return decision

    def entry(self, row: Row) -> dict[str, Any]:
        """Return one row's line of the log."""
        needs, plan = self.needs, self.plan
        action = row.forced or self.rule.assign_one(row)
        action = action if isinstance(action, str) else TWO_ACTIONS[action]
        sampling, reason = plan.samples.get(action), OVERRIDE if row.forced else "rule"
        observed, propensity = sampling is None, float(sampling is None)
        if sampling and not row.forced:
            chance = plan.calibration.of_one(
                row.scores[0] if len(row.scores) == 1 else 1 - row.scores[0]
            )
            propensity = float(sampling.propensity(sampling.merit(chance, row.amounts)))
            if observed := draw(self.draws_by, row.key) < propensity * DRAWS:
                reason = sampling.reason
                action = needs.actions[needs.default] if reason == "holdout" else action
        decision = action == "flag" if self.decision == "flagged" else action
        log = (reason, observed, propensity, self.policy_id)
        return {self.decision: decision, **dict(zip(LOG_COLUMNS, log, strict=True))}

    def describe(self, columns: Columns, write: Writer = typed) -> str:
        return ". ".join([self.rule.describe(columns, write), *self._additions(columns)])

    def _additions(self, columns: Columns) -> list[str]:
        """Describe the holdout, the audit and the overrides, in sentences."""
        parts = []
        for action, sampling in self.plan.samples.items():
            verb = "let through" if sampling.reason == "holdout" else "audit"
            rows = {"pass": "passed rows", "flag": "flagged rows"}.get(action)
            parts.append(f"{verb} {percent(sampling.share)} of {rows or quote(action)}")
        key, forced = (columns.get(role) for role in ("key", OVERRIDE))
        lines = [f"At random by {quote(key) if key else 'key'}, {listing(parts)}"] if parts else []
        if self.plan.overrides:
            lines.append(f"An action in {quote(forced) if forced else 'the override'} comes first")
        return lines

    @property
    def threshold_ranking(self) -> AnyRanking:
        return self.rule.threshold_ranking

    @cached_property
    def needs(self) -> Needs:
        own, samples = self.rule.needs, self.plan.samples.values()
        roles = own.roles
        if samples:
            roles += ("key",)
        if self.plan.overrides:
            roles += (OVERRIDE,)
        columns = dict.fromkeys(name for sampling in samples for name in sampling.columns)
        return replace(own, roles=roles, columns=tuple(columns))

    @property
    def decision(self) -> str:
        return self.rule.decision

    @property
    def draws_by(self) -> str:
        """The text that each key is hashed with."""
        return self.plan.salt or self.policy_id

    def segments(self) -> list[tuple[str | None, Rule]]:
        return self.rule.segments()

    def with_costs(self, costs: CostMatrix) -> Self:
        return replace(self, rule=self.rule.with_costs(costs))
