"""A decision as a rule that lives in a file."""

from __future__ import annotations

import copy
import datetime
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cutline.assessment.alternatives.overflow import Overflow
from cutline.core.arguments.argument_types import (
    Actions,
    Column,
    DateOrder,
    DecimalMark,
    Scores,
    Table,
)
from cutline.core.arguments.spelling import suggests_spellings
from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat, warn_of
from cutline.core.messages.wording import option, quote
from cutline.core.money.costs import Costs
from cutline.core.rows.source import InMemory
from cutline.policy import export
from cutline.policy.carry import carry
from cutline.policy.examples import examples
from cutline.policy.export import apply_on_spark
from cutline.policy.history_entry import HistoryEntry
from cutline.policy.live import live_record
from cutline.policy.one_row import RowReader
from cutline.policy.periods import with_places_left
from cutline.policy.reading import check_rows, given_costs, unlabelled
from cutline.policy.record import LONGEST_NOTE, REVIEW_AFTER, Carried, PolicyRecord
from cutline.results.answer import Printed
from cutline.rules.logged import LOG_COLUMNS, Logged
from cutline.rules.rule import Rule
from cutline.sources.columns import is_spark
from cutline.sources.inputs import Reading

if TYPE_CHECKING:
    import polars as pl


#: `apply` warns if over this share of the rows are in segments that the policy has not seen.
_MANY_UNSEEN = 0.02
_ROLES = ("time", "entity", "per_segment", "key", "override")


