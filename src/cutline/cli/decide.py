"""`cutline decide`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.output import show_answer


def decide(
    *,
    file: flags.File,
    label: flags.Label,
    score: flags.Score,
    costs: flags.CostFlags,
    goal: flags.GoalFlags,
    threshold: Annotated[float | None, flags.flag("T", "Adopt this threshold, as agreed.")] = None,
    current: Annotated[
        float | None, flags.flag("T", "State the saving against today's threshold.")
    ] = None,
    volume: flags.Volume = None,
    show: flags.Show = None,
    rank_by: flags.RankBy = "score",
    per_segment: flags.PerSegment = None,
    by: flags.By = None,
    reference: Annotated[
        str | None, flags.flag("NAME", "The group to set the others against.")
    ] = None,
    time: Annotated[
        str | None, flags.flag("COL", "When each row happened: for late labels, and a year's cost.")
    ] = None,
    model: flags.Model = None,
    sample: flags.SampleFlags,
    saving: flags.SaveFlags,
    output: flags.OutputFlags,
    reading: flags.LabelFlags,
    coarse: flags.Coarse = False,
) -> None:
    """Choose a threshold for new data, under all your limits at once.

    \b
    Example:
      cutline decide scores.csv --label fraud --score score --fn-cost 100 \\
        --fp-cost 5 --min-recall 0.7 --confidence 0.95 --save policy.json
    """
    decision = cutline.decide(
        label,
        score,
        costs=costs.costs(),
        rank_by=rank_by,
        per_segment=per_segment,
        by=by,
        reference=reference,
        coarse=coarse,
        time=time,
        threshold=threshold,
        current=current,
        volume=volume,
        show=flags.fields(show),
        **vars(goal),
        model=model,
        **sample.arguments(),
        **reading.inputs(file),
    )
    saved = saving.write(decision)
    show_answer(decision, output, [saved], saving)
