"""An answer as charts."""

from functools import singledispatch

from cutline.present.figures import (
    backtest,
    comparison,
    decision,
    evaluation,
    queue,
    review,
    segmented,
    triage,
)
from cutline.present.figures.chart import Chart
from cutline.results.answer import Answer


@singledispatch
def charts(answer: Answer) -> dict[str, Chart]:
    """Return an answer's charts by name, with what it found marked on them."""
    raise NotImplementedError(type(answer))


for module in (backtest, comparison, decision, evaluation, queue, review, segmented, triage):
    charts.register(module.charts)
