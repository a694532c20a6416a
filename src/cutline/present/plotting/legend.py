"""A legend under the axes, where it covers no data."""

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import offset_copy

from cutline.present.chart import Spec
from cutline.present.plotting.text import from_markup, smaller, typeset

#: Matplotlib's legends leave out a label that starts with this.
HIDDEN = "_"
_ZERO_WIDTH_SPACE = "\u200b"
_MOST_COLUMNS = 6
#: The share of the axes' height that a legend may take from it.
_MOST_HEIGHT = 0.3
_COMPACT: Spec = {
    "frameon": False,
    "borderpad": 0,
    "labelspacing": 0.3,
    "columnspacing": 1.2,
    "handlelength": 1.7,
    "handletextpad": 0.5,
}


def label(part: Spec, layout: Spec) -> str:
    """Return the label for the artist of a trace or a shape, which says if a legend lists it."""
    name = from_markup(part.get("name", ""))
    if not (name and part.get("showlegend", True) and layout.get("showlegend", True)):
        return HIDDEN + name
    return _ZERO_WIDTH_SPACE + name if name.startswith(HIDDEN) else name


def add_legend(ax: Axes) -> None:
    """List each label of the axes once, in few rows, and in smaller type if it needs the room."""
    handles, labels = ax.get_legend_handles_labels()
    named = dict(zip(labels, handles, strict=True))
    if not named:
        return
    ticks = ax.xaxis.get_tightbbox() or ax.bbox
    drop = max(ax.bbox.y0 - ticks.y0, 0) / ax.figure.dpi
    under = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-drop)
    for size in smaller(FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points()):
        for columns in range(min(len(named), _MOST_COLUMNS), 0, -1):
            legend = ax.legend(
                list(named.values()),
                list(named),
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                bbox_transform=under,
                ncols=columns,
                fontsize=size,
                markerscale=rcParams["legend.markerscale"] * min(size / rcParams["font.size"], 1),
                **_COMPACT,
            )
            typeset(legend.get_texts())
            box = legend.get_window_extent()
            if box.width <= ax.bbox.width:
                break
        if box.width <= ax.bbox.width and box.height <= _MOST_HEIGHT * ax.bbox.height:
            return
