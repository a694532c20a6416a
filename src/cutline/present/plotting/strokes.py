"""Plotly's colours, lines and markers, as the properties of Matplotlib's artists."""

from matplotlib import rcParams
from matplotlib.colors import to_rgba

from cutline.present.chart import LINE_WIDTH, Spec

_DASHES = {
    "solid": "-",
    "dash": "--",
    "dot": (0, (1.6, 1.4)),
    "dashdot": "-.",
    "longdash": (0, (8, 3)),
}
_STEPS = {"linear": "default", "hv": "steps-post", "vh": "steps-pre", "hvh": "steps-mid"}
_SYMBOLS = {"circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v"}


def colour(css: str) -> tuple[float, float, float, float]:
    """Return a colour of a chart as Matplotlib takes it.

    >>> colour("rgba(255,0,51,0.5)")
    (1.0, 0.0, 0.2, 0.5)
    """
    if css.startswith("#"):
        return to_rgba(css)
    red, green, blue, opacity = map(float, css.removeprefix("rgba(").removesuffix(")").split(","))
    return red / 255, green / 255, blue / 255, opacity


def width(pixels: float) -> float:
    """Return a line's width, such that a chart's usual line has the style's usual width."""
    return float(rcParams["lines.linewidth"]) * pixels / LINE_WIDTH


def stroke(line: Spec) -> Spec:
    """Return the properties of a line."""
    return {
        "color": colour(line["color"]),
        "linewidth": width(line.get("width", LINE_WIDTH)),
        "linestyle": _DASHES[line.get("dash", "solid")],
        "drawstyle": _STEPS[line.get("shape", "linear")],
    }


def symbol(marker: Spec, background: object) -> Spec:
    """Return the properties of markers. A solid one is edged in the colour of the `background`."""
    name, ink = marker.get("symbol", "circle"), colour(marker["color"])
    is_open = name.endswith("-open")
    return {
        "marker": _SYMBOLS[name.removesuffix("-open")],
        "markersize": rcParams["lines.markersize"] * marker.get("size", 6) / 9,
        "markerfacecolor": "none" if is_open else ink,
        "markeredgecolor": ink if is_open else background,
        "markeredgewidth": width(marker.get("line", {}).get("width", 0)),
    }
