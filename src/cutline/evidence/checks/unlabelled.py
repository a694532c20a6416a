"""Rows that have no labels at all, which only a review takes."""

from cutline.core.messages.wording import option, quote
from cutline.evidence.check import Outcomes, check
from cutline.evidence.inspection import Inspection
from cutline.metrics.completeness import MissingEvidence


@check("no labels")
def no_labels(rows: Inspection) -> Outcomes:
    """Wait if the rows lack the policy's column of labels, and no other is given."""
    policy = rows.question.policy
    if policy is None or "label" in rows.origin.columns:
        return
    column = policy.columns.get("label")
    lacking = f"have no column {quote(column)}" if column else "have no labels"
    yield MissingEvidence(
        f"These rows {lacking}. Name the labels, or give their table with {option('outcomes')}."
    ).with_no_estimate()
