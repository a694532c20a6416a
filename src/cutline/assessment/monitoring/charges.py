"""What each row costs under an action, whichever its label turns out to be."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cutline.assessment.groups import Flags
from cutline.assessment.monitoring.filling import class_shares
from cutline.assessment.monitoring.taken import ActionsTaken
from cutline.core.numeric.arrays import Bools, Floats, Integers
from cutline.core.rows.sample import Sample


class Charges(NamedTuple):
    """What each row costs if it is negative, and how much more if it is positive."""

    negative: Floats
    more: Floats


def charges(rows: Sample, actions: tuple[str, ...], given: Integers) -> Charges:
    """Return the charges of rows that each get the action at their position."""
    found = np.zeros((2, len(rows)))
    if (costs := rows.costs) is None:
        return Charges(*found)
    shares = class_shares(rows)
    for at, action in enumerate(actions):
        negative, *others = (costs.evaluate(action, c, rows.amounts) for c in costs.classes)
        positive = sum(share * cost for share, cost in zip(shares, others, strict=True))
        np.copyto(found[0], negative, where=given == at)
        np.copyto(found[1], positive - negative, where=given == at)
    return Charges(*found)


def charges_taken(taken: ActionsTaken, check: float, rows: Sample) -> tuple[Charges, Charges]:
    """Return the charges of the chosen actions, and of what was done with its samples."""
    needs, chosen = taken.needs, taken.chosen(rows)
    ruled = charges(rows, needs.actions, chosen)
    done = charges(
        rows, needs.actions, np.where(taken.held_out(rows, chosen), needs.default, chosen)
    )
    return ruled, done._replace(negative=done.negative + check * taken.audited(rows, chosen))


def least_costs(flags: Flags, is_open: Callable[[Sample], Bools], cases: Sample) -> float:
    """Sum what some cases cost, where one that may yet be either costs the lesser."""
    flagged = flags(cases)
    negative = np.where(flagged, cases.cost("fp"), cases.cost("tn"))
    positive = np.where(flagged, cases.cost("tp"), cases.cost("fn"))
    known = np.where(cases.labels, positive, negative)
    return float(
        cases.row_weights @ np.where(is_open(cases), np.minimum(negative, positive), known)
    )
