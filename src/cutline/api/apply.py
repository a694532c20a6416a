"""Writing a file back with a policy's flags."""

import os
from collections.abc import Mapping
from typing import Any

from cutline.core.costs import Costs
from cutline.core.errors import InputError, quote
from cutline.decisions.policy import application
from cutline.decisions.policy.application import Applied
from cutline.decisions.policy.policy import Policy
from cutline.sources.inputs import Reading


def apply_to_file(
    policy: Policy,
    file: str,
    output: str | os.PathLike[str],
    columns: Mapping[str, Any],
    costs: Costs | None,
    reading: Reading,
    *,
    escape_formulas: bool,
) -> Applied:
    """Write every row and cell of a file to `output`, with `flagged` and, for a queue, `rank`."""
    import polars as pl

    from cutline.sources.files import check_writable, write_table

    check_writable(output)
    terms = policy._terms
    rows, loaded = application.unlabelled(terms, columns, costs, file, reading)
    found, table = application.flags(terms, rows), loaded.whole()
    added = {"flagged": found.flagged} | ({} if found.rank is None else {"rank": found.rank})
    for name in table.columns:
        if name.strip().casefold() in added:
            raise InputError(
                f"The input already has a column {quote(name)}, which would be overwritten. "
                "Rename or remove it."
            )
    table = table.hstack([pl.Series(name, values) for name, values in added.items()])
    remarks = write_table(table, output, escape_formulas=escape_formulas)
    return Applied(
        os.fspath(output),
        len(rows),
        int(found.flagged.sum()),
        found.alerts,
        found.alerts / found.cases,
        application.expected_alert_rate(policy._document),
        policy.overdue,
        (*loaded.notes, *application.warnings(terms, found), *remarks),
    )
