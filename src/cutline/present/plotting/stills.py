"""Charts as pictures in cutline's own style, for documents and notebooks."""

import base64
import io

from matplotlib import style
from matplotlib.figure import Figure

from cutline.core.messages.numbers import Money
from cutline.present.chart import GREY, Chart, Spec
from cutline.present.plotting.draw import draw, inches_high

_STYLE = {
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "grid.color": "#e8eaed",
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.08,
}


def png(chart: Chart, money: Money) -> bytes:
    """Return a chart on white, 6.5 inches wide, with no title or caption."""
    size = 6.5, inches_high(chart, min(3.4, chart.layout.get("height", 340) / 100))
    return _still(chart, money, size, 200, {"format": "png", "metadata": {"Software": None}})


def thumbnail(chart: Chart, money: Money) -> str:
    """Return a small picture of a chart as a data URL. It is on white, to show on any theme."""
    saving = {"format": "webp", "pil_kwargs": {"lossless": True}}  # A third of a PNG's size.
    picture = _still(chart, money, (4.6, inches_high(chart, 2.8)), 144, saving)
    return f"data:image/webp;base64,{base64.b64encode(picture).decode()}"


def _still(chart: Chart, money: Money, size: tuple[float, float], dpi: int, saving: Spec) -> bytes:
    file = io.BytesIO()
    with style.context(["default", _STYLE]):
        figure = Figure(size, dpi=dpi, layout="constrained")
        draw(chart, money, figure.add_subplot(), titled=False)
        figure.savefig(file, **saving)
    return file.getvalue()
