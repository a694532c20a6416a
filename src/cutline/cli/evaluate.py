"""`cutline evaluate`."""

from pathlib import Path
from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, EvidenceFlags, OutputFlags, flag
from cutline.cli.output import show_answer
from cutline.core.messages.errors import InputError


def evaluate(
    *,
    file: flags.File,
    label: flags.Label,
    score: flags.Score,
    costs: CostFlags,
    threshold: Annotated[list[float] | None, flag("T", "Show this threshold. Repeatable.")] = None,
    top_k: Annotated[list[float] | None, flag("K", "Show the K highest. Repeatable.")] = None,
    min_precision: Annotated[float | None, flags.limit_flag("min_precision")] = None,
    min_recall: Annotated[float | None, flags.limit_flag("min_recall")] = None,
    intervals: Annotated[bool, flag(None, "Add 95% intervals.", "--intervals")] = False,
    by: flags.By = None,
    volume: flags.Volume = None,
    show: flags.Show = None,
    time: Annotated[str | None, flag("COL", "When each row happened, for late labels.")] = None,
    table: Annotated[Path | None, flag("OUT", "Write every threshold as CSV or Parquet.")] = None,
    step: Annotated[float | None, flag("X", "Write a grid of this step instead.")] = None,
    output: OutputFlags,
    reading: EvidenceFlags,
    coarse: flags.Coarse = False,
) -> None:
    """Show what each threshold costs and catches on a file.

    \b
    Example:
      cutline evaluate scores.csv --label fraud --score score \\
        --fn-cost amount --fp-cost 5 --min-recall 0.7 --top-k 30
    """
    from cutline.sources.files.writing import check_writable, write_table

    if step is not None and table is None:
        raise InputError("--step sets the grid of the table. Add --table thresholds.csv.")
    if table:
        check_writable(table)
    evaluation = cutline.evaluate(
        label,
        score,
        costs=costs.costs(),
        thresholds=threshold or (),
        top_k=top_k or (),
        min_precision=min_precision,
        min_recall=min_recall,
        intervals=intervals,
        by=by,
        volume=volume,
        show=flags.fields(show),
        coarse=coarse,
        time=time,
        **reading.inputs(file),
    )
    if table:
        write_table(evaluation.table(step), table)
    show_answer(evaluation, output, [table])
