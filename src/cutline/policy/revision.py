"""The policy that follows a review: new numbers, and all else as it was."""

from dataclasses import replace

from cutline.core.rows.origin import OUTCOME_ROLES
from cutline.policy.history import as_revision
from cutline.policy.live import live_record
from cutline.policy.record import PolicyRecord
from cutline.rules.logged import LogPlan


def revised(old: PolicyRecord, fresh: PolicyRecord) -> PolicyRecord:
    """Return a freshly fitted policy, with what the old one held and the review's rows lacked."""
    replaced = set(OUTCOME_ROLES) if fresh.columns.keys() & set(OUTCOME_ROLES) else set()
    delay = fresh.label_delay_days
    if delay is not None:
        replaced.add("label_time")
    elif "label_time" not in fresh.columns:
        delay = old.label_delay_days
    kept = {role: name for role, name in old.columns.items() if role not in replaced}
    log = fresh.log
    if old.log:
        log = log or LogPlan()
        log = replace(log, overrides=log.overrides or old.log.overrides)
    if fresh.rule.capacity is not None and old.rule.capacity is None and old.live:
        fresh = live_record(fresh)
    elif old.live and old.rule.capacity is None:  # These rows had no periods to fill places in.
        live = replace(old.live, rule=fresh.rule, expected=fresh.expected, baseline=fresh.baseline)
        fresh = replace(fresh, goal=old.goal, live=replace(live, goal=fresh.goal))
    columns = {**kept, **fresh.columns}
    new = replace(fresh, columns=columns, label_delay_days=delay, log=log, timezone=old.timezone)
    # The fresh salt follows from the log, which many people can read.
    return as_revision(replace(new, model=old.model).with_new_ids().salted_after(old), old)
