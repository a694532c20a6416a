"""Reading new rows as a policy needs them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from cutline.core.costs import CostMatrix, Costs, cost_name, how_to_give_costs
from cutline.core.errors import InputError, option, quote
from cutline.core.source import InMemory
from cutline.policy.record import PolicyRecord
from cutline.rules.rule import Rule
from cutline.sources.costs import GivenCosts, by_action
from cutline.sources.inputs import Inputs, LoadedRows, Reading, check_keywords, load


def unlabelled(
    policy: PolicyRecord, given: Mapping[str, Any], costs: Costs | None, data: Any, reading: Reading
) -> tuple[Rule, LoadedRows]:
    """Read rows that have no labels, and return the rule for them. `costs` replace its own."""
    check_keywords(reading, Reading)
    needs = policy.rule.needs
    roles = rule_columns(policy, given, data)
    used = (by_action(costs) or own_costs(needs.costs, data)) if needs.costs else None
    inputs = {"data": data, "lower_is_positive": needs.lower_is_positive, **reading}
    loaded = load(roles, used, cast(Inputs, inputs), needs.timezone)
    rule = policy.rule.with_costs(loaded.origin.costs) if loaded.origin.costs else policy.rule
    return rule, replace(loaded, source=InMemory(loaded.source.collect("apply")))


def rule_columns(policy: PolicyRecord, given: Mapping[str, Any], data: Any) -> dict[str, Any]:
    """Return the values or the column for each role that the rule needs. Refuse any other."""
    needed = ("score", *policy.rule.needs.roles)
    for role, value in given.items():
        if value is not None and role not in needed:
            raise InputError(f"This policy does not use {option(role)}. Leave it out.")
    return {role: column(policy, role, given.get(role), data) for role in needed}


def column(policy: PolicyRecord, role: str, given: Any, data: Any) -> Any:
    """Return what the user gave for a role, or else the policy's column for it."""
    if given is not None:
        return given
    if data is not None and role in policy.columns:
        return policy.columns[role]
    positional = role in ("label", "score") and data is None
    argument = role + "s" if positional else option(role)
    raise InputError(f"This policy needs each row's {role}. Give {argument}.")


def own_costs(costs: CostMatrix | None, data: Any) -> GivenCosts | None:
    """Return a policy's costs for new rows, or refuse if those rows' costs are unknown."""
    if costs is None:
        return None
    for action, label, cost in costs:
        if cost.is_named and (cost.price is not None or data is not None):
            continue
        source = f" ({quote(str(cost))}), so pass data= or" if cost.is_named else ", so"
        raise InputError(
            f"The policy's {cost_name(action, label)} varies by row{source} give the new rows' "
            f"costs, in the way of {how_to_give_costs()}."
        )
    return costs.actions
