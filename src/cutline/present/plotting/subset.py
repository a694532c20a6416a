"""The part of Plotly's figure reference that can be drawn. A chart may use no more."""

from cutline.present.chart import Spec

#: What only a page has a use for: its hovering, its script, its own look and its pixels.
_OF_A_PAGE = (
    "hoverinfo hovertemplate hovertext hoverformat hovermode hoverlabel fixedrange uid font legend "
    "margin height automargin standoff ticklabelstandoff ticklabelshift ticklabeloverflow "
    "gridcolor ticks ticklabelposition"
)
_AXIS = (
    "title type range rangemode autorange side showgrid zeroline zerolinecolor zerolinewidth "
    "tickvals ticktext tickformat tickprefix ticksuffix tickangle showline dtick "
    "separatethousands exponentformat"
)
_WHISKERS = "symmetric array arrayminus color thickness width"

#: The keys that are drawn, by a trace's type or by the key that holds them.
_DRAWN = {
    "scatter": "type name showlegend x y mode line marker text textfont fill fillcolor stackgroup "
    "cliponaxis error_x error_y",
    "bar": "type name showlegend x y marker",
    "waterfall": "type name x y orientation measure connector increasing decreasing totals",
    "layout": "xaxis yaxis shapes showlegend barmode bargap waterfallgap",
    "shapes": "type name showlegend x0 x1 y0 y1 yref layer line fillcolor",
    "xaxis": _AXIS,
    "yaxis": _AXIS,
    "title": "text",
    "line": "color width dash shape",
    "marker": "color size symbol line",
    "textfont": "size",
    "error_x": _WHISKERS,
    "error_y": _WHISKERS,
    "connector": "line",
    "increasing": "marker",
    "decreasing": "marker",
    "totals": "marker",
}

#: The values that are drawn, of keys that choose among several of Plotly's.
_CHOICES = {
    "type": ("scatter", "bar", "waterfall", "rect", "line", "log", "date"),
    "mode": ("lines", "markers", "lines+markers", "text", "none"),
    "fill": ("toself",),
    "orientation": ("h",),
    "barmode": ("stack",),
    "symmetric": (False,),
    "yref": ("paper",),
    "layer": ("below",),
    "rangemode": ("tozero",),
    "autorange": ("reversed",),
    "side": ("top",),
    "showline": (False,),
    "dtick": (1,),
    "separatethousands": (True,),
    "exponentformat": ("none",),
}


def check(spec: Spec) -> None:
    """Refuse a figure with anything in it that a picture would leave out."""
    for trace in spec["data"]:
        _check(trace, trace["type"])
    _check(spec["layout"], "layout")


def _check(part: Spec, kind: str) -> None:
    if kind not in _DRAWN:
        raise NotImplementedError(f"A picture cannot draw a chart's {kind}.")
    for key, value in part.items():
        if key in _OF_A_PAGE.split():
            continue
        if key not in _DRAWN[kind].split() or value not in _CHOICES.get(key, [value]):
            raise NotImplementedError(f"A picture cannot draw {key}={value!r} in a chart's {kind}.")
        for inner in value if key == "shapes" else [value]:
            if isinstance(inner, dict):
                _check(inner, key)
