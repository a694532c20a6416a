"""Putting a page's text, styles, scripts and data into one file."""

import base64
import gzip
import json
from functools import cache
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.result import plain
from cutline.present.document import Table
from cutline.present.report.page import Page
from cutline.version import __version__

#: A table can have a row for each segment or period, and a page must stay small.
MOST_TABLE_ROWS = 400

_FILES = resources.files(__package__)
_STYLES = ("base", "summary", "controls", "content", "print")


def render(page: Page) -> str:
    """Return the page as HTML."""
    data = {
        "charts": {name: chart.spec() for name, chart in page.charts.items()},
        "kind": page.live and page.live.kind,
        "live": page.live and plain(page.live.data),
    }
    return _template().render(page=page, data=_packed(json.dumps(data, allow_nan=False).encode()))


def floats(values: Floats) -> str:
    """Encode numbers with every bit, infinities too, for `floats` in scripts/packed.js."""
    return _base64(np.asarray(values, dtype="<f8").tobytes())


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.get_template("page.html", globals=_assets())


def _assets() -> dict[str, Any]:
    plotly = resources.files("plotly") / "package_data" / "plotly.min.js"
    modules = {
        f"cutline/{script.name}": f"data:text/javascript;base64,{_base64(script.read_bytes())}"
        for script in (_FILES / "scripts").iterdir()
        if script.name.endswith(".js")
    }
    return {
        "styles": [(_FILES / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES],
        "import_map": {"imports": modules},
        "plotly": _packed(plotly.read_bytes()),
        "version": __version__,
        "most_rows": MOST_TABLE_ROWS,
    }


def _packed(content: bytes) -> str:
    return _base64(gzip.compress(content, compresslevel=6, mtime=0))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
