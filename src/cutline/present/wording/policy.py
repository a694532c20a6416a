"""What a policy says."""

from cutline.decisions.policy.policy import Policy
from cutline.present.document import Section
from cutline.present.numbers import typed
from cutline.present.wording import points
from cutline.present.wording.queue import rule_sentence


def sections(policy: Policy) -> list[Section]:
    """Return the rule, its dates and its note."""
    dates = f"Made on {policy._document.created}, to be reviewed by {policy.review_by}."
    return [Section(None, [f"{policy_rule(policy)}.", dates, *filter(None, [policy.note])])]


def policy_rule(policy: Policy, threshold: str | None = None) -> str:
    """Say what a policy does, with all of its threshold's digits unless a text for it is given."""
    terms = policy._terms
    if terms.queue:
        return rule_sentence(terms.queue, policy._document.columns.entity)
    text = {terms.threshold: threshold or typed(terms.threshold)}
    return points.rule(terms.threshold, text, "expected savings" if terms.by_saving else "scores")
