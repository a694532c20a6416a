"""Where the rows of a review lack something that the policy's own rows had."""

from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import listing, option, quote
from cutline.core.rows.origin import OUTCOME_ROLES
from cutline.evidence.check import Outcomes, check
from cutline.evidence.inspection import Inspection
from cutline.policy.rule_costs import stand_ins
from cutline.rules.rule import OVERRIDE


@check("columns of the policy")
def lacking_columns(rows: Inspection) -> Outcomes:
    """Warn of each thing that has to be assumed of the rows, for want of the policy's column."""
    policy, origin = rows.question.policy, rows.origin
    if policy is None:
        return
    for role in ("count", "cluster"):
        if role in policy.columns and role not in origin.columns:
            yield Caveat(
                f"The policy was made with the {role} column {quote(policy.columns[role])}, which "
                "these rows lack. Each row is taken to be one independent observation."
            )
    if policy.baseline.restated and "prevalence" not in origin.options:
        yield Caveat(
            "The policy was made at a given prevalence, and these rows are taken as they are, so "
            "no rate is compared and no alarm can be raised. If they are down-sampled too, add "
            f"{option('prevalence')}."
        )
    if policy.log and policy.log.overrides and OVERRIDE not in origin.columns:
        yield Caveat(
            "The policy has overrides, and these rows lack their column. The rule is taken to have "
            "decided every row."
        )
    for name, cost in stand_ins(policy, origin):
        yield Caveat(f"The {name} that was given is taken as the policy's {quote(str(cost))}.")


@check("labels of the policy", can_vouch=True)
def lacking_labels(rows: Inspection) -> Outcomes:
    """Warn if the policy's labels came late or never, and nothing says so of these."""
    policy, origin = rows.question.policy, rows.origin
    if policy is None:
        return
    if policy.log and policy.log.samples and not origin.hides_labels:
        yield Caveat(
            "The policy has a holdout or an audit, and these rows lack its log's columns. Each is "
            f"taken to have an outcome. If so, add {rows.how_to_vouch}."
        )
    lacking = (
        [] if origin.hides_labels else [option(r) for r in OUTCOME_ROLES if r in policy.columns]
    )
    if "label_time" not in origin.columns and "label_delay" not in origin.options:
        if "label_time" in policy.columns:
            lacking.append(option("label_time"))
        elif policy.label_delay:
            lacking.append(option("label_delay", policy.label_delay))
    if lacking:
        yield Caveat(
            f"The policy was made with {listing(lacking)}, and these rows are taken to need none. "
            f"If that is so, add {rows.how_to_vouch}."
        )
    if "label_delay" in rows.loaded.found:
        delay = option("label_delay", policy.label_delay)
        yield f"The policy was made with {delay}, which holds here."