@dataclass(frozen=True, repr=False)
class Policy(Printed):
    """A rule with its costs, its limits and what was expected of it.

    Get one from `Decision.policy`, `Queue.policy` or `Policy.load`.
    """

    _record: PolicyRecord

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Read the policy file at `path`, in this format or in that of any earlier release."""
        from cutline.policy import storage  # Pydantic takes long to import.

        return cls(storage.read(path))

    @suggests_spellings
    def save(
        self,
        path: str | os.PathLike[str],
        *,
        note: str | None = None,
        review_by: datetime.date | str | None = None,
    ) -> None:
        """Write the policy as JSON.

        Args:
            path: The file to write. An existing one is replaced only if it holds a policy,
                whose history the file then keeps.
            note: Who agreed to the policy, and why.
            review_by: When to review it. By default that is 90 days after it was made.
        """
        from cutline.policy import storage

        changes: dict[str, Any] = {}
        if note is not None:
            changes["note"] = checked_note(note)
        if review_by is not None:
            changes["review_by"] = checked_date(review_by)
        storage.write(replace(self._record, **changes), path)

    @suggests_spellings
    def apply(
        self,
        scores: Scores | None = None,
        *,
        data: Table | None = None,
        time: Column | None = None,
        entity: Column | None = None,
        segment: Column | None = None,
        key: Column | None = None,
        override: Column | None = None,
        costs: Costs | None = None,
        actions: Actions | None = None,
        capacity: int | Mapping[str, int] | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
    ) -> Any:
        """Return which rows to flag or, with several actions, the name of each row's.

        Args:
            scores: Each row's score. With `data`, this and every other column defaults to the one
                that the policy was made with, and may be given by name.
            data: The table that holds the columns: a frame, a dictionary or a file's path.
            time: When each row happened, for a capacity in each period.
            entity: Each row's card or customer, for a queue that was made with one.
            segment: Each row's segment, for a policy that tells segments apart.
            key: Each row's id, for a holdout or an audit.
            override: The action that is forced on each row, for a policy made with overrides.
            costs: The rows' costs, for a ranking by expected loss.
            actions: The rows' costs under each of several actions, for a rule by expected loss.
            capacity: The places that are left for these rows, if they are only part of a period:
                a number, or one for each limited action.
            sheet: The sheet to read, if `data` is a workbook.
            encoding: The encoding of a text file, if it is not UTF-8.
            decimal: The decimal mark, "." or ",", if the numbers do not show it.
            date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

        Returns:
            An array. For a Spark DataFrame it is that frame with `flagged` or `action` and any
            log's columns added, on the cluster, and null where a row lacks a value.
        """
        others = (time, entity, key, override, costs, actions, capacity)
        is_plain = all(each is None for each in (*others, sheet, encoding, decimal, date_order))
        listed = {} if data is None else data
        if (
            is_plain
            and type(listed) is dict
            and self._reader
            and (row := self._reader.read_listed(scores, listed, segment))
        ):
            return np.array([self._record.running.assign_one(row)])
        found = _applied(self._record, locals())
        return found if is_spark(data) else np.asarray(found[self._record.rule.decision])

    @suggests_spellings
    def log(
        self,
        scores: Scores | None = None,
        *,
        data: Table | None = None,
        time: Column | None = None,
        entity: Column | None = None,
        segment: Column | None = None,
        key: Column | None = None,
        override: Column | None = None,
        costs: Costs | None = None,
        actions: Actions | None = None,
        capacity: int | Mapping[str, int] | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
    ) -> Any:
        """Return what `apply` does with each row and why, to keep for reviews.

        Args:
            scores: Each row's score. With `data`, this and every other column defaults to the one
                that the policy was made with, and may be given by name.
            data: The table that holds the columns: a frame, a dictionary or a file's path.
            time: When each row happened, for a capacity in each period.
            entity: Each row's card or customer, for a queue that was made with one.
            segment: Each row's segment, for a policy that tells segments apart.
            key: Each row's id, for a holdout or an audit.
            override: The action that is forced on each row, for a policy made with overrides.
            costs: The rows' costs, for a ranking by expected loss.
            actions: The rows' costs under each of several actions, for a rule by expected loss.
            capacity: The places that are left for these rows, if they are only part of a period:
                a number, or one for each limited action.
            sheet: The sheet to read, if `data` is a workbook.
            encoding: The encoding of a text file, if it is not UTF-8.
            decimal: The decimal mark, "." or ",", if the numbers do not show it.
            date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

        Returns:
            A Polars frame, or a Spark DataFrame with its columns added. They are `action` or
            `flagged`; `reason`, which is "rule", "holdout", "audit" or "override"; `observed`,
            whether the row's outcome will be known; `propensity`, the chance of that; and `policy`.
        """
        import polars as pl

        record = self._record.with_log()
        found = _applied(record, locals())
        if is_spark(data):
            return found
        return pl.DataFrame({name: found[name] for name in (record.rule.decision, *LOG_COLUMNS)})

    def apply_one(self, row: float | Mapping[str, Any]) -> bool | str:
        """Return whether to flag one row or, with several actions, the name of its action.

        `row` is its score, or its values by the names of the policy's columns.
        """
        if (read := self._one_row.read(row)) is not None:
            return self._record.running.assign_one(read)
        decision: bool | str = self.apply(**self._one_row.listed(row))[0].item()
        return decision

    def log_one(self, row: float | Mapping[str, Any]) -> dict[str, Any]:
        """Return one row's line of `log`, as quickly as `apply_one` gives its action."""
        rule = self._record.running
        if isinstance(rule, Logged) and (read := self._one_row.read(row)) is not None:
            return rule.entry(read)
        return dict(self.log(**self._one_row.listed(row)).row(0, named=True))

    def live(self) -> Policy:
        """Return the policy with the fixed cut-off, or the prices, that fill its places on average.

        Its `overflow` says how often a period will have too many alerts, and what that costs. A
        policy with no capacity is returned as it is.
        """
        return Policy(live_record(self._record))

    @suggests_spellings
    def carry(
        self,
        score: Scores,
        *,
        data: Table | None = None,
        old_score: Scores | None = None,
        lower_is_positive: bool | None = None,
        model: str | None = None,
        time: Column | None = None,
        entity: Column | None = None,
        segment: Column | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
    ) -> Policy:
        """Move the policy to a retrained model, from unlabelled rows that hold both scores.

        Args:
            score: Each row's score by the new model.
            data: The table that holds the columns: a frame, a dictionary or a file's path.
            old_score: Each row's score by the old model. With `data`, this and every later column
                defaults to the one that the policy was made with.
            lower_is_positive: Whether the new model flags low scores, if it differs from the old.
            model: The new model's name, for the policy's record. The old name is not kept.
            time: When each row happened, for a capacity in each period.
            entity: Each row's card or customer, for a queue that was made with one.
            segment: Each row's segment, for a policy that tells segments apart.
            sheet: The sheet to read, if `data` is a workbook.
            encoding: The encoding of a text file, if it is not UTF-8.
            decimal: The decimal mark, "." or ",", if the numbers do not show it.
            date_order: How to read 05/03/2024, "dmy" or "mdy", if the dates do not show it.

        Returns:
            A policy in which each rank of the new score gets what that rank of the old one got.
        """
        given = {"score": old_score, "time": time, "entity": entity, "per_segment": segment}
        reading = _file_inputs(locals())
        return Policy(carry(self._record, given, score, lower_is_positive, data, reading, model))

    @property
    def id(self) -> str:
        """The name of the policy in its log."""
        return self._record.id

    @property
    def model(self) -> str | None:
        """The name of the model that gives the policy's scores, if one was given."""
        return self._record.model

    @property
    def history(self) -> tuple[HistoryEntry, ...]:
        """The decisions, revisions and carries that led to the policy, which is the last."""
        return copy.deepcopy(self._record.history)

    @property
    def carried(self) -> Carried | None:
        """Which rows changed action in a `carry`, until a review has verified its promises."""
        return self._record.carried

    @suggests_spellings
    def to_sql(
        self,
        dialect: str,
        table: str,
        *,
        tie_break: str | None = None,
        local_times: bool = False,
        score: str | Mapping[str, str] | None = None,
        time: str | None = None,
        entity: str | None = None,
        segment: str | None = None,
        key: str | None = None,
        override: str | None = None,
        costs: Costs | None = None,
        actions: Actions | None = None,
    ) -> str:
        """Write the policy as one query.

        Args:
            dialect: "duckdb", "postgres", "sqlite", "spark", "mysql" or "trino"; or, written but
                never run, "bigquery", "databricks", "redshift", "snowflake" or "tsql".
            table: The table's name, or "schema.table".
            tie_break: The column whose lower value wins a tie at a capacity.
            local_times: Take the times to be in the policy's zone already.
            score: The column of the scores or, with more classes, each class's column. Every
                column defaults to the one that the policy was made with.
            time: The column of the rows' times.
            entity: The column of the card or customer that a queue goes by.
            segment: The column of the segments.
            key: The column of the ids that a holdout or an audit is drawn by.
            override: The column of the forced actions.
            costs: The costs in terms of the table's columns, for a ranking by expected loss.
            actions: Each action's costs in terms of the table's columns.

        Returns:
            A query that gives every column of the table, `flagged` or `action`, and any log.
        """
        rule, names = self._named(locals())
        return export.query(
            self._record, rule, names, dialect, table, tie_break=tie_break, local_times=local_times
        )

    @suggests_spellings
    def test_rows(
        self,
        *,
        as_text: bool = False,
        score: str | Mapping[str, str] | None = None,
        time: str | None = None,
        entity: str | None = None,
        segment: str | None = None,
        key: str | None = None,
        override: str | None = None,
        costs: Costs | None = None,
        actions: Actions | None = None,
    ) -> pl.DataFrame:
        """Make rows on which to test a port of the rule.

        Args:
            as_text: Give every input as text, with some scores that are no numbers.
            score: The column of the scores or, with more classes, each class's column. Every
                column defaults to the one that the policy was made with.
            time: The column of the rows' times.
            entity: The column of the card or customer that a queue goes by.
            segment: The column of the segments.
            key: The column of the ids that a holdout or an audit is drawn by.
            override: The column of the forced actions.
            costs: The costs in terms of the table's columns, for a ranking by expected loss.
            actions: Each action's costs in terms of the table's columns.

        Returns:
            Rows at and beside every boundary, with the decision that each is `wanted` to get. Ties
            at a capacity go to the lower `row`.
        """
        return examples(*self._named(locals()), as_text=as_text)

    @property
    def overflow(self) -> Overflow | None:
        """How the cut-off that `live` gave fits the queue's capacity. `None` for other policies."""
        return self._record.live.overflow if self._record.live and self.capacity is None else None

    @property
    def threshold(self) -> float | None:
        """The threshold: infinite to flag nothing, and `None` for a queue that has none."""
        return self._record.rule.boundary

    @property
    def capacity(self) -> int | dict[str, Any] | None:
        """A queue's capacity in a period, by weekday if it differs; or each limited action's."""
        return self._record.rule.given_capacity

    @property
    def note(self) -> str | None:
        """Who agreed to the policy, and why."""
        return self._record.note

    @property
    def review_by(self) -> datetime.date:
        """The day by which the policy should be reviewed."""
        return self._record.review_by

    @property
    def overdue(self) -> bool:
        """Whether the policy's review date has passed."""
        return self._record.overdue

    def to_dict(self) -> dict[str, Any]:
        """Return the policy as its file holds it."""
        from cutline.policy import storage

        return storage.document(self._record)

    @cached_property
    def _reader(self) -> RowReader | None:
        return RowReader(self._record) if self.capacity is None else None

    @property
    def _one_row(self) -> RowReader:
        if self._reader is None:
            raise InputError(
                "Under a capacity, a row's action depends on the other rows of its period. "
                "Apply the policy to whole periods, or use policy.live()."
            )
        return self._reader

    def _named(self, arguments: Mapping[str, Any]) -> tuple[Rule, dict[str, str]]:
        """Return the rule for a table that lies elsewhere, and the columns that it reads."""
        given = {"score": arguments["score"], **_columns(arguments)}
        costs = given_costs(self._record, arguments["costs"], arguments["actions"], {})
        return export.named(self._record, given, costs)

    def __hash__(self) -> int:
        return hash(json.dumps(self.to_dict(), sort_keys=True))


