"""`cutline compare`."""

from typing import Annotated

import cutline
from cutline.cli import flags
from cutline.cli.flags import CostFlags, InputFlags, OutputFlags, flag
from cutline.cli.output import check_targets, show


def compare(
    *,
    file: flags.File,
    label: flags.Label,
    score: Annotated[list[str], flag("COL", "A model's column of scores. Give two or more.")],
    costs: CostFlags,
    top_k: Annotated[float | None, flag("K", "Compare recall at this many alerts.")] = None,
    output: OutputFlags,
    reading: InputFlags,
    seed: flags.Seed = 0,
) -> None:
    """Say which of several models is better, or that the data cannot tell.

    \b
    Example:
      cutline compare scores.csv --label fraud --score old --score new \\
        --fn-cost 100 --fp-cost 5
    """
    check_targets([file], output.report)
    inputs = reading.inputs(file)
    show(
        cutline.compare(label, score, costs=costs.costs(), top_k=top_k, seed=seed, **inputs), output
    )
