"""Which settings a policy overrules, by the names of the commands' parameters."""

from collections.abc import Collection, Mapping
from typing import Any

from cutline.core.money.costs import TWO_CLASSES
from cutline.core.rows.origin import OTHER_SCORE, OUTCOME_ROLES
from cutline.policy.record import PolicyRecord

COST_FLAGS = ("fn_cost", "fp_cost", "tp_cost", "tn_cost")
DELAY_FLAGS = ("label_time", "label_delay")


def settled_by(
    record: PolicyRecord, given: Mapping[str, Any], settings: Collection[str]
) -> set[str]:
    """Return the flags whose values a policy holds or implies, and those it has no use for."""
    needs, columns, reads_labels = record.running.needs, record.columns, "label" in given
    roles = {"segment" if role == "per_segment" else role for role in columns}
    found = roles | {"lower_is_positive", "capacity", "per", "live", "review_by"}
    if needs.classes != TWO_CLASSES:
        found |= {"positive", "negative", "prevalence"}
    if any(role == "score" or role.startswith(OTHER_SCORE) for role in columns):
        found |= {"score", "old_score"}
    elif record.carried and given.get("score") == [record.carried.score]:
        found.add("score")  # That column is of the model that the policy was carried from.
    has_other_label = "label" not in settings and given.get("label") not in (
        None,
        columns.get("label"),
    )
    if record.positive or record.negative or ("label" in columns and not has_other_label):
        found |= {"positive", "negative"}
    if "label_time" in columns or record.label_delay_days is not None:
        found |= {*DELAY_FLAGS, "labels_complete"}
    if roles & set(OUTCOME_ROLES) or (record.log and record.log.samples):
        found |= {*OUTCOME_ROLES, "taken", "labels_complete"}
    if needs.per or needs.timezone:
        found.add("timezone")
    found |= {name for name in ("currency", "note") if getattr(record, name)}

    unused = {"entity", "per_segment"} | (set() if reads_labels else {"time", "key", "override"})
    found |= {role.removeprefix("per_") for role in unused - set(needs.roles)}
    if "entity" in needs.roles:
        found |= {"weight", "count", "prevalence", "override"}
    return found | ({*COST_FLAGS, "actions"} - _costs_lacking(record, reads_labels=reads_labels))


def _costs_lacking(record: PolicyRecord, *, reads_labels: bool) -> set[str]:
    """Return the flags for the costs that a policy can use, and has no number or column for."""
    costs = record.costs if reads_labels else record.rule.needs.costs
    if costs is None:  # Costs would change the goal of a policy that was made with none.
        return set()
    if costs.cells:
        return {f"{cell}_cost" for cell, cost in costs.cells.items() if not cost.is_named}
    return set() if all(cost.is_named for _, _, cost in costs) else {"actions"}
