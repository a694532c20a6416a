"""The controls and the data of a triage's page."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from cutline.core.messages.numbers import typed
from cutline.core.money.costs import TWO_CLASSES
from cutline.present.controls.command import command, words_of
from cutline.present.document import Control, Live
from cutline.results.answer import context_of
from cutline.results.triage import Triage

#: The page holds the answer at these multiples of each action's costs, unless actions are many.
_FACTORS, _FEW_ACTIONS = (0.5, 0.8, 1.25, 2), 6


def action_controls(
    triage: Triage, view: Callable[[Triage], dict[str, Any]], cards: Mapping[str, Any]
) -> Live:
    """Return a control for each capacity and each action's costs, and a `view` of some changes."""
    context = context_of(triage)
    rule, origin = context.rule, context.origin
    given, controls, others = origin.options.get("cost_factor", {}), [], {}
    settings: dict[str, Any] = {}
    is_held = len(rule.actions) <= _FEW_ACTIONS
    for at, (action, days) in enumerate(rule.capacity.places.items() if rule.capacity else ()):
        name, now, sizes = f"capacity-{at}", max(days), triage.capacity_worth[action].capacities
        hint = f"Rows per {rule.needs.per}" if rule.needs.per else "Of all these rows"
        under = []
        if len(set(days)) > 1:
            hint += " on the busiest weekday"
            under = [now - day if day else None for day in days]
        refusal = "Enter a whole number, 0 or more."
        label = f"Places for {action}"
        controls.append(Control(name, label, hint, "whole", str(now), refusal, 0, 1e15, 1))
        settings[name] = {"flag": "--capacity", "action": action, "under": under}
        others[name] = {
            size: context.resized(action, size) for size in sizes if is_held and size != now
        }
    for at, action in enumerate(rule.actions):
        name, now, label = f"factor-{at}", given.get(action, 1), f"Costs of {action}"
        hint, refusal = "Times those in the table", "Enter a number, 0 or more."
        controls.append(Control(name, label, hint, "money", typed(now), refusal, 0, 1e6, 0.25))
        settings[name] = {"flag": "--cost-factor", "action": action, "usual": 1}
        others[name] = {f * now: context.repriced(action, f) for f in _FACTORS if is_held and now}
    options = {name: value for name, value in origin.options.items() if name != "cost_factor"}
    data = {
        "settings": settings,
        "views": {
            name: [[value, view(other)] for value, other in answers.items() if other]
            for name, answers in others.items()
        },
        "cards": cards,
        "command": command(
            "triage", replace(origin, options={"actions": None, **options}), _flags(triage)
        ),
    }
    return Live("actions", controls, data, (), {})


def _flags(triage: Triage) -> list[str]:
    rule, goal = context_of(triage).rule, context_of(triage).goal
    is_plain = triage.rank_by == "score" or rule.needs.classes != TWO_CLASSES
    return words_of(
        {
            "rank_by": None if is_plain else triage.rank_by,
            "per": None if rule.needs.per == "day" else rule.needs.per,
            "timezone": rule.needs.timezone,
            "max_rate": goal.max_rate,
            **goal.limits,
            "exact": goal.exact,
            "no_calibrate": not getattr(rule, "calibrate", True),
            "live": bool(context_of(triage).live),
            "seed": context_of(triage).seed or None,
        }
    )
