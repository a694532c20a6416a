"""`cutline queue`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, LabelFlags, OutputFlags, SaveFlags, flag, share
from cutline.cli.output import show_answer
from cutline.results.recommendation import shown_with


def queue(
    *,
    file: flags.File,
    label: flags.Label,
    score: flags.Score,
    time: flags.Time,
    capacity: Annotated[str, flag("K", "Cases a period: 30, or mon-fri=30,sat-sun=10.")],
    periods: flags.PeriodFlags,
    costs: CostFlags,
    skip_caught: flags.SkipCaught = False,
    threshold: Annotated[float | None, flag("T", "Queue only scores that reach T.")] = None,
    rank_by: flags.RankBy = "score",
    by: flags.By = None,
    min_precision: Annotated[float | None, share("Mark segments under this precision.")] = None,
    min_recall: Annotated[float | None, share("Mark segments under this recall.")] = None,
    live: flags.SaveLive = False,
    model: flags.Model = None,
    sample: flags.SampleFlags,
    saving: SaveFlags,
    output: OutputFlags,
    reading: LabelFlags,
) -> None:
    """Evaluate a team that checks so many cases a day.

    \b
    Example:
      cutline queue payments.csv --label fraud --score score --time paid_at \\
        --capacity 50 --fn-cost amount --fp-cost 5 --rank-by expected-loss
    """
    answer = cutline.queue(
        label,
        score,
        time=time,
        capacity=flags.capacity(capacity),
        costs=costs.costs(),
        threshold=threshold,
        skip_caught=skip_caught,
        rank_by=rank_by,
        by=by,
        min_precision=min_precision,
        min_recall=min_recall,
        **vars(periods),
        model=model,
        **sample.arguments(),
        **reading.inputs(file),
    )
    policy = answer.policy.live() if live else None
    answer = shown_with(answer, policy) if policy else answer
    saved = saving.write(answer, policy)
    show_answer(answer, output, [saved], saving)
