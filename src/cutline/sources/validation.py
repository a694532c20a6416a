"""Validating a batch of columns into a sample, with a report of its faults."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import counted, listing, quote
from cutline.core.money.costs import AMOUNT, TWO_ACTIONS, CostMatrix, amount_role
from cutline.core.money.expressions import LARGEST, Term
from cutline.core.numeric.arrays import Bools, Floats, Integers
from cutline.core.rows.as_of import Youth
from cutline.core.rows.direction import Direction
from cutline.core.rows.groups import Groups
from cutline.core.rows.labels import LabelRule, same_label
from cutline.core.rows.origin import EARLIER_SCORE, OTHER_SCORE
from cutline.core.rows.sample import Sample
from cutline.core.rows.times import Durations
from cutline.sources.clocks import read_times, reports
from cutline.sources.columns import Column
from cutline.sources.faults import (
    MOST_OBSERVATIONS,
    Fault,
    ValidationReport,
    cure_for_missing,
    fault_message,
    score_moments,
)
from cutline.sources.fields import Kind
from cutline.sources.groups import (
    check_segments,
    hashed,
    ids_of,
    named_groups,
    near_duplicate_notes,
    segments_of,
)
from cutline.sources.labels import (
    Labels,
    propensity_faults,
    read_blocked,
    read_known_labels,
    read_labels,
)

_KINDS: dict[str, Kind] = {
    "label": "label",
    "time": "time",
    "entity": "text",
    "segment": "text",
    "cluster": "text",
    "per_segment": "text",
    "cv_fold": "text",
    "label_time": "time or none",
    "blocked": "label",
    "observed": "label",
    "taken": "text",
    "reason": "text",
    "policy": "text",
    "override": "text",
    "key": "key",
}
_MISSING = {"number": "missing or not finite", "time": "missing or not a time"}
_SEGMENTS = {"segment": "by", "per_segment": "per_segment"}
_GROUPS = ("entity", "segment", "per_segment", "cv_fold", "taken", "override", "reason", "policy")
#: The rounding error allowed in each class's probability: that of two decimals.
CLASS_ROUNDING = 0.005

#: Says where some rows of a role's column are, for a message.
Locate = Callable[[str, Sequence[int]], list[str]]


def kind_of(role: str) -> Kind:
    """Return what a role's column must hold."""
    return _KINDS.get(role, "number")