def record_of(policy: Policy) -> PolicyRecord:
    """Return all that a policy holds. This is a function, so that users are not offered it."""
    return policy._record  # noqa: SLF001


def _columns(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {role: arguments[role.removeprefix("per_")] for role in _ROLES}


def _file_inputs(arguments: Mapping[str, Any]) -> Reading:
    return cast(Reading, {name: arguments[name] for name in Reading.__annotations__})


def _applied(record: PolicyRecord, arguments: Mapping[str, Any]) -> Any:
    """Return the columns that a policy adds to some rows, or a Spark DataFrame with them."""
    given, reading = {"score": arguments["scores"], **_columns(arguments)}, _file_inputs(arguments)
    data, capacity = arguments["data"], arguments["capacity"]
    if capacity is not None:
        record = with_places_left(record, capacity)
    own = given_costs(record, arguments["costs"], arguments["actions"], reading)
    if is_spark(data):
        return apply_on_spark(record, given, own, data)
    rule, loaded = unlabelled(record, given, own, data, reading)
    rows = loaded.source.collect("apply")
    notes = check_rows(record, loaded, InMemory(rows), has_places_left=capacity is not None)
    assigned = rule.assign(rows)
    if assigned.unseen > max(_MANY_UNSEEN * len(assigned.flagged), 1):
        notes.append(Caveat(f"{assigned.notes[0]} That is {assigned.unseen:,} rows."))
    warn_of(notes)
    return assigned.columns


def checked_note(note: str) -> str:
    """Return a note that a policy can hold."""
    if (
        not isinstance(note, str)
        or len(note) > LONGEST_NOTE
        or any("\ud800" <= c <= "\udfff" for c in note)
    ):
        raise InputError(f"{option('note')} must be text of at most {LONGEST_NOTE:,} characters.")
    return note


def checked_date(day: datetime.date | str) -> datetime.date:
    """Return the date of a review, from a date or ISO text."""
    if isinstance(day, datetime.date):
        return datetime.date(day.year, day.month, day.day)
    try:
        return datetime.date.fromisoformat(day)
    except (TypeError, ValueError) as error:
        example = option("review_by", str(datetime.date.today() + REVIEW_AFTER))
        raise InputError(f"{quote(day)} is not a date. Write it as in {example}.") from error
