"""`cutline triage`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import LabelFlags, OutputFlags, SampleFlags, SaveFlags, flag
from cutline.cli.output import show_answer
from cutline.results.recommendation import shown_with


def triage(
    *,
    file: flags.File,
    label: flags.Label,
    score: flags.Scores,
    actions: Annotated[str, flag("FILE", "A table of each action's cost for each class.")],
    rule: flags.RuleFlags,
    min_recall: Annotated[float | None, flags.limit_flag("min_recall")] = None,
    cost_factor: Annotated[
        list[str] | None, flag("ACTION=X", "Multiply an action's costs.")
    ] = None,
    live: flags.SaveLive = False,
    time: Annotated[
        str | None, flag("COL", "When each row happened. A capacity is then a period's.")
    ] = None,
    per: flags.Period = None,
    timezone: flags.Timezone = None,
    exact: Annotated[bool, flag(None, "Take the file's own best bands.", "--exact")] = False,
    by: flags.By = None,
    volume: flags.Volume = None,
    model: flags.Model = None,
    sample: SampleFlags,
    saving: SaveFlags,
    output: OutputFlags,
    reading: LabelFlags,
) -> None:
    """Choose between several actions, such as approve, review and decline.

    \b
    Example:
      cutline triage payments.csv --label fraud --score score \\
        --actions actions.csv --capacity review=200 --save policy.json
    """
    answer = cutline.triage(
        label,
        flags.scores(score),
        actions=actions,
        **rule.arguments(),
        min_recall=min_recall,
        cost_factor=flags.shares(cost_factor),
        time=time,
        per=per,
        timezone=timezone,
        exact=exact,
        by=by,
        volume=volume,
        model=model,
        **sample.arguments(),
        **reading.inputs(file),
    )
    policy = answer.policy.live() if live else None
    answer = shown_with(answer, policy) if policy else answer
    saved = saving.write(answer, policy)
    show_answer(answer, output, [saved], saving)
