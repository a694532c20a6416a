"""Validating a batch of columns into a sample, with an account of what was wrong with it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.costs import CELLS, LARGEST, Prices
from cutline.core.errors import InputError, counted, listing, option
from cutline.core.labels import LabelRule
from cutline.core.sample import Sample
from cutline.sources.columns import Column
from cutline.sources.groups import Calendar, named_groups
from cutline.sources.labels import read_labels

if TYPE_CHECKING:
    from cutline.sources.files import Kind

#: Starts the role of each further model's scores.
RIVAL = "score:"

_KINDS: dict[str, "Kind"] = {"label": "label", "time": "time", "entity": "text", "segment": "text"}
_ROWS_SHOWN = 5

#: Says where some rows of a role's column are, for a message.
Locate = Callable[[str, Sequence[int]], list[str]]


def kind_of(role: str) -> "Kind":
    """Return what a role's column must hold."""
    return _KINDS.get(role, "number")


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
class Intake:
    """An account of the batches read so far. Those of batches in order add up."""

    rows: int
    dropped: int = 0
    labels: Mapping[object, int] = field(default_factory=dict)
    #: By role, and by problem: "missing" (which may be dropped), "negative" or "huge".
    faults: Mapping[tuple[str, str], Fault] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    def __add__(self, later: "Intake") -> "Intake":
        faults = dict(self.faults)
        for key, new in later.faults.items():
            old = faults.get(key, Fault(0, (), 0))
            first = (*old.first, *(self.rows + row for row in new.first))[:_ROWS_SHOWN]
            faults[key] = Fault(old.count + new.count, first, old.positives + new.positives)
        labels = dict((Counter(self.labels) + Counter(later.labels)).most_common(10_000))
        return Intake(
            self.rows + later.rows, self.dropped + later.dropped, labels, faults, self.remarks
        )

    @property
    def notes(self) -> list[str]:
        """What the user should know about the rows that were left out."""
        dropped = f"Dropped {counted(self.dropped, 'row')} of {self.rows:,} with a missing value."
        return [*[dropped] * bool(self.dropped), *self.remarks]


