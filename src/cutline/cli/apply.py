"""`cutline apply`."""

from pathlib import Path
from typing import Annotated

import cutline
from cutline.api.apply import apply_to_file
from cutline.cli import flags
from cutline.cli.flags import CostFlags, FileFlags, flag
from cutline.cli.output import print_result
from cutline.core.messages.errors import InputError
from cutline.policy.reading import given_costs
from cutline.results.policy import record_of


def apply(
    *,
    policy: flags.PolicyFile,
    file: flags.File,
    output: Annotated[Path, flag("OUT", "The file to write: CSV, TSV, Parquet or xlsx.")],
    score: flags.OtherScore = None,
    named: flags.ColumnFlags,
    costs: CostFlags,
    actions: flags.Actions = None,
    live: flags.Live = False,
    capacity: Annotated[
        list[str] | None, flag("K", "The places left for part of a period: K, or ACTION=K.")
    ] = None,
    keep_formulas: flags.KeepFormulas = False,
    keep_numbers: Annotated[
        bool, flag(None, "Write a text file's numbers as numbers.", "--keep-numbers")
    ] = False,
    keep_separator: Annotated[
        bool, flag(None, "Write .csv with the input's separator.", "--keep-separator")
    ] = False,
    json: flags.Json = False,
    reading: FileFlags,
) -> None:
    """Run a policy on new rows, and write every row back with the result.

    The cost flags, or --actions, name the columns for a policy that ranks by expected loss.

    \b
    Example:
      cutline apply policy.json today.csv --output flagged.csv
    """
    rule = cutline.Policy.load(policy)
    if live:
        rule = rule.live()
    if (actions or costs != CostFlags()) and record_of(rule).rule.needs.costs is None:
        raise InputError("This policy does not rank by costs. To try new ones, use cutline review.")
    columns = dict(vars(named))
    applied = apply_to_file(
        rule,
        file,
        output,
        {"score": flags.scores(score), "per_segment": columns.pop("segment"), **columns},
        given_costs(
            record_of(rule), costs.costs(record_of(rule).costs), actions, reading.reading()
        ),
        reading.reading(),
        capacity=flags.capacity(capacity),
        escape_formulas=not keep_formulas,
        keep_numbers=keep_numbers,
        keep_separator=keep_separator,
    )
    print_result(applied, json=json)
