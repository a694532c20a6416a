"""Running a policy on rows that have no labels yet."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from cutline.core.arrays import Bools, Floats, Integers
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option
from cutline.core.result import Result
from cutline.core.sample import Sample, flag
from cutline.decisions.policy.document import Document
from cutline.decisions.policy.terms import Terms
from cutline.decisions.queue.cases import Entities, cases, ranks
from cutline.decisions.ranking import savings
from cutline.sources.inputs import Inputs, Loaded, Reading, load

#: An alert rate is far off if it is outside the expected interval widened by this factor, by more
#: than this many standard errors.
_FAR, _CLEAR = 1.25, 3
#: A queue's scores have shifted if this many times more, or fewer, cases reach its cut-off.
_SHIFTED = 2


@dataclass(frozen=True)
class Flags:
    """Each row's flag and, in a queue, its rank. Alerts and cases count an entity once."""

    flagged: Bools
    rank: Integers | None
    alerts: int
    cases: int
    #: In a queue, the value that ranked each case.
    values: Floats | None = None


@dataclass(frozen=True)
class Applied(Result):
    """What was written. `alerts` and its rates count an entity once a period."""

    output: str
    rows: int
    flagged: int
    alerts: int
    alert_rate: float
    expected_alert_rate: float
    overdue: bool
    notes: tuple[str, ...]


def unlabelled(
    terms: Terms, given: Mapping[str, Any], costs: Costs | None, data: Any, reading: Reading
) -> tuple[Sample, Loaded]:
    """Read the columns that the policy needs."""
    needed = ["score"] + (["time"] + ["entity"] * terms.queue.by_entity if terms.queue else [])
    for role, value in given.items():
        if value is not None and role not in needed:
            raise InputError(f"This policy does not use {option(role)}. Leave it out.")
    roles = {role: terms.column(role, given.get(role), data) for role in needed}
    costs = (costs or terms.own_costs(data)) if terms.by_saving else None
    loaded = load(roles, costs, cast(Inputs, {"data": data, **reading}), terms.calendar)
    return loaded.source.collect("apply"), loaded


def flags(terms: Terms, rows: Sample) -> Flags:
    """Flag rows. In a queue, ties go to the lower entity id, or else to the earlier row."""
    rows, rule = terms.probabilities(rows), terms.queue
    if rule is None or not len(rows):
        flagged = (savings(rows) if terms.by_saving else rows).flagged(terms.threshold)
        return Flags(flagged, None, int(flagged.sum()), len(rows))
    found = cases(rows, rule)
    periods, rank = found.groups["period"], ranks(found)
    capacity = np.array([rule.capacity_on(start) for start in periods.names])[periods.codes]
    checked = (rank <= capacity) & flag(found.scores, rule.least_queued)
    case_of = Entities(rows).case_of if rule.by_entity else slice(None)
    return Flags(checked[case_of], rank[case_of], int(checked.sum()), len(found), found.scores)


def expected_alert_rate(document: Document) -> float:
    """Return the share of the cases that the policy was expected to flag."""
    return (document.expected.alerts.value or 0) / sum(dict(document.baseline.counts).values())


def warnings(terms: Terms, found: Flags) -> list[str]:
    """Return the signs of trouble that show before any label has come in."""
    document = terms.document
    notes = overdue(document)
    rate, expected = expected_alert_rate(document), document.expected.alerts
    scale = found.cases / sum(dict(document.baseline.counts).values())
    low = (expected.low or expected.value or 0) * scale / _FAR
    high = (expected.high or expected.value or 0) * scale * _FAR
    if _clearly_over(found.alerts, high) or _clearly_over(low, found.alerts):
        notes.append(
            f"The alert rate is {found.alerts / found.cases:.2%}, far from the {rate:.2%} that the "
            "policy expected. The scores or the cases may have changed: review it once labels "
            "come in."
        )
    cutoff = document.baseline.workload and document.baseline.workload.cutoff
    if isinstance(cutoff, float) and found.values is not None:
        # Capacity holds a queue's alert rate still, so its scores are watched instead.
        over, reaching = np.sum(found.values > cutoff), np.sum(flag(found.values, cutoff))
        if _clearly_over(int(over), _SHIFTED * high) or _clearly_over(
            low / _SHIFTED, int(reaching)
        ):
            notes.append(
                f"{reaching / found.cases:.2%} of the cases reach the policy's usual cut-off, far "
                f"from the {rate:.2%} that did. The scores may have changed: review it soon."
            )
    if terms.queue and terms.queue.skip_caught:
        notes.append(
            "These rows have no labels, so entities that were caught earlier are not left out. "
            "Remove them from the input."
        )
    return notes


def _clearly_over(count: float, other: float) -> bool:
    # The square root of a Poisson count has a standard error of one half.
    return math.sqrt(count) - math.sqrt(other) > _CLEAR / 2


def overdue(document: Document) -> list[str]:
    """Return a note if the policy's date for review has passed."""
    late = datetime.date.today() > document.review_by
    return [f"The policy's review is overdue: it was due by {document.review_by}."] * late
