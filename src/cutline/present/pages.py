"""An answer as one HTML page that needs no server and no network."""

import html
import os
from functools import singledispatch

from cutline.core.atomic import replacing
from cutline.present.report import (
    backtest,
    comparison,
    decision,
    evaluation,
    queue,
    review,
    segmented,
    triage,
)
from cutline.present.report.page import Page
from cutline.present.report.render import render
from cutline.results.answer import Answer


@singledispatch
def page(answer: Answer) -> Page:
    """Return what an answer's page holds."""
    raise NotImplementedError(type(answer))


for module in (backtest, comparison, decision, evaluation, queue, review, segmented, triage):
    page.register(module.page)


def as_html(answer: Answer) -> str:
    """Return an answer's page."""
    return render(page(answer))


def write(answer: Answer, path: str | os.PathLike[str]) -> None:
    """Write an answer's page, whole or not at all."""
    text = as_html(answer)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")


def inline(answer: Answer) -> str:
    """Return the page in a frame, so that it and a notebook cannot disturb each other."""
    return (
        '<iframe title="cutline report" sandbox="allow-scripts" allow="clipboard-write" '
        'style="width:100%;height:860px;border:0" '
        f'srcdoc="{html.escape(as_html(answer))}"></iframe>'
    )
