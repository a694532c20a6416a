"""Joining outcome tables to rows, before those are validated."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.core.messages.errors import InputError, unknown_column
from cutline.core.messages.wording import listing, option, quote
from cutline.core.rows.labels import LabelRule
from cutline.core.rows.origin import JOINED_ROLES, Origin
from cutline.sources.batched import columns_of
from cutline.sources.columns import Column
from cutline.sources.outcomes.labelling import Labelling
from cutline.sources.outcomes.matches import Matches, twins, twins_error
from cutline.sources.outcomes.records import (
    KEY,
    at_once_note,
    check_undated,
    earliest,
    read_records,
)
from cutline.sources.outcomes.tables import OutcomeTable
from cutline.sources.validation import Locate, Validator

if TYPE_CHECKING:
    from cutline.sources.spark import Spark

Frames = Callable[[], Iterable[pl.DataFrame]]
#: Makes one pass over the joined rows: it takes a step for each batch, and a merge of its results.
Pass = Callable[[Callable[[pl.DataFrame], Any], Callable[[Any, Any], Any]], Any]

_UNNAMED_CURE = (
    "No table gives their label. If they are only unreported, give the positives in a table of "
    "their own."
)


class Outcomes:
    """The outcome tables, held in memory with one record for each key."""

    def __init__(
        self,
        tables: Sequence[OutcomeTable],
        origin: Origin,
        validator: Validator,
        is_column: Callable[[str], bool],
    ) -> None:
        """Read the tables. `is_column` says whether the rows' own table has a column."""
        _check_roles(origin)
        named = {r: name for r in ("key", *JOINED_ROLES) if (name := origin.columns.get(r))}
        #: The roles that the rows' own table lacks.
        self.supplied = {r for r in JOINED_ROLES if r in named and not is_column(named[r])}
        self._key, self._rule = named["key"], validator.rule
        self._drops_unmatched = bool(origin.options.get("drop_unmatched"))
        self._tables = [read_records(t, named, self._rule, validator.timezone) for t in tables]
        self._notes = [note for records in self._tables for note in records.notes]
        own, self._own_name = origin.columns.keys() - self.supplied, origin.file or "the data"
        # Label times in rows that have no labels are those of the outcomes.
        dates_at_once = "label_time" in named and ("label" in own or "label_time" not in own)
        if dates_at_once:
            self._check_dates(named["label_time"], has_own_labels="label" in own)
        #: What the rows are joined to, by its column `KEY`.
        self._records = earliest(self._tables, dates_at_once=dates_at_once)
        hiding = next((role for role in ("observed", "blocked") if role in own), None)
        self._labelling = Labelling(
            self._rule,
            validator.timezone,
            lists_positives=any(records.lists_positives for records in self._tables),
            is_dated={"time", "label_time"} <= origin.columns.keys(),
            hiding=(hiding, validator.names[hiding]) if hiding else None,
        )

    def validating(self, validator: Validator) -> Validator:
        """Return the validator for joined rows, whose labels are booleans or else missing."""
        names = {**validator.names, **({"label": "The label"} if "label" in self.supplied else {})}
        return replace(validator, names=names, rule=LabelRule.of(), no_label_cure=_UNNAMED_CURE)

    def locating(self, locate: Locate) -> Locate:
        """Return a way to say where rows are, which shows the key of one that has no such cell."""
        return lambda role, rows: locate("key" if role in self.supplied else role, rows)

    def onto_columns(self, columns: Mapping[str, Column]) -> tuple[dict[str, Column], list[str]]:
        """Return columns in memory with their outcomes, and the notes on the join."""
        read = columns.keys() & {"key", "time", "observed", "blocked", *JOINED_ROLES}
        rows = pl.DataFrame({role: columns[role] for role in read}, nan_to_null=True)
        joined = self._joined(rows)
        notes = self._check(lambda step, merge: step(joined))
        labelled = self._labelling(joined)
        settled = labelled.select(role for role in JOINED_ROLES if role in labelled)
        return {**columns, **columns_of(settled)}, notes

    def onto_frames(self, frames: Frames) -> tuple[Frames, list[str]]:
        """Return a stream's batches with their outcomes, and the notes. This takes one pass."""

        def joined() -> Iterator[pl.DataFrame]:
            return map(self._joined, frames())

        notes = self._check(lambda step, merge: reduce(merge, map(step, joined())))
        return lambda: map(self._labelling, joined()), notes

    def onto_spark(self, rows: "Spark") -> list[str]:
        """Give the rows on a cluster their outcomes, and return the notes. This takes one pass."""
        rows.join(self._records, KEY)
        notes = self._check(rows.reduce)
        rows.transform(self._labelling)
        return notes

    def _check(self, over_rows: Pass) -> list[str]:
        """Refuse a join that would lose or misplace an outcome, and return the notes on it."""
        matches: Matches = over_rows(partial(Matches.of, self._labelling), operator.add)
        self._check_labels(matches.labels)
        matches.refuse_repeats(self._key)
        for records in self._tables:
            if (keys := records.frame[KEY].filter(matches.unmatched(records))).is_empty():
                continue
            if pairs := over_rows(partial(twins, keys.unique()), operator.add):
                raise twins_error(records, pairs)
            if not self._drops_unmatched:
                raise matches.unmatched_error(records)
        matches.refuse_early(self._tables)
        return [*matches.notes(self._tables, self._key), *self._notes]

    def _joined(self, rows: pl.DataFrame) -> pl.DataFrame:
        keyed = rows.with_columns(rows["key"].cast(pl.String).alias(KEY))
        return keyed.join(self._records, on=KEY, how="left", maintain_order="left")

    def _check_dates(self, column: str, *, has_own_labels: bool) -> None:
        if "label_time" in self.supplied:
            tables = [records.table for records in self._tables]
            if not any("label_time" in records.columns for records in self._tables):
                header = dict.fromkeys(str(name) for table in tables for name in table.header)
                where = f"{listing((table.name for table in tables), 'or')}, nor in the rows"
                raise unknown_column(column, list(header), where)
            if has_own_labels:
                self._notes.append(at_once_note(self._own_name, column))
        self._notes += check_undated(self._tables, column)

    def _check_labels(self, own: Counter[object]) -> None:
        """Hold the labels of all the tables to one rule, so that none has a spelling of its own."""
        counts = {self._own_name: own, **{each.table.name: each.labels for each in self._tables}}
        if names := [name for name, labels in counts.items() if labels]:
            total = reduce(operator.add, counts.values())
            self._rule.check(total, f"The label column of {listing(names)}")


def _check_roles(origin: Origin) -> None:
    if "score" not in origin.columns:
        raise InputError(
            f"{option('outcomes')} cannot be used with a score for each class: its tables say only "
            "whether a row is positive, and not which class wins where they differ.\n"
            "Join the classes to the rows first."
        )
    if (key := origin.columns.get("key")) is None:
        raise InputError(
            "Outcomes are matched to the rows by a column of ids that every table has. "
            f"Give its name as {option('key')}."
        )
    for role in JOINED_ROLES:
        if origin.columns.get(role) == key:
            raise InputError(f"{quote(key)} is both the key and the {role}. Name another column.")
