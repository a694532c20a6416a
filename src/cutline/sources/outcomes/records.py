"""What the outcome tables say of each key, in one form whatever the tables' own."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.core.messages.errors import InputError
from cutline.core.messages.findings import Caveat
from cutline.core.messages.wording import counted, listing, option, quote
from cutline.core.numeric.arrays import Bools
from cutline.core.rows.labels import LabelRule
from cutline.core.rows.times import Moments, Times
from cutline.sources.clocks import placeholders, read_times
from cutline.sources.columns import from_polars
from cutline.sources.faults import Fault, fault_message
from cutline.sources.fields import Field
from cutline.sources.labels import read_labels
from cutline.sources.outcomes.lookalikes import check_lists_positives
from cutline.sources.outcomes.tables import OutcomeTable
from cutline.sources.validation import kind_of

#: The columns of a record, under names that are no role's. Their types are ones that Spark keeps.
KEY, POSITIVE, WALL, UTC, AT_ONCE, TABLE, ROW = (
    f"outcome {name}" for name in ("key", "positive", "wall", "utc", "at once", "table", "row")
)


@dataclass(frozen=True)
class Records:
    """The rows of one outcome table. A record's `POSITIVE` is null where its label is blank."""

    table: OutcomeTable
    #: The name of each role's column that the table has.
    columns: Mapping[str, str]
    frame: pl.DataFrame
    labels: Counter[object]
    notes: Sequence[str]

    @property
    def lists_positives(self) -> bool:
        """Whether the table holds only positives, so that the rows it omits are unreported."""
        if "label" not in self.columns:
            return True
        return self.frame.height > 0 and self.frame[POSITIVE].fill_null(False).all()

    def fault(self, role: str, problem: str, bad: Bools, cure: str = "") -> InputError:
        """Return the error for some of the table's cells, which says where they are."""
        fault = Fault.of(bad, bad)
        title = f"Column {quote(self.columns[role])} in {self.table.name}"
        places = self.table.locate(role, fault.first)
        return InputError(fault_message(title, problem, fault, places, cure))


def read_records(
    table: OutcomeTable, named: Mapping[str, str], rule: LabelRule, timezone: str | None
) -> Records:
    """Read a table, which must have the key of the `named` columns and may have the others."""
    columns = {role: own for role, name in named.items() if (own := table.spelling(name))}
    if "key" not in columns:
        raise InputError(
            f"There is no column {quote(named['key'])} in {table.name}, whose columns are "
            f"{listing(map(quote, table.header))}.\nOutcomes are matched to the rows by "
            f"{option('key')}, so give the ids' column the same name in both."
        )
    cells = table.read({role: Field(name, kind_of(role)) for role, name in columns.items()})
    positive, notes = pl.repeat(True, cells.height, eager=True), list(table.notes)
    labels: Counter[object] = Counter()
    if "label" in columns:
        said = read_labels(from_polars(cells["label"]), rule)
        positive = pl.Series(said.positive).set(cells["label"].is_null(), None)
        labels.update(said.counts)
    elif cells.height:
        notes += check_lists_positives(table, columns.values(), named.get("label"), rule)
    times = Times(np.full(cells.height, "NaT", "M8[us]"))
    if "label_time" in columns:
        times = read_times(cells["label_time"], timezone)
    is_placeholder = placeholders(times)
    times = times.without(is_placeholder)
    frame = pl.DataFrame(
        {
            KEY: cells["key"],
            POSITIVE: positive,
            WALL: _microseconds(times.wall),
            UTC: _microseconds(np.full_like(times.wall, "NaT") if times.utc is None else times.utc),
        }
    )
    records = Records(table, columns, frame, labels, notes)
    if (undated := is_placeholder & positive.fill_null(False).to_numpy()).any():
        raise records.fault("label_time", "placeholder", undated)
    return records


def earliest(tables: Sequence[Records], *, dates_at_once: bool) -> pl.DataFrame:
    """Return one record for each key: a positive if there is one, and of those the first reported.

    With `dates_at_once`, the records of a table with no label times are marked `AT_ONCE`.
    """
    _check_one_clock(tables)
    frames = [
        each.frame.with_columns(
            pl.lit(dates_at_once and "label_time" not in each.columns).alias(AT_ONCE),
            pl.lit(number, pl.Int32).alias(TABLE),
            pl.int_range(pl.len()).alias(ROW),
        )
        for number, each in enumerate(tables)
    ]
    ordered = pl.concat(frames).sort(
        [POSITIVE, UTC, WALL, AT_ONCE],
        descending=[True, False, False, True],
        nulls_last=True,
        maintain_order=True,
    )
    return ordered.drop_nulls(KEY).unique(KEY, keep="first")


def reported(records: pl.DataFrame) -> Times:
    """Return when each of some records was reported."""
    wall, utc = (records[name].cast(pl.Datetime("us")).to_numpy() for name in (WALL, UTC))
    return Times(wall, utc if records[UTC].count() else None)


def check_undated(tables: Sequence[Records], column: str) -> list[str]:
    """Say how positives are dated in each table with no label times. Refuse a mere list of them."""
    notes: list[str] = []
    for each in tables:
        positives = int(each.frame[POSITIVE].sum())
        if "label_time" in each.columns or not positives:
            continue
        if "label" not in each.columns:
            raise InputError(
                f"There is no column {quote(column)} in {each.table.name}, to say when its "
                f"{counted(positives, 'positive was', 'positives were')} reported.\nGive its times "
                f"that name. If it has none, use {option('label_delay')} in place of "
                f"{option('label_time')}."
            )
        note = at_once_note(each.table.name, column)
        notes.append(Caveat(note) if each.lists_positives else note)
    return notes


def at_once_note(table: str, column: str) -> str:
    """Say how the positives of a table that has labels and no label times are dated."""
    return (
        f"There is no column {quote(column)} in {table}, so a positive there that no other table "
        "dates is taken as known at its row's own time."
    )


def _check_one_clock(tables: Sequence[Records]) -> None:
    names = {bool(t.frame[UTC].count()): t.table.name for t in tables if t.frame[WALL].count()}
    if len(names) > 1:
        raise InputError(
            f"The times in {names[True]} have a zone and those in {names[False]} have none, so "
            "which came first is unknown. Give both with their zones, or both without."
        )


def _microseconds(moments: Moments) -> pl.Series:
    return pl.Series(moments).cast(pl.Int64)
