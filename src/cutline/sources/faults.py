"""The faults found in validating rows, and their messages."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutline.core.messages.wording import counted, listing, option
from cutline.core.money.expressions import LARGEST
from cutline.core.numeric.arrays import Bools, Floats, sums_by
from cutline.sources.fields import Kind

_ROWS_SHOWN = 5
#: Past this, a float64 no longer holds every count.
MOST_OBSERVATIONS = 1e12
#: Missing labels depend on the score if the mean scores of the rows with and without one differ by
#: so many standard errors (a two-sample z-test), and by so many standard deviations (Cohen's d).
_STANDARD_ERRORS, _EFFECT_SIZE = 4.0, 0.2
#: Rows that lack any other value may be dropped if their positives differ from a random sample's by
#: less than this share of all the positives.
_MOST_POSITIVES_MOVED = 0.1
CHECK_SOME = "Find the outcome of a random share of such rows, and mark the rest with {}."


@dataclass(frozen=True)
class Fault:
    """The bad rows of one column: how many, the first few, and how many of them are positive."""

    count: int
    first: tuple[int, ...]
    positives: int

    @classmethod
    def of(cls, bad: Bools, labels: Bools) -> "Fault":
        rows = np.flatnonzero(bad)
        return cls(len(rows), tuple(rows[:_ROWS_SHOWN].tolist()), int(labels[rows].sum()))


@dataclass(frozen=True)
class ValidationReport:
    """What validation found in some batches. The reports of consecutive batches can be added."""

    rows: int
    dropped: int = 0
    labels: Mapping[object, int] = field(default_factory=dict)
    #: By role, and by problem: "missing", which may be dropped, or any that `fault_message` words.
    faults: Mapping[tuple[str, str], Fault] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    positives: int = 0
    #: The scores' number, sum and sum of squares: for the rows with a label, and for the others.
    moments: Any = 0
    #: The rows that may lack their label, since they are too young to be judged.
    young_blanks: int = 0

    def __add__(self, later: "ValidationReport") -> "ValidationReport":
        faults = dict(self.faults)
        for key, new in later.faults.items():
            old = faults.get(key, Fault(0, (), 0))
            first = (*old.first, *(self.rows + row for row in new.first))[:_ROWS_SHOWN]
            faults[key] = Fault(old.count + new.count, first, old.positives + new.positives)
        labels = dict((Counter(self.labels) + Counter(later.labels)).most_common(10_000))
        positives = self.positives + later.positives
        rows, dropped = self.rows + later.rows, self.dropped + later.dropped
        remarks, moments = self.remarks or later.remarks, self.moments + later.moments
        young = self.young_blanks + later.young_blanks
        return ValidationReport(rows, dropped, labels, faults, remarks, positives, moments, young)

    @property
    def missing_label_bias(self) -> str | None:
        """A message, if the rows with no label clearly differ in score from the others."""
        if not np.ndim(self.moments) or self.moments[0].min() == 0:
            return None
        rows, sums, squares = self.moments
        gap, size = float(np.diff(sums / rows)[0]), rows.sum()
        deviation = math.sqrt(max(squares.sum() / size - (sums.sum() / size) ** 2, 0))
        if (
            abs(gap)
            <= max(_STANDARD_ERRORS * math.sqrt(np.sum(1 / rows)), _EFFECT_SIZE) * deviation + 1e-9
        ):
            return None
        return (
            f"The rows with no label score clearly {'riskier' if gap > 0 else 'safer'} than the "
            "others, so they cannot be left out."
        )

    @property
    def drop_bias(self) -> str | None:
        """A message, if dropping rows has clearly changed the share of positives."""
        for (role, _), fault in self.faults.items():
            if role == "label" or fault.count in (0, self.rows):
                continue
            expected = fault.count * self.positives / self.rows
            gap = abs(fault.positives - expected)
            if gap > max(
                _STANDARD_ERRORS * math.sqrt(expected + 1), _MOST_POSITIVES_MOVED * self.positives
            ):
                return (
                    f"Of {counted(fault.count, 'row')} with a missing value, {fault.positives:,} "
                    f"are positive, where a random share would hold about {expected:,.0f}. So they "
                    "cannot be left out."
                )
        return None

    @property
    def notes(self) -> list[str]:
        """What the user should know about the rows that were left out."""
        dropped = f"Dropped {counted(self.dropped, 'row')} of {self.rows:,} with a missing value."
        return list(dict.fromkeys([dropped, *self.remarks] if self.dropped else self.remarks))


def score_moments(scores: Floats, unlabelled: Bools | None) -> Floats:
    """Return `ValidationReport.moments` of a batch, of arcsinh(score) to damp long tails."""
    known = np.isfinite(scores)
    values = np.arcsinh(scores[known], dtype=np.float64)
    sides = np.zeros(len(values), np.intp) if unlabelled is None else unlabelled[known]
    return np.array([sums_by(sides, values**power, 2) for power in range(3)])


def fault_message(name: str, problem: str, fault: Fault, places: list[str], cure: str) -> str:
    """Say what is wrong with a column, and where. `cure` is for a problem not listed below."""
    more = [f"{fault.count - len(places):,} more"] if fault.count > len(places) else []
    where = f"in {counted(fault.count, 'row')}: {listing([*places, *more])}"
    messages = {
        "negative": f"{name} is negative {where}.\nA weight must be 0 or more.",
        "uncountable": f"{name} is no whole number from 0 to {MOST_OBSERVATIONS:g} {where}.\n"
        f"For rows that stand for more or less than one, use {option('weights')}.",
        "improper": f"The scores of the classes are no probabilities that sum to 1 {where}.\n"
        "Give one column for every class, as predict_proba does. If they are logits or "
        "logarithms, pass them through scipy.special.softmax(scores, axis=1) first.",
        "early": f"{name} is before the row's own time {where}.\nA label cannot come first. Check "
        "that the two columns are not swapped, and that they are on one clock.",
        "placeholder": f'{name} stands for "not reported", though the label is positive, {where}.\n'
        "Give the time at which each was reported, or leave it empty if that is unknown.",
        "unmatched": f"{name} holds a key that matches nothing {where}.\n{cure}",
        "out of range": f"{name} is outside 0 to 1 {where}.\nA propensity is the chance that the "
        "row's outcome would be observed: for 5%, write 0.05.",
        "0 but observed": f"{name} is 0 for an observed row {where}.\nSuch a row could not have "
        "been observed. Give the chance of that, which is 1 where it was certain.",
        "1 but unobserved": f"{name} is 1 for a row with no outcome {where}.\nGive the chance "
        "that the outcome would be observed, and not that of the action.",
        "huge": f"{name} is past the limit of {LARGEST:g} {where}.\n"
        "Use a larger unit, or mend values that stand for a missing one.",
    }
    return messages.get(problem, f"{name} is {problem} {where}.\n{cure}")


def cure_for_missing(role: str, kind: Kind, fault: Fault, report: ValidationReport) -> str:
    """Say what to do about missing values. To drop rows is no cure where that biases the answer."""
    if role == "label" and (blanks := report.missing_label_bias):
        return f"{blanks} {CHECK_SOME.format(option('blocked'))}"
    if role != "label" and fault.count > max(report.rows / 2, _ROWS_SHOWN):
        form = ": write a time as 2024-03-05, or 2024-03-05 14:30" if kind == "time" else ""
        return f"That is most of the rows. Name another column, or mend this one{form}."
    expected = fault.count * report.positives / report.rows
    if fault.positives > max(_ROWS_SHOWN, 2 * expected + 3 * math.sqrt(expected)):
        return f"{fault.positives:,} of them are positive, too many to leave out. Mend them."
    if report.drop_bias:
        return (
            f"Only {fault.positives:,} of them are positive, too few to leave them out. Mend them."
        )
    cure = f"Mend them, or leave them out with {option('drop_missing', True)}."
    if role == "label":
        cure += f" If those rows were blocked, say so with {option('blocked')}."
    return cure
