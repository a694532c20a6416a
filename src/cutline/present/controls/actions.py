"""The controls and the data of a triage's page."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from cutline.core.messages.numbers import typed
from cutline.core.money.costs import TWO_CLASSES
from cutline.present.controls.capacity import places_flag, round_sizes
from cutline.present.controls.command import command, words_of
from cutline.present.document import Control, Live
from cutline.results.answer import context_of
from cutline.results.triage import Triage

#: The page holds the answer at these multiples of each action's costs.
_FACTORS = (0.5, 0.8, 1.25, 2)
#: Each answer takes several fits, so a rule with more actions than this has no controls.
MOST_ACTIONS = 6


class _Setting(NamedTuple):
    """A control, with the answer at each of its values for which the limits can hold."""

    name: str
    label: str
    hint: str
    now: float
    answers: Mapping[float, Triage | None]


def action_controls(
    triage: Triage, view: Callable[[Triage], dict[str, Any]], cards: Mapping[str, Any]
) -> Live:
    """Return the values of each capacity and each action's costs, with the `view` of each."""
    origin, controls, views = context_of(triage).origin, [], {}
    factors = origin.options.get("cost_factor", {})
    for name, label, hint, now, answers in (*_capacities(triage), *_costs(triage, factors)):
        held = {value: other for value, other in answers.items() if other}
        texts = [typed(value) for value in sorted({*held, now})]
        controls.append(Control(name, label, hint, "money", typed(now), "", options=texts))
        views[name] = {
            typed(value): view(other) | {"flags": _settings(other)} for value, other in held.items()
        }
    options = {name: value for name, value in origin.options.items() if name != "cost_factor"}
    start = command("triage", replace(origin, options={"actions": None, **options}), _flags(triage))
    data = {"views": views, "original": {"cards": cards, "flags": _settings(triage)}}
    remark = "The page holds one change at a time, so choosing one puts the others back."
    return Live("actions", controls, start, data, (), {}, remark)


def _capacities(triage: Triage) -> Iterator[_Setting]:
    context = context_of(triage)
    capacity = context.rule.capacity
    for at, (action, days) in enumerate(capacity.places.items() if capacity else ()):
        now, per = max(days), context.rule.needs.per
        hint = f"Rows per {per}" if per else "Of all these rows"
        if len(set(days)) > 1:
            hint += " on the busiest weekday"
        sizes = {*round_sizes(now), *triage.capacity_worth[action].capacities} - {now}
        answers = {float(size): context.resized(action, size) for size in sizes}
        yield _Setting(f"capacity-{at}", f"Places for {action}", hint, now, answers)


def _costs(triage: Triage, given: Mapping[str, float]) -> Iterator[_Setting]:
    context = context_of(triage)
    for at, action in enumerate(context.rule.actions):
        if now := given.get(action, 1):
            answers = {float(f"{now * f:.12g}"): context.repriced(action, f) for f in _FACTORS}
            hint = "Times those in the table"
            yield _Setting(f"factor-{at}", f"Costs of {action}", hint, now, answers)


def _settings(triage: Triage) -> list[str]:
    """Return the flags that the controls set."""
    context = context_of(triage)
    places = context.rule.capacity.places if context.rule.capacity else {}
    factors = context.origin.options.get("cost_factor", {})
    return words_of(
        {
            "capacity": [
                f"{action}{':' if len(set(days)) > 1 else '='}{places_flag(days)}"
                for action, days in places.items()
            ],
            "cost_factor": {a: f"{factor:.12g}" for a, factor in factors.items() if factor != 1},
        }
    )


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
