"""`cutline backtest`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, GoalFlags, LabelFlags, OutputFlags, PeriodFlags, flag
from cutline.cli.output import show_answer
from cutline.core.rows.times import Span


def backtest(
    *,
    file: flags.File,
    label: flags.Label,
    score: flags.Scores,
    time: flags.Time,
    every: Annotated[
        Span, flag("PERIOD", "Retune every hour, day, week, month (the default), quarter or year.")
    ] = "month",
    window: Annotated[int | None, flag("N", "Fit on the latest N periods, not on all.")] = None,
    costs: CostFlags,
    goal: GoalFlags,
    actions: flags.Actions = None,
    rule: flags.RuleFlags,
    periods: PeriodFlags,
    skip_caught: flags.SkipCaught = False,
    output: OutputFlags,
    reading: LabelFlags,
) -> None:
    """Say what a rule would have cost, and whether retuning it pays.

    \b
    Example:
      cutline backtest payments.csv --label fraud --score score \\
        --time paid_at --every month --fn-cost amount --fp-cost 5
    """
    answer = cutline.backtest(
        label,
        flags.scores(score),
        time=time,
        every=every,
        window=window,
        costs=costs.costs(),
        actions=actions,
        **rule.arguments(),
        skip_caught=skip_caught,
        **vars(goal),
        **vars(periods),
        **reading.inputs(file),
    )
    show_answer(answer, output)
