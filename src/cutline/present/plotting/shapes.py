"""The boxes, bands and upright lines of a chart's layout."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from cutline.present.chart import GREY, Spec
from cutline.present.plotting.strokes import colour, stroke


def draw_shape(ax: Axes, shape: Spec) -> Artist:
    """Draw a shape behind the traces. It has no effect on the range of the axes."""
    x0, x1, y0, y1 = (shape[key] for key in ("x0", "x1", "y0", "y1"))
    line = stroke({"color": GREY} | shape["line"])
    place: Spec = {"transform": ax.get_xaxis_transform() if "yref" in shape else ax.transData}
    if shape["type"] == "line":
        return ax.add_artist(Line2D([x0, x1], [y0, y1], **line, **place))
    look: Spec = {"edgecolor": line["color"], "linewidth": line["linewidth"], "zorder": 0.4}
    fill = colour(shape["fillcolor"])
    return ax.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, facecolor=fill, **look, **place))
