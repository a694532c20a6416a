"""`cutline compare`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, GoalFlags, LabelFlags, OutputFlags, PeriodFlags, flag
from cutline.cli.output import show_answer


def compare(
    *,
    file: flags.File,
    label: flags.Label,
    score: Annotated[list[str], flag("COL", "A model's column of scores. Give two or more.")],
    costs: CostFlags,
    top_k: Annotated[float | None, flag("K", "Compare recall at this many alerts.")] = None,
    goal: GoalFlags,
    time: Annotated[str | None, flag("COL", "The times, for a capacity or late labels.")] = None,
    actions: flags.Actions = None,
    rule: flags.RuleFlags,
    periods: PeriodFlags,
    volume: flags.Volume = None,
    folds: Annotated[str | None, flag("COL", "The fold in which each row was scored.")] = None,
    output: OutputFlags,
    reading: LabelFlags,
) -> None:
    """Say which of several models is better, or that the data cannot tell.

    \b
    Example:
      cutline compare scores.csv --label fraud --score old --score new \\
        --fn-cost 100 --fp-cost 5
    """
    comparison = cutline.compare(
        label,
        score,
        costs=costs.costs(),
        top_k=top_k,
        actions=actions,
        **rule.arguments(),
        time=time,
        folds=folds,
        volume=volume,
        **vars(goal),
        **vars(periods),
        **reading.inputs(file),
    )
    show_answer(comparison, output)
