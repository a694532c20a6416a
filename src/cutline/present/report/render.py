"""Putting a page's text, styles, scripts and data into one file."""

import base64
import gzip
import json
from dataclasses import asdict
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from cutline.core.messages.numbers import Money
from cutline.core.output.result import plain
from cutline.metrics.disclosure import rows_are_hidden
from cutline.present.document import Table
from cutline.present.report.page import Page
from cutline.present.report.widths import MOST_TABLE_ROWS, bands
from cutline.present.wording.what_if import SENTENCES
from cutline.version import __version__

_FILES = resources.files(__package__)
_STYLES = ("base", "summary", "controls", "content", "print")


def render(page: Page, money: Money) -> str:
    """Return the page as HTML."""
    data: dict[str, Any] = {
        "charts": {name: chart.spec(money) for name, chart in page.charts.items()}
    }
    if live := page.document.controls and page.document.controls():
        data |= {
            "kind": live.kind,
            "controls": list(map(asdict, live.controls)),
            "command": asdict(live.command),
            "sentences": {**SENTENCES, **live.sentences},
            "live": plain(live.data),
        }
    packed = _packed(json.dumps(data, allow_nan=False).encode())
    template = templates().get_template("page.html")
    return template.render(
        page=page,
        document=page.document,
        live=live,
        data=packed,
        hides_rows=rows_are_hidden(),
        **_assets(),
    )


@cache
def templates() -> jinja2.Environment:
    """Return the templates, which escape all text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.filters["bands"] = bands
    environment.globals["most_rows"] = MOST_TABLE_ROWS
    return environment


@cache
def _assets() -> dict[str, Any]:
    from plotly.offline import get_plotlyjs

    modules = {
        f"cutline/{script.name}": f"data:text/javascript;base64,{_base64(script.read_bytes())}"
        for script in (_FILES / "scripts").iterdir()
        if script.name.endswith(".js")
    }
    return {
        "styles": [(_FILES / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES],
        "import_map": {"imports": modules},
        "plotly": _packed(get_plotlyjs().encode()),
        "version": __version__,
    }


def _packed(content: bytes) -> str:
    return _base64(gzip.compress(content, compresslevel=6, mtime=0))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