@dataclass(frozen=True)
class Validator:
    """Validates columns into a sample. It can be pickled, to run on Spark's executors."""

    #: What to call each role's column in a message.
    names: Mapping[str, str]
    rule: LabelRule
    costs: CostMatrix | None
    drop_missing: bool
    timezone: str | None
    direction: Direction
    #: Whether to give "has no label" as each row's label, to see which rows those are.
    marks_unlabelled: bool = False
    #: The actions that an override may name.
    actions: Sequence[str] = TWO_ACTIONS
    #: The rows that a label delay will set aside, which need no label.
    youth: Youth | None = None
    #: Where a blank label is missing even if it has no label time, what to do about it.
    no_label_cure: str | None = None

    def prepare(self, columns: Mapping[str, Any]) -> tuple[Sample, ValidationReport]:
        """Return the good rows of a batch, and the report on all its rows.

        Rows of weight 0 are left out. Without a label column every row counts as negative.
        """
        for role, argument in _SEGMENTS.items():
            if role in columns and "label" in columns:  # Refuse too many segments early.
                check_segments(columns[role].head(100_000).n_unique(), argument)
        numbers = {
            role: self._numbers(role, column)
            for role, column in columns.items()
            if kind_of(role) == "number"
        }
        if self._classes:
            numbers["score"] = 1.0 - numbers[OTHER_SCORE + self._classes[0]].astype(np.float64)
        rows = len(numbers["score"])
        groups = {role: _groups(role, own) for role, own in columns.items() if role in _GROUPS}
        if (earlier := numbers.pop(EARLIER_SCORE, None)) is not None:
            is_blank = np.isnan(numbers["score"])
            numbers["score"] = np.where(is_blank, earlier, numbers["score"])
            groups[EARLIER_SCORE] = Groups(is_blank.astype(np.int8), (False, True))
        times = read_times(columns["time"], self.timezone) if "time" in columns else None
        delays, is_placeholder = None, None
        if times is not None and "label_time" in columns:
            delays, is_placeholder = reports(times, columns["label_time"], self.timezone)
        hiding = "observed" if "observed" in columns else "blocked"
        blocked = (
            read_blocked(columns[hiding], hiding, self.names[hiding]) if hiding in columns else None
        )
        for role in filter(self._prices_positives_only, numbers) if blocked else ():
            # What a row with no outcome would have cost, had it been positive, is never summed.
            unknown = np.isnan(numbers[role]) & cast(Labels, blocked).positive
            numbers[role] = np.where(unknown, 0, numbers[role])
        labels, counts, unlabelled = self._labels(columns, rows, blocked, delays)
        young = 0
        if self.youth and times is not None and unlabelled is not None:
            is_young = unlabelled & self.youth.covers(times)
            young, unlabelled = int(is_young.sum()), unlabelled & ~is_young
        if self.marks_unlabelled:
            labels = np.zeros(rows, dtype=bool) if unlabelled is None else unlabelled
            counts, unlabelled, is_placeholder = {}, None, None
        sample = Sample(
            np.ascontiguousarray(labels),
            numbers["score"],
            numbers.get("weight"),
            self.costs,
            amounts={role: each for role, each in numbers.items() if role.startswith(AMOUNT)},
            groups=groups,
            times=times,
            other_scores={
                role.removeprefix(OTHER_SCORE): each
                for role, each in numbers.items()
                if role.startswith(OTHER_SCORE)
            },
            label_delays=delays,
            blocked=blocked.positive if blocked else None,
            propensities=numbers.get("propensity"),
            keys=columns.get("key"),
            classes=self._class_codes(columns),
            counts=numbers.get("count"),
            clusters=hashed(ids_of(columns["cluster"])) if "cluster" in columns else None,
        )
        lacking = {"label": unlabelled, hiding: blocked.missing if blocked else None}
        bad = {
            (r, "missing"): mask for r, mask in lacking.items() if mask is not None and mask.any()
        }
        bad |= self._bad_rows(sample, numbers, columns)
        if is_placeholder is not None and (undated := is_placeholder & labels).any():
            bad["label_time", "placeholder"] = undated
        remarks: tuple[str, ...] = ()
        if self.timezone and sample.times is not None and sample.times.utc is None:
            remarks = (
                f"The times have no zone, so they are taken to be in {self.timezone} already.",
            )
        for role in sorted(_SEGMENTS.keys() & sample.groups):
            remarks += tuple(near_duplicate_notes(sample.groups[role].names))
        weightless = [
            each == 0
            for each in (sample.weights, sample.counts)
            if each is not None and not each.all()
        ]
        may_lack = self.drop_missing or ("label", "missing") in bad
        moments = score_moments(sample.scores, unlabelled) if may_lack else 0
        positives = sum(n for label, n in counts.items() if self.rule.is_positive(label))
        report = ValidationReport(rows, 0, counts, {}, remarks, positives, moments, young)
        if not (bad or weightless):
            return sample, report
        dropped = int(np.logical_or.reduce(list(bad.values())).sum())
        good = np.flatnonzero(~np.logical_or.reduce([*bad.values(), *weightless]))
        faults = {key: Fault.of(mask, labels) for key, mask in bad.items()}
        return sample[good], replace(report, dropped=dropped, faults=faults)

    def accept(self, report: ValidationReport, locate: Locate) -> None:
        """Refuse the input if the report on all its batches holds a fault."""
        for (role, problem), fault in report.faults.items():
            if problem != "missing" or not self.drop_missing:
                said = _MISSING.get(kind_of(role), problem) if problem == "missing" else problem
                places, cure = locate(role, fault.first), self._cure(role, fault, report)
                raise InputError(fault_message(self.names[role], said, fault, places, cure))
        if report.rows == report.dropped and "label" in self.names:
            cause = "Every row has a missing value" if report.rows else "There are no rows"
            raise InputError(f"{cause}, so there is nothing to evaluate. Check the input.")
        for label, rows in report.labels.items() if self._classes else ():
            if not any(same_label(label, known) for known in self._classes):
                raise InputError(
                    f"{self.names['label']} holds {quote(label)} ({counted(rows, 'row')}), a class "
                    f"with no score and no costs.\n"
                    f"The classes are {listing(map(quote, self._classes))}."
                )
        if report.labels:
            self.rule.check(report.labels, self.names["label"])

    @property
    def _classes(self) -> tuple[str, ...]:
        """The classes if each has a score of its own, and otherwise nothing."""
        return self.costs.classes if self.costs and "score" not in self.names else ()

    def _class_codes(self, columns: Any) -> Integers | None:
        if not self._classes or "label" not in columns:
            return None
        each = (
            read_labels(columns["label"], LabelRule.of(name)).positive for name in self._classes
        )
        return np.asarray(np.argmax(list(each), axis=0), dtype=np.int8)

    def _labels(
        self, columns: Any, rows: int, blocked: Labels | None, delays: Durations | None
    ) -> Labels:
        if "label" not in columns:
            return Labels(np.zeros(rows, dtype=bool), {})
        if blocked is None:
            positive, counts, missing = read_labels(columns["label"], self.rule)
        else:
            positive, counts, missing = read_known_labels(
                columns["label"], self.rule, blocked.positive
            )
        if missing is not None and delays is not None and not self.no_label_cure:
            missing = missing & ~np.isnat(delays)  # An unreported row may have no label.
        return Labels(positive, counts, missing)

    def _cure(self, role: str, fault: Fault, report: ValidationReport) -> str:
        if role == "override":
            return f"Leave it empty, or write {listing(map(quote, self.actions), 'or')}."
        if "label" not in self.names:
            return "A row cannot be flagged or passed without it. Mend those rows."
        if self._prices_positives_only(role) and not fault.positives and fault.count > 5:
            return "All of them are negatives. If this cost applies to positives alone, fill in 0."
        cure = cure_for_missing(role, kind_of(role), fault, report)
        return f"{self.no_label_cure}\n{cure}" if role == "label" and self.no_label_cure else cure

    def _numbers(self, role: str, column: Column) -> Floats:
        array: Any = column if isinstance(column, np.ndarray) else column.to_numpy()
        is_score = role == "score" or role.startswith(OTHER_SCORE)
        if is_score and array.dtype.kind in "iu" and np.any((array > 2**53) | (array < -(2**53))):
            raise InputError(
                f"{self.names[role]} holds whole numbers too large for a float64 to tell apart. "
                "Subtract their minimum, or use their ranks."
            )
        narrow = is_score and array.dtype == np.float32
        numbers: Floats = np.ascontiguousarray(array, dtype=np.float32 if narrow else np.float64)
        return self.direction.from_user_units(numbers) if is_score else numbers

    def _prices_positives_only(self, role: str) -> bool:
        return {label for label, _ in self._terms(role)} == {"positive"}

    def _terms(self, role: str) -> list[tuple[str, Term]]:
        """Return the terms of the costs that read a column, each with its cost's class."""
        return [
            (label, term)
            for action, label, cost in self.costs or ()
            for term in cost.terms
            if amount_role(action, label, term.column) == role
        ]

    def _bad_rows(
        self, sample: Sample, numbers: Mapping[str, Floats], columns: Any
    ) -> dict[tuple[str, str], Bools]:
        bad = {}
        for role, values in numbers.items():
            # The extremes show in one pass, with no mask to allocate, whether any row is bad.
            low, high = sample.span if role == "score" else replace(sample, scores=values).span
            if len(values) and not (np.isfinite(low) and np.isfinite(high)):
                bad[role, "missing"] = ~np.isfinite(values)
                if role == "propensity":  # A row with no outcome needs no propensity.
                    bad[role, "missing"] &= ~sample.unobserved
            if role == "weight" and not low >= 0:
                bad[role, "negative"] = (values < 0) & (values > -np.inf)
            if role == "count":
                odd = (values < 0) | (values > MOST_OBSERVATIONS) | (values != np.floor(values))
                bad[role, "uncountable"] = odd & np.isfinite(values)
            largest = self._largest(role)
            if not -largest <= low <= high <= largest:
                bad[role, "huge"] = np.isfinite(values) & (np.abs(values) > largest)
        if sample.times is not None:
            bad["time", "missing"] = np.isnat(sample.times.wall)
        if self._classes:
            chances = np.array(list(sample.other_scores.values()), dtype=np.float64)
            off = np.abs(chances.sum(axis=0) - 1) > CLASS_ROUNDING * len(chances)
            bad[OTHER_SCORE + self._classes[0], "improper"] = off | (chances.min(axis=0) < 0)
            bad.pop(("score", "missing"), None)  # It is reported for the first class's column.
        if sample.label_delays is not None:
            bad["label_time", "early"] = sample.label_delays < np.timedelta64(0, "us")
        if sample.propensities is not None and sample.blocked is not None:
            bad |= propensity_faults(sample.propensities, sample.blocked)
        if forced := sample.groups.get("override"):
            is_unknown = np.array([name not in ("", *self.actions) for name in forced.names], bool)
            bad["override", "no action"] = is_unknown[forced.codes]
        for role in ("entity", "cluster", "cv_fold", "taken", "key"):
            if role in columns:
                bad[role, "missing"] = columns[role].is_null().to_numpy()
        return {fault: rows for fault, rows in bad.items() if rows.any()}

    def _largest(self, role: str) -> float:
        """Return how large a column's values may be, for no cost or weight to pass the limit."""
        if role == "weight":
            return LARGEST
        most = max((abs(term.times) for _, term in self._terms(role)), default=0)
        return LARGEST / most if most else math.inf


def _groups(role: str, column: Any) -> Groups:
    return segments_of(column) if role in _SEGMENTS else named_groups(ids_of(column))
