"""`cutline decide`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, InputFlags, OutputFlags, SaveFlags, flag, share
from cutline.cli.output import check_targets, show
from cutline.fitting.goal import Maximize


def decide(
    *,
    file: flags.File,
    label: flags.Label,
    score: flags.Score,
    costs: CostFlags,
    min_precision: flags.MinPrecision = None,
    min_recall: flags.MinRecall = None,
    max_fpr: Annotated[float | None, share("A ceiling on the false positive rate.")] = None,
    max_alerts: Annotated[
        float | None, flag("N", "A ceiling on alerts in this file. For one a day, see queue.")
    ] = None,
    maximize: Annotated[
        Maximize | None,
        flag("MEASURE", "recall or precision, in place of least cost."),
    ] = None,
    confidence: Annotated[
        float | None, share("Guarantee the floors with this probability, such as 0.95.")
    ] = None,
    exact: Annotated[
        bool, flag(None, "Take the file's own optimum, unsmoothed.", "--exact")
    ] = False,
    rank_by: flags.RankBy = "score",
    by: flags.By = None,
    saving: SaveFlags,
    output: OutputFlags,
    reading: InputFlags,
    coarse: flags.Coarse = False,
    seed: flags.Seed = 0,
) -> None:
    """Choose a threshold for new data, under all your limits at once.

    \b
    Example:
      cutline decide scores.csv --label fraud --score score --fn-cost 100 \\
        --fp-cost 5 --min-recall 0.7 --confidence 0.95 --save policy.json
    """
    check_targets([file], saving.save, output.report)
    decision = cutline.decide(
        label,
        score,
        costs=costs.costs(),
        min_precision=min_precision,
        min_recall=min_recall,
        max_fpr=max_fpr,
        max_alerts=max_alerts,
        maximize=maximize,
        confidence=confidence,
        exact=exact,
        rank_by=rank_by,
        by=by,
        coarse=coarse,
        seed=seed,
        **reading.inputs(file),
    )
    saving.write(decision)
    show(decision, output, [saving.save])