@dataclass(frozen=True)
class Recipe:
    """How columns become a sample. It is sent to wherever the rows are."""

    #: What to call each role's column in a message.
    names: Mapping[str, str]
    rule: LabelRule
    prices: Prices
    drop_missing: bool
    calendar: Calendar
    multipliers: Mapping[str, float]

    def prepare(self, columns: Mapping[str, Any]) -> tuple[Sample, Intake]:
        """Return the good rows of a batch, and an account of all of them.

        A row of weight 0 is no row. Without a label column every row counts as negative.
        """
        numbers = {
            role: self._numbers(role, column)
            for role, column in columns.items()
            if kind_of(role) == "number"
        }
        rows = len(numbers["score"])
        labels, counts, unlabelled = (
            read_labels(columns["label"], self.rule)
            if "label" in columns
            else (np.zeros(rows, dtype=bool), {}, None)
        )
        sample = self._sample(np.ascontiguousarray(labels), numbers, columns)
        bad = _bad_rows(sample, numbers, columns)
        if unlabelled is not None and unlabelled.any():
            bad = {("label", "missing"): unlabelled, **bad}
        remarks = self.calendar.remarks(columns["time"]) if "time" in columns else ()
        weightless = [] if sample.weights is None or sample.weights.all() else [sample.weights == 0]
        if not (bad or weightless):
            return sample, Intake(rows, 0, counts, {}, remarks)
        dropped = int(np.logical_or.reduce(list(bad.values())).sum())
        good = np.flatnonzero(~np.logical_or.reduce([*bad.values(), *weightless]))
        faults = {key: Fault.of(mask, labels) for key, mask in bad.items()}
        return sample[good], Intake(rows, dropped, counts, faults, remarks)

    def accept(self, intake: Intake, locate: Locate) -> None:
        """Refuse the input unless the account of all its batches is clean."""
        for (role, problem), fault in intake.faults.items():
            if problem != "missing" or not self.drop_missing:
                raise InputError(self._complaint(role, problem, fault, locate(role, fault.first)))
        if intake.rows == intake.dropped and "label" in self.names:
            cause = "Every row has a missing value" if intake.rows else "There are no rows"
            raise InputError(f"{cause}, so there is nothing to evaluate. Check the input.")
        if intake.labels:
            self.rule.check(intake.labels, self.names["label"])

    def _complaint(self, role: str, problem: str, fault: Fault, places: list[str]) -> str:
        more = [f"{fault.count - len(places):,} more"] if fault.count > len(places) else []
        where = f"in {counted(fault.count, 'row')}: {listing([*places, *more])}"
        if problem == "negative":
            return f"{self.names[role]} is negative {where}.\nA weight must be 0 or more."
        if problem == "huge":
            return (
                f"{self.names[role]} is past the limit of {LARGEST:g} {where}.\n"
                "Use a larger unit, or mend values that stand for a missing one."
            )
        what = {"number": "missing or not finite", "time": "missing or not a time"}
        cure = f"Mend them, or leave them out with {option('drop_missing', True)}."
        if "label" not in self.names:
            cure = "A row cannot be flagged or passed without it. Mend those rows."
        elif role in ("fn", "tp") and not fault.positives and fault.count > _ROWS_SHOWN:
            cure = "All of them are negatives. If this cost applies to positives alone, fill in 0."
        return f"{self.names[role]} is {what.get(kind_of(role), 'missing')} {where}.\n{cure}"

    def _numbers(self, role: str, column: Column) -> Floats:
        array: Any = column if isinstance(column, np.ndarray) else column.to_numpy()
        is_score = role == "score" or role.startswith(RIVAL)
        if is_score and array.dtype.kind in "iu" and np.any((array > 2**53) | (array < -(2**53))):
            raise InputError(
                f"{self.names[role]} holds whole numbers too large for a float64 to tell apart. "
                "Subtract their minimum, or use their ranks."
            )
        if role in self.multipliers:
            array = np.multiply(array, self.multipliers[role], dtype=np.float64)
        narrow = is_score and array.dtype == np.float32
        return np.ascontiguousarray(array, dtype=np.float32 if narrow else np.float64)

    def _sample(self, labels: Bools, numbers: dict[str, Floats], columns: Any) -> Sample:
        groups = {role: named_groups(columns[role]) for role in columns if kind_of(role) == "text"}
        if "time" in columns:
            groups["period"] = self.calendar.periods(columns["time"])
        return Sample(
            labels,
            numbers["score"],
            numbers.get("weight"),
            self.prices,
            {cell: numbers[cell] for cell in CELLS if cell in numbers},
            groups,
            {role[len(RIVAL) :]: numbers[role] for role in numbers if role.startswith(RIVAL)},
        )


def _bad_rows(
    sample: Sample, numbers: Mapping[str, Floats], columns: Any
) -> dict[tuple[str, str], Bools]:
    bad = {}
    for role, values in numbers.items():
        # The extremes show in one pass, with no mask to allocate, whether any row is bad.
        low, high = sample.span if role == "score" else replace(sample, scores=values).span
        if len(values) and not (np.isfinite(low) and np.isfinite(high)):
            bad[role, "missing"] = ~np.isfinite(values)
        if (
            role == "weight"
            and not low >= 0
            and (negative := (values < 0) & (values > -np.inf)).any()
        ):
            bad[role, "negative"] = negative
        if (
            role in ("weight", *CELLS)
            and not -LARGEST <= low <= high <= LARGEST
            and (huge := np.isfinite(values) & (np.abs(values) > LARGEST)).any()
        ):
            bad[role, "huge"] = huge
    for role in ("time", "entity"):
        if role in columns and (missing := _nulls(columns[role])).any():
            bad[role, "missing"] = missing
    return bad


def _nulls(column: Any) -> Bools:
    times = column.struct.field("instant") if column.dtype.is_nested() else column
    missing: Bools = times.is_null().to_numpy()
    return missing
