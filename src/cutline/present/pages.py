"""An answer's page, its figures and its plots, and its summary in a notebook."""

from typing import TYPE_CHECKING, Any

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import quote
from cutline.metrics.disclosure import hiding_rows
from cutline.present.documents import document_of
from cutline.present.report.page import Page
from cutline.present.report.render import templates
from cutline.present.terminal import layout
from cutline.results.answer import Answer, context_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from plotly.graph_objects import Figure

_STILLS = 2


def page(answer: Answer[Any]) -> Page:
    """Return what an answer's page holds."""
    return Page.of(document_of(answer), context_of(answer).origin)


def figures(answer: Answer[Any]) -> dict[str, "Figure"]:
    """Return an answer's charts as Plotly figures."""
    charts, money = document_of(answer).charts(), context_of(answer).money
    return {name: chart.figure(money) for name, chart in charts.items() if not chart.is_blank}


def plot(answer: Answer[Any], name: str | None, ax: "Axes | None") -> "Axes":
    """Draw one of an answer's charts with Matplotlib: the main one, unless another is named."""
    from cutline.present.plotting.draw import check_axes, draw, new_axes

    check_axes(name, ax)
    charts = document_of(answer).pictures()
    if not charts:
        raise InputError("This answer has no figure to plot. Print it to see what it lacks.")
    if name is None:
        name = next(iter(charts))
    if not isinstance(name, str) or name not in charts:
        names = ", ".join(map(quote, charts))
        raise InputError(f"This answer has no figure {quote(name)}.\nName one of these: {names}.")
    ax = new_axes(charts[name]) if ax is None else ax
    draw(charts[name], context_of(answer).money, ax)
    return ax


def inline(answer: Answer[Any]) -> str:
    """Return the page's first screen and two of its charts, with no script, for a notebook."""
    from cutline.present.plotting.stills import thumbnail

    with hiding_rows():  # A notebook's file keeps its output, and is sent on too.
        content = page(answer)
        charts = list(content.document.pictures().values())[:_STILLS]
    text = layout([*content.featured, *content.details])
    stills = [(chart, thumbnail(chart, context_of(answer).money)) for chart in charts]
    template = templates().get_template("notebook.html")
    return template.render(page=content, document=content.document, stills=stills, text=text)
