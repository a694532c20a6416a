"""Reading new rows as a policy needs them."""

from collections.abc import Container, Iterable, Mapping
from itertools import product
from typing import Any, cast

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.money.costs import (
    TWO_ACTIONS,
    TWO_CLASSES,
    CostMatrix,
    Costs,
    column_role,
    cost_name,
    how_to_give_costs,
)
from cutline.core.rows.origin import OTHER_SCORE
from cutline.core.rows.source import Source
from cutline.policy.periods import check_periods
from cutline.policy.record import PolicyRecord
from cutline.rules.rule import Needs, Rule
from cutline.sources.actions import GivenCosts, by_action, read_actions, score_roles
from cutline.sources.inputs import Inputs, LoadedRows, Reading, load
from cutline.sources.repeated_keys import key_fault


def unlabelled(
    policy: PolicyRecord,
    given: Mapping[str, Any],
    costs: GivenCosts | None,
    data: Any,
    reading: Reading,
    more: Mapping[str, Any] = {},
) -> tuple[Rule, LoadedRows]:
    """Read rows that have no labels, and return the rule for them. `costs` replace its own."""
    rule, needs = policy.running, policy.running.needs
    roles = rule_columns(policy, needs, given, data) | {column_role(c): c for c in needs.columns}
    used = (costs or own_costs(needs.costs, data)) if needs.costs else None
    inputs = {"data": data, "lower_is_positive": needs.lower_is_positive, **reading}
    loaded = load(
        {**roles, **more}, used, cast(Inputs, inputs), needs.timezone, actions=needs.actions
    )
    return rule.with_costs(loaded.origin.costs) if loaded.origin.costs else rule, loaded


def check_rows(
    policy: PolicyRecord, loaded: LoadedRows, source: Source, *, has_places_left: bool
) -> list[str]:
    """Refuse rows that a policy would draw from or give places to wrongly, and note any doubt."""
    columns = loaded.origin.columns
    if "key" in columns and (fault := key_fault(source, columns["key"], may_repeat=True)):
        raise InputError(fault)
    if policy.rule.capacity is None:
        return []
    return check_periods(policy, source.collect("apply"), has_places_left=has_places_left)


def rule_columns(
    policy: PolicyRecord, needs: Needs, given: Mapping[str, Any], data: Any
) -> dict[str, Any]:
    """Return the values or the column for each role that the rule needs. Refuse any other."""
    for role, value in given.items():
        if value is not None and role not in ("score", *needs.roles):
            raise InputError(f"This policy does not use {argument(role)}. Leave it out.")
    roles = {role: column(policy, role, given.get(role), data) for role in needs.roles}
    if needs.classes == TWO_CLASSES:
        return {"score": column(policy, "score", given.get("score"), data), **roles}
    scores = given.get("score")
    if scores is None:
        scores = {name: column(policy, OTHER_SCORE + name, None, data) for name in needs.classes}
    return score_roles(scores, needs.classes) | roles


def given_costs(
    policy: PolicyRecord, costs: Costs | None, actions: Any, options: Mapping[str, Any]
) -> GivenCosts | None:
    """Return the costs that a user gave in place of a policy's own, if they fit its rule."""
    needs = policy.rule.needs
    if actions is None and costs is None:
        return None
    classes = dict.fromkeys(needs.classes)
    given = by_action(costs) if actions is None else read_actions(actions, options, classes)
    shape = {(action, label) for action, row in (given or {}).items() for label in row}
    if given is None or shape != set(product(needs.actions, needs.classes)) or (costs and actions):
        if (needs.actions, needs.classes) == (TWO_ACTIONS, TWO_CLASSES):
            raise InputError(f"This policy passes and flags. Give {how_to_give_costs()} alone.")
        raise InputError(
            f"This policy's costs are given with {option('actions')} alone: those of "
            f"{listing(map(quote, needs.actions))}, each for {listing(map(quote, needs.classes))}."
        )
    return {action: {c: given[action][c] for c in needs.classes} for action in needs.actions}


def refuse_overwriting(names: Iterable[str], added: Container[str]) -> None:
    """Refuse a table that already has one of the columns that a rule adds."""
    for name in names:
        if name.strip().casefold() in added:
            raise InputError(
                f"The input already has a column {quote(name)}, which would be overwritten. "
                "Rename or remove it."
            )


def argument(role: str) -> str:
    """Spell the option that gives a role's column."""
    return option(_noun(role))


def _noun(role: str) -> str:
    """Return "segment" for "per_segment", and "score" for the score of any class."""
    return role.removeprefix("per_").partition(":")[0]


def column(policy: PolicyRecord, role: str, given: Any, data: Any) -> Any:
    """Return what the user gave for a role, or else the policy's column for it."""
    if given is not None:
        return given
    if data is not None and role in policy.columns:
        return policy.columns[role]
    noun = _noun(role)
    name = noun + "s" if noun in ("label", "score") and data is None else argument(role)
    raise InputError(f"This policy needs each row's {noun}. Give {name}.")


def own_costs(costs: CostMatrix | None, data: Any) -> GivenCosts | None:
    """Return a policy's costs for new rows, or refuse if those rows' costs are unknown."""
    if costs is None:
        return None
    for action, label, cost in costs:
        if cost.is_named and (cost.price is not None or data is not None):
            continue
        source = f" ({quote(str(cost))}), so pass data= or" if cost.is_named else ", so"
        way = f"in the way of {how_to_give_costs()}" if costs.cells else f"with {option('actions')}"
        raise InputError(
            f"The policy's {cost_name(action, label)} varies by row{source} give the new rows' "
            f"costs, {way}."
        )
    return costs.actions
