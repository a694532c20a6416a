"""Writing a file back with a policy's flags."""

import os
from collections.abc import Mapping
from typing import Any

from cutline.assessment.drift import drift
from cutline.core.errors import InputError, quote
from cutline.policy.live import live_notes, partial_periods
from cutline.policy.reading import unlabelled
from cutline.results.applied import Applied
from cutline.results.policy import Policy
from cutline.sources.costs import GivenCosts
from cutline.sources.inputs import Reading


def apply_to_file(
    policy: Policy,
    file: str,
    output: str | os.PathLike[str],
    columns: Mapping[str, Any],
    costs: GivenCosts | None,
    reading: Reading,
    *,
    escape_formulas: bool,
    keep_numbers: bool = False,
    keep_separator: bool = False,
) -> Applied:
    """Write every row and cell of a file to `output`, with the columns that the rule adds."""
    import polars as pl

    from cutline.sources.files import check_writable, write_table
    from cutline.sources.files.delimited import DelimitedPart
    from cutline.sources.files.keeping import with_numbers

    check_writable(output)
    record = policy.record
    rule, loaded = unlabelled(record, columns, costs, file, reading)
    rows = loaded.source.collect("apply")
    assigned = rule.assign(rows)
    assert loaded.table is not None
    table, added = loaded.table.whole(), assigned.columns
    for name in table.column_names:
        if name.strip().casefold() in added:
            raise InputError(
                f"The input already has a column {quote(name)}, which would be overwritten. "
                "Rename or remove it."
            )
    table, remarks = with_numbers(table, loaded.table) if keep_numbers else (table, [])
    for name, values in added.items():
        table = table.append_column(name, pl.Series(values).to_arrow())
    first = loaded.table.parts[0]
    separator = (
        first.dialect.separator if keep_separator and isinstance(first, DelimitedPart) else ","
    )
    remarks += write_table(table, output, escape_formulas=escape_formulas, separator=separator)
    alerts, cases = int(assigned.flagged_cases.sum()), len(assigned.flagged_cases)
    signs = drift(rule, record.promise, alerts, cases, loaded.source)
    if signs:
        signs[-1] += " Review the policy soon."
    signs += [*partial_periods(record, rows), *live_notes(record)]
    return Applied(
        os.fspath(output),
        len(table),
        int(assigned.flagged.sum()),
        alerts,
        alerts / cases,
        record.promise.alert_rate,
        _counts(added.get("action"), rule.needs.actions),
        record.overdue,
        (*loaded.notes, *record.reminders, *signs, *assigned.notes, *remarks),
    )


def _counts(given: Any, actions: tuple[str, ...]) -> dict[str, int]:
    return {} if given is None else {action: int((given == action).sum()) for action in actions}
