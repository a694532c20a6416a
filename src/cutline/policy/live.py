"""A policy with a capacity, where cases come one at a time."""

from dataclasses import replace

from cutline.assessment.alternatives.live import obstacle
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.numbers import Money, percent, rough
from cutline.core.messages.wording import speaks_flags
from cutline.fitting.goal import Goal
from cutline.policy.history import up_to_date
from cutline.policy.record import PolicyRecord
from cutline.rules.capacity import Capacity
from cutline.rules.queue import FLAG


def live_record(policy: PolicyRecord) -> PolicyRecord:
    """Return the policy with its live rule in place of its own. One with no capacity stays."""
    if policy.rule.capacity is None:
        return policy
    if (live := policy.live) is None:
        raise InputError(obstacle(policy.rule) or _why_not_stored(policy))
    made_live = replace(
        policy,
        id=live.id,
        rule=live.rule,
        expected=live.expected,
        baseline=live.baseline,
    )
    return up_to_date(made_live)


def _why_not_stored(policy: PolicyRecord) -> str:
    if policy.rule.decision == "flagged":
        return (
            "This queue was saved by an earlier release, which did not store its cut-off for live "
            f"use.\n{_how_to_measure()}"
        )
    return (
        "This policy holds no live rule: its file is from an earlier release, or no prices keep "
        f"both its capacities and its limits.\n{_how_to_measure('triage')}"
    )


def live_notes(policy: PolicyRecord) -> list[str]:
    """Say how a cut-off that stands in for a queue will fit its capacity. Others have no note."""
    if policy.live is None or policy.rule.capacity is not None:
        return []
    fit = policy.live.overflow
    period = "an hour" if fit.per == "hour" else f"a {fit.per}"
    loss = f"{'misses' if fit.extra_misses >= 0 else 'catches'} {rough(abs(fit.extra_misses))} more"
    if fit.extra_cost is not None:
        money = Money(policy.currency).rough(abs(fit.extra_cost))
        loss = f"costs {money} {'more' if fit.extra_cost >= 0 else 'less'}"
    size = f"{'' if fit.measured else 'about '}{rough(fit.alerts)}"
    # With several actions, an alert need not take a place.
    load, noun = (
        (f"asks for {size} places", "such rows")
        if policy.by_action
        else (f"gives {size} alerts", "alerts")
    )
    notes = [
        f"This {'rule' if policy.by_action else 'cut-off'} stands in for a queue of "
        f"{rough(fit.capacity)} {period}. It {load} {period} on average, and "
        f"overflows in {percent(fit.share)} of {fit.per}s.",
        f"If the team takes {noun} as they come, {percent(fit.unchecked)} go unchecked, and it "
        f"{loss} {period} than the queue.",
    ]
    if not fit.measured:
        notes.append(
            Caveat(
                "This cut-off is a median period's, and these figures suppose steady traffic. "
                f"Uneven traffic gives more alerts. {_how_to_measure()}"
            )
        )
    return notes


def _how_to_measure(command: str = "queue") -> str:
    """Say how to get a cut-off that was measured on rows."""
    if speaks_flags.get():
        return f"To measure it, run cutline {command} again with --live --save live.json."
    return f"To measure it, run {command} again, and save its policy.live()."


def live_terms(policy: PolicyRecord) -> tuple[Capacity, Goal] | None:
    """Return the places that a live policy fills on average, and its goal with no ceiling for them.

    An earlier release kept only their mean, and a ceiling. That names them if one action has any.
    """
    live, goal = policy.live, policy.goal
    if live is None or policy.rule.capacity is not None:
        return None
    if live.capacity is not None:
        return live.capacity, goal
    limited = list(goal.max_rate) if policy.by_action else [FLAG]
    if len(limited) != 1:
        return None
    places = {limited[0]: (round(live.overflow.capacity),) * 7}
    goal = replace(goal, max_rate={}) if policy.by_action else Goal()
    return Capacity(places, live.overflow.per, policy.timezone), goal
