"""A figure as plain data, and the look that all of them share."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from cutline.core.messages.names import apart
from cutline.core.messages.numbers import PLAIN, Money
from cutline.core.output.result import plain

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Spec: TypeAlias = dict[str, Any]

# Okabe and Ito's colour-blind-safe hues, at a lightness that shows on white and on near-black.
BLUE, ORANGE, GREEN, PURPLE, GOLD = "#2b7bd6", "#d9620f", "#0a9a78", "#b565a7", "#a8860b"
GREY = "#808a99"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, GOLD, "#1aa7c4", "#d23f57")
DASHES = ("solid", "dash", "dashdot", "longdash")

_FONT = '-apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
#: The size of a chart's usual text, and the width of its usual line, in pixels.
FONT_SIZE, LINE_WIDTH = 12, 2.2
LONGEST_LABEL = 32
#: Marks an axis that gets the currency.
OF_MONEY = "of_money"


@dataclass(frozen=True)
class Chart:
    """Plotly traces and their layout, with a caption that explains the terms on the axes."""

    title: str
    caption: str
    traces: Sequence[Spec]
    layout: Spec
    #: Whether it takes a whole row of the page.
    wide: bool = False
    #: Whether it has nothing to draw until a page is given costs or a threshold.
    is_blank: bool = False

    def spec(self, money: Money = PLAIN) -> Spec:
        """Return the figure in strict JSON's types, as plotly.js takes it."""
        look = {
            "font": {"family": _FONT, "size": FONT_SIZE, "color": "#4a5565"},
            "margin": {"l": 64, "r": 14, "t": 34, "b": 46},
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1.02,
                "yanchor": "bottom",
                "traceorder": "normal",
                "maxheight": 2000,
            },
            "hovermode": "closest",
            "hoverlabel": {"bgcolor": "#1b2433", "font": {"color": "#ffffff"}},
        }
        # Plotly would put a trace's name beside its label, cut short and on a clear ground.
        hover = {"hovertemplate": "%{fullData.name}<br>%{x}: <b>%{y}</b><extra></extra>"}
        traces = [trace if "hoverinfo" in trace else hover | trace for trace in self.traces]
        layout = plain(look | self.layout)
        for own in (layout["xaxis"], layout["yaxis"]):
            if own.pop(OF_MONEY, False):
                own["tickprefix"], own["ticksuffix"] = map(literal, money.affixes)
        return {"data": plain(traces), "layout": layout}

    def figure(self, money: Money = PLAIN) -> "Figure":
        """Return the figure with its title, to stand on its own."""
        from plotly.graph_objects import Figure

        spec = self.spec(money)
        spec["layout"] |= {"template": "none", "title": {"text": literal(self.title), "x": 0.01}}
        spec["layout"]["margin"]["t"] = 100
        return Figure(spec)


def literal(text: str) -> str:
    """Escape text so that Plotly reads no tag, template or formula in it.

    >>> literal("<b>50%{x}</b> & $y$")
    '&lt;b&gt;50&#37;{x}&lt;/b&gt; &amp; &#36;y&#36;'
    """
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def labels(names: Iterable[str], width: int = LONGEST_LABEL) -> dict[str, str]:
    """Return users' names as labels: literal, short enough for a legend, and still distinct."""
    return {name: literal(short) for name, short in apart(names, width).items()}


def tint(colour: str, opacity: float) -> str:
    """Return a colour that lets the page show through.

    >>> tint("#ff8000", 0.5)
    'rgba(255,128,0,0.5)'
    """
    return f"rgba({','.join(map(str, bytes.fromhex(colour[1:])))},{opacity})"
