"""Writing a file back with a policy's flags, a batch at a time."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cutline.assessment.monitoring.alarms import drift
from cutline.core.messages.findings import Finding
from cutline.core.rows.sample import Sample
from cutline.core.rows.source import InMemory, changed_rows
from cutline.policy.live import live_notes
from cutline.policy.periods import with_places_left
from cutline.policy.reading import check_rows, refuse_overwriting, unlabelled
from cutline.results.answer import worded
from cutline.results.applied import Applied
from cutline.results.policy import Policy, record_of
from cutline.rules.rule import OVERRIDE, Assignment, Rule
from cutline.rules.threshold import ROLE
from cutline.sources.actions import GivenCosts
from cutline.sources.groups import named_groups
from cutline.sources.inputs import Reading

if TYPE_CHECKING:
    from cutline.sources.files.writing import Writer


def apply_to_file(
    policy: Policy,
    file: str,
    output: str | os.PathLike[str],
    columns: Mapping[str, Any],
    costs: GivenCosts | None,
    reading: Reading,
    *,
    capacity: Any = None,
    escape_formulas: bool,
    keep_numbers: bool = False,
    keep_separator: bool = False,
) -> Applied:
    """Write every row and cell of a file to `output`, with the columns that the rule adds.

    Under a capacity, rows compete, so the columns that the rule reads are held in memory.
    """
    from cutline.sources.files.keeping import with_numbers
    from cutline.sources.files.writing import check_writable, writing

    check_writable(output)
    record = (
        record_of(policy) if capacity is None else with_places_left(record_of(policy), capacity)
    )
    rule, loaded = unlabelled(record, columns, costs, file, reading)
    source, table = loaded.source, loaded.table
    assert table is not None
    if rule.capacity is not None:
        source = InMemory(source.collect("apply"))
    partial = check_rows(record, loaded, source, has_places_left=capacity is not None)
    cells, remarks = with_numbers(table) if keep_numbers else (table.cells(), [])
    separator = table.parts[0].separator if keep_separator else ","
    separator = separator.strip(" ") or ","  # No program expects spaces in a .csv file.
    with writing(output, escape_formulas=escape_formulas, separator=separator) as writer:
        run = _Run(rule, cells, writer)
        rows = source.total(run.write)
        run.check_end(rows)
        signs = []
        if capacity is None:  # The places that are left say nothing of the usual alert rate.
            signs = drift(record.rule, record.promise, run.alerts, run.cases, source)
    if signs:
        signs[-1] = Finding("review_soon", sign=signs[-1])
    notes = [*loaded.notes, *record.reminders, *worded(signs), *partial, *live_notes(record)]
    return Applied(
        os.fspath(output),
        rows,
        run.flagged,
        run.alerts,
        run.alerts / run.cases,
        record.promise.alert_rate,
        dict(run.actions),
        record.overdue,
        (*notes, *run.notes, *remarks, *writer.notes),
        dict(+run.reasons),
    )


class _Run:
    """Writes each batch's decisions beside the file's next rows, so batches must come in order."""

    def __init__(self, rule: Rule, cells: Iterator[Any], writer: "Writer") -> None:
        from cutline.sources.files.stacking import RowCursor

        self._rule, self._cells, self._writer = rule, RowCursor(cells), writer
        self._segments: set[str] = set()
        self._written = self.flagged = self.alerts = self.cases = 0
        self.actions: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.notes: tuple[str, ...] = ()

    def write(self, rows: Sample) -> int:
        """Decide and write some rows, and return how many they are."""
        import polars as pl

        assigned, start = self._rule.assign(rows), 0
        for cells in self._cells.take(len(rows)):
            refuse_overwriting(cells.column_names, assigned.columns)
            for name, values in assigned.columns.items():
                added = pl.Series(values[start : start + len(cells)])
                cells = cells.append_column(name, added.to_arrow())
            self._writer.write(cells)
            start += len(cells)
        self._written += start
        self._count(assigned)
        self._take_notes(rows, assigned)
        return len(rows)

    def check_end(self, rows: int) -> None:
        """Refuse a file whose cells were not those of the rows that were decided."""
        if any(self._cells.take(1)) or self._written != rows:
            raise changed_rows()

    def _count(self, assigned: Assignment) -> None:
        self.flagged += int(assigned.flagged.sum())
        self.alerts += int(assigned.flagged_cases.sum())
        self.cases += len(assigned.flagged_cases)
        if (given := assigned.columns.get("action")) is not None:
            for action in self._rule.needs.actions:
                self.actions[action] += int((given == action).sum())
        if (reasons := assigned.columns.get("reason")) is not None:
            self.reasons.update(
                {r: int((reasons == r).sum()) for r in ("holdout", "audit", OVERRIDE)}
            )

    def _take_notes(self, rows: Sample, assigned: Assignment) -> None:
        """A rule's notes speak of the segments that it is shown, so show it all of them so far."""
        import polars as pl

        if "per_segment" in rows.groups:
            self._segments.update(rows.groups["per_segment"].names)
            segments = named_groups(pl.Series(list(self._segments), dtype=pl.String))
            none = rows[:0]
            assigned = self._rule.assign(replace(none, groups={**none.groups, ROLE: segments[:0]}))
        self.notes = assigned.notes
