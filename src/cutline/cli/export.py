"""`cutline export`."""

from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, flag
from cutline.cli.output import tell
from cutline.core.messages.errors import InputError
from cutline.core.output.atomic import replacing
from cutline.policy.export import SIGNATURE
from cutline.policy.live import live_notes
from cutline.results.policy import record_of

#: So many bytes of a file are searched for the comment that opens a query.
_LONGEST_COMMENT = 1_000_000


def export(
    *,
    policy: flags.PolicyFile,
    dialect: Annotated[
        str | None, flag("NAME", "duckdb, postgres, sqlite, spark, bigquery, snowflake, ...")
    ] = None,
    table: Annotated[str | None, flag("NAME", "The table to read, or SCHEMA.TABLE.")] = None,
    output: Annotated[Path | None, flag("OUT.sql", "Write the query here.")] = None,
    test_rows: Annotated[
        Path | None, flag("OUT", "Write rows at every boundary, with the decision wanted.")
    ] = None,
    as_text: Annotated[
        bool, flag(None, "Give the test rows as text, some of it no number.", "--as-text")
    ] = False,
    keep_formulas: flags.KeepFormulas = False,
    live: flags.Live = False,
    tie_break: Annotated[
        str | None, flag("COL", "At a capacity, the row with the lower value of this wins a tie.")
    ] = None,
    local_times: Annotated[
        bool, flag(None, "The times are already in the policy's zone.", "--local-times")
    ] = False,
    score: flags.OtherScore = None,
    named: flags.ColumnFlags,
    costs: CostFlags,
    actions: flags.Actions = None,
) -> None:
    """Write a policy as one SQL query, or as rows to test a port of it against.

    The query returns every column of the table, and flagged or action, with any log.

    \b
    Example:
      cutline export policy.json --dialect postgres --table payments
    """
    wants_query = test_rows is None or any((dialect, table, output))
    if wants_query and (dialect is None or table is None):
        raise InputError("Say where the query will run, as in --dialect postgres --table payments.")
    if output:
        _check_replaceable(output)
    loaded = cutline.Policy.load(policy)
    rule = loaded.live() if live else loaded
    columns: dict[str, Any] = {
        "score": flags.scores(score),
        **vars(named),
        "costs": costs.costs(record_of(rule).costs),
        "actions": actions,
    }
    query, notes = None, [*live_notes(record_of(rule)), *record_of(rule).reminders]
    if dialect is not None and table is not None:
        query = rule.to_sql(dialect, table, tie_break=tie_break, local_times=local_times, **columns)
    if test_rows:
        from cutline.sources.files.writing import write_table

        notes += write_table(
            rule.test_rows(as_text=as_text, **columns), test_rows, escape_formulas=not keep_formulas
        )
    if query and output:
        with replacing(output) as scratch:
            scratch.write_text(f"{query}\n", encoding="utf-8", newline="\n")
    elif query:
        typer.echo(query.encode())  # A query that is copied from a screen must be whole too.
    tell([*(f"Note: {note}" for note in notes), *(f"Wrote {p}" for p in (output, test_rows) if p)])


def _check_replaceable(output: Path) -> None:
    """Refuse to write a query over a file that holds anything else."""
    path = output.expanduser()
    if path.suffix.lower() == ".sql" or not path.is_file():
        return
    try:
        with path.open("rb") as file:
            start = file.read(_LONGEST_COMMENT).decode(errors="replace")
    except OSError as error:
        raise InputError(
            f"Cannot read {output}, so it is left as it is: {error.strerror}."
        ) from None
    comment = takewhile(lambda line: line.startswith("--"), start.splitlines())
    if start and SIGNATURE not in " ".join(line.removeprefix("--").strip() for line in comment):
        raise InputError(
            f"{output} exists, and is not a query that cutline wrote, so it is left as it is. "
            "Give the query a name of its own, such as policy.sql."
        )
