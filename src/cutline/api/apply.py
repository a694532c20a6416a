"""Writing a file back with a policy's flags."""

import os
from collections.abc import Mapping
from typing import Any

from cutline.assessment.drift import drift
from cutline.core.errors import InputError, quote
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
) -> Applied:
    """Write every row and cell of a file to `output`, with the columns that the rule adds."""
    import polars as pl

    from cutline.sources.files import check_writable, write_table

    check_writable(output)
    record = policy.record
    rule, loaded = unlabelled(record, columns, costs, file, reading)
    assigned = rule.assign(loaded.source.collect("apply"))
    table, added = loaded.whole(), assigned.columns
    for name in table.columns:
        if name.strip().casefold() in added:
            raise InputError(
                f"The input already has a column {quote(name)}, which would be overwritten. "
                "Rename or remove it."
            )
    table = table.hstack([pl.Series(name, values) for name, values in added.items()])
    remarks = write_table(table, output, escape_formulas=escape_formulas)
    alerts, cases = int(assigned.flagged_cases.sum()), len(assigned.flagged_cases)
    signs = drift(rule, record.promise, alerts, cases, loaded.source)
    if signs:
        signs[-1] += " Review the policy soon."
    return Applied(
        os.fspath(output),
        table.height,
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
