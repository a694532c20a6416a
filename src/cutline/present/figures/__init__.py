"""Each answer's Plotly figures. Notebooks and the report draw the same definitions."""

from importlib import import_module
from typing import TYPE_CHECKING

from cutline.core.result import Answer
from cutline.present.figures.chart import Chart

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def charts(answer: Answer) -> dict[str, Chart]:
    """Return an answer's charts. Each kind of answer has a module here, named as its class."""
    module = import_module(f"{__name__}.{type(answer).__name__.lower()}")
    found: dict[str, Chart] = module.charts(answer)
    return found


def figures(answer: Answer) -> dict[str, "Figure"]:
    """Return an answer's figures by name, with what it found marked on them."""
    return {name: chart.figure() for name, chart in charts(answer).items()}
