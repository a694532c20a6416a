"""An answer as one HTML page that needs no server and no network."""

import html
import os
from importlib import import_module

from cutline.core.atomic import replacing
from cutline.core.result import Answer
from cutline.present.report.render import render


def as_html(answer: Answer) -> str:
    """Return an answer's page. Each kind of answer has a module here, named as its class."""
    return render(import_module(f"{__name__}.{type(answer).__name__.lower()}").page(answer))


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
