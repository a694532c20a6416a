"""What a decision says of its limits."""

import math
from typing import cast

from cutline.core.messages.numbers import percent, share, typed
from cutline.core.messages.wording import listing, option
from cutline.fitting.goal import LIMITS
from cutline.present.document import Section
from cutline.present.wording.names import NAMES
from cutline.present.wording.what_if import SENTENCES
from cutline.results.answer import context_of
from cutline.results.decision import Adoption, Decision

#: A limit whose chance of being missed is no more than this needs no mention.
_UNLIKELY = 0.05


def limits_section(decision: Decision) -> Section:
    """Say what each limit does, how likely it is to be missed, and what is guaranteed."""
    effects = [_effect(decision, limit) for limit in context_of(decision).goal.limits]
    lines = [*effects, *_chances(decision), *_how_to_guarantee(decision), *guarantee(decision)]
    return Section("What do the limits do?", lines, leads=True)


def telling_limits(decision: Decision) -> list[str]:
    """Say what the limits that bind do, and which may well be missed."""
    binding = [_effect(decision, limit) for limit in decision.binding]
    return [*binding, *_chances(decision, above=_UNLIKELY), *_how_to_guarantee(decision)]


def broken_limits(decision: Decision) -> list[str]:
    """Say which limits an agreed threshold breaks, and which it cannot guarantee."""
    unmet, lines = decision.adoption.broken if decision.adoption else (), []
    for verb, on_file in (("breaks", False), ("cannot guarantee", True)):
        if names := [f"the {NAMES[n]}" for n in unmet if _is_met(decision, n) == on_file]:
            lines.append(f"It {verb} {listing(names)}.")
    return lines


def _effect(decision: Decision, limit: str) -> str:
    goal, money = context_of(decision).goal, context_of(decision).money
    slots = {"limit": NAMES[limit], "value": typed(goal.limits[limit]), "objective": goal.objective}
    if decision.adoption:
        return _held_against(decision, limit, "The {limit} of {value}".format(**slots))
    if (price := decision.limit_prices.get(limit)) is None:
        return SENTENCES["slack"].format(**slots)
    if goal.maximize:
        return SENTENCES["binds_measure"].format(**slots, price=share(price))
    if goal.exact:
        return SENTENCES["binds_cost"].format(**slots, price=money.amount(price))
    return SENTENCES["binds_later"].format(**slots, price=money.rough(price))


def _chances(decision: Decision, above: float = -1) -> list[str]:
    """Say how likely each limit is to be missed in the long run, if that is `above` a chance."""
    lines = []
    for limit, chance in decision.miss_chances.items():
        measure, value = LIMITS[limit].metric.label, context_of(decision).goal.limits[limit]
        side = "under" if LIMITS[limit].is_floor else "over"
        if math.isnan(chance):
            lines.append(
                f"There are too few rows to say how likely the {NAMES[limit]} is to be missed."
            )
        elif chance > above:
            lines.append(
                f"The chance that {measure} in the long run is {side} {typed(value)} is "
                f"{_odds(chance)}."
            )
    return lines


def _how_to_guarantee(decision: Decision) -> list[str]:
    """Say how to ask for a guarantee, where one is possible and would help."""
    goal, origin, checked = (
        context_of(decision).goal,
        context_of(decision).origin,
        decision.calibration,
    )
    is_unsure = not all(chance <= _UNLIKELY for chance in decision.miss_chances.values())
    is_exact = not (origin.estimates_labels or "weight" in origin.columns)
    is_fixed = not (decision.thresholds or decision.adoption or (checked and checked.recalibrated))
    are_shares = all(LIMITS[limit].metric.proportion for limit in goal.rates)
    is_possible = is_unsure and is_exact and is_fixed and are_shares
    return [f"For a guarantee, add {option('confidence', 0.95)}."] if is_possible else []


def guarantee(decision: Decision) -> list[str]:
    """State any guarantee, with what it assumes."""
    goal, origin = context_of(decision).goal, context_of(decision).origin
    if goal.confidence is None or (decision.adoption and decision.adoption.broken):
        return []
    units = "clusters" if "cluster" in origin.columns else "rows"
    held = listing(f"the {NAMES[limit]}" for limit in goal.rates)
    verb = "holds" if len(goal.rates) == 1 else "hold together"
    return [
        f"With {goal.confidence * 100:g}% confidence, {held} {verb} on the population. "
        f"This assumes that {units} are independent, that the model was not trained on them, "
        "and that new data is like them."
    ]


def _odds(chance: float) -> str:
    if 0.5 < chance < 0.9:  # Simulation finds these off by more than ten points.
        return "about even, or worse"
    if 0.01 <= chance <= 0.99:
        return f"about {percent(round(chance, 2))}"
    return "under 1%" if chance < 0.01 else "over 99%"


def _is_met(decision: Decision, limit: str) -> bool:
    metric = LIMITS[limit].metric
    return bool(
        metric.sign
        * (getattr(decision.point, metric.name) - context_of(decision).goal.limits[limit])
        >= 0
    )


def _held_against(decision: Decision, limit: str, name: str) -> str:
    metric = LIMITS[limit].metric
    value = getattr(decision.point, metric.name)
    figure = f"on these rows it is {metric.write(value)}"
    if limit not in cast(Adoption, decision.adoption).broken:
        return f"{name} is met: {figure}."
    if _is_met(decision, limit):
        return f"{name} cannot be guaranteed at this threshold, though {figure}."
    return f"{name} is broken: {figure}."
