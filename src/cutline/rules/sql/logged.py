"""A rule's overrides, its draw and its log."""

from collections.abc import Callable

from sqlglot import exp

from cutline.core.money.costs import TWO_ACTIONS, TWO_CLASSES
from cutline.core.rows.origin import OTHER_SCORE
from cutline.rules.logged import DRAWS, LOG_COLUMNS, Logged
from cutline.rules.rule import OVERRIDE
from cutline.rules.sql.dialects import Sql
from cutline.rules.sql.keys import spelled_key
from cutline.rules.sql.numbers import Number, case, double, interpolated, sql
from cutline.rules.sql.query import Query


def logged(rule: Logged, query: Query, decided: Callable[[], Sql]) -> dict[str, Sql]:
    """Return the columns of the log, given a way to get the decision of the rule itself."""
    needs, text = rule.needs, query.literal
    forced = query.let("forced", query.name(OVERRIDE)) if rule.plan.overrides else None
    query.forced = forced
    ruled = decided()
    if rule.decision == "flagged":
        flags = ruled if query.dialect.has_booleans else ruled.eq(1)
        ruled = case([(flags, text("flag"))], text("pass"))
    if forced is not None:
        query.require(forced.isin(*map(text, ("", *needs.actions))))
        query.remarks.append("An override that names no action gets NULL.")
        ruled = case([(forced.neq(text("")), forced.copy())], ruled)
    action = query.let("action", ruled, held=True)
    propensity = query.let("propensity", _propensity(rule, query, action, forced), held=True)
    is_seen: Sql = exp.true()
    if rule.plan.samples:
        is_seen = exp.LT(this=_draw(rule, query), expression=sql(Number(propensity) * DRAWS))
    drawn = [
        (action.eq(text(name)).and_(is_seen), text(sampling.reason))
        for name, sampling in rule.plan.samples.items()
    ]
    overridden = [] if forced is None else [(forced.neq(text("")), text(OVERRIDE))]
    reason = query.let("reason", case([*overridden, *drawn], text("rule")))
    given = case([(reason.eq(text("holdout")), text(needs.actions[needs.default]))], action)
    if rule.decision == "flagged":
        given = query.flag(given.eq(text(TWO_ACTIONS[1])))
    log = (reason, query.flag(is_seen), propensity, text(rule.policy_id))
    return {rule.decision: given, **dict(zip(LOG_COLUMNS, log, strict=True))}


def _propensity(rule: Logged, query: Query, action: Sql, forced: Sql | None) -> Sql:
    needs, knots, branches = rule.needs, rule.plan.calibration, []
    if not rule.plan.samples:
        return sql(double(sql(1)))
    if needs.classes == TWO_CLASSES:
        score = query.number("score", "score")
    else:
        score = 1 - query.number(OTHER_SCORE + needs.classes[0], "score")
    chance = interpolated(score, knots.scores, knots.probabilities)
    chance, amounts = query.let_number("chance", chance, held=True), query.amounts(needs.amounts)
    for name, sampling in rule.plan.samples.items():
        own = sql(sampling.propensity(sampling.merit(chance, amounts, query), query))
        if forced is not None:
            own = case([(forced.eq(query.literal("")), own)], sql(0))
        branches.append((query.literal(name), own))
    return sql(double(case(branches, sql(1), of=action.copy())))


def _draw(rule: Logged, query: Query) -> Sql:
    dialect, key = query.dialect, spelled_key(query)
    query.remarks.append("A key that has no one spelling, such as a timestamp, gets NULL.")
    if dialect.hash_remark:
        query.remarks.append(dialect.hash_remark)
    salted = exp.DPipe(this=query.literal(f"{rule.draws_by}:"), expression=key)
    digest = query.let("hash", dialect.write(dialect.md5, salted), held=True)
    return query.let("draw", dialect.write(dialect.from_hex, digest))
