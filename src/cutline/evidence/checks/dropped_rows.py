"""Whether the rows that `drop_missing` left out were a random share of all the rows."""

import numpy as np

from cutline.assessment.assess import assess
from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import option
from cutline.evidence.check import Outcomes, Refusal, check
from cutline.evidence.inspection import Inspection
from cutline.evidence.rates import is_clearly_under
from cutline.sources.faults import CHECK_SOME

#: The flagged rows lack a label far more often than the others do from this gap in their shares.
_GAP = 0.1


@check("blank labels", can_vouch=True)
def blank_labels(rows: Inspection) -> Outcomes:
    """Refuse to leave out blank labels that follow the score, or the policy under review."""
    if cause := rows.loaded.report().missing_label_bias or _blank_where_flagged(rows):
        yield Refusal(
            f"{cause}\n{CHECK_SOME.format(option('blocked'))} To judge only the rows with a label, "
            f"add {rows.how_to_vouch}."
        )


def _blank_where_flagged(rows: Inspection) -> str | None:
    if rows.rule is None or (marked := rows.loaded.unlabelled_rows()) is None:
        return None
    unlabelled = assess(rows.rule, rows.given.over(marked))  # They are its positives.
    counts = unlabelled.counts
    flagged, passed = float(counts.precision), 1 - float(counts.npv)
    if not flagged >= np.nan_to_num(passed) + _GAP:
        return None
    odds = float(counts.fn + counts.tn) / float(counts.alerts)
    if odds and not is_clearly_under(float(counts.fn), float(counts.tp), odds, 1, unlabelled.data):
        return None
    return (
        f"{percent(flagged)} of the flagged rows have no label, against {percent(passed)} of the "
        "others, so they cannot be left out."
    )


@check("dropped positives", can_vouch=True)
def dropped_positives(rows: Inspection) -> Outcomes:
    """Refuse to leave out rows for another missing value, if they are mostly of one class."""
    if cause := rows.loaded.report().drop_bias:
        yield Refusal(f"{cause}\nMend them. To judge only the other rows, add {rows.how_to_vouch}.")
