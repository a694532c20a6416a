"""Keeping texts clear of each other, on axes of any size."""

import textwrap
from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from cutline.present.plotting.text import smaller

#: The names of rows may take this share of the axes' width.
_NAMES = 0.5
#: The least gap between texts that stand side by side, in points.
_GAP = 4


def narrow_names(ax: Axes) -> None:
    """Set long names of rows in smaller type, so that they leave room for the data."""
    names, most = ax.get_yticklabels(), _NAMES * ax.bbox.width
    _shrink(names, lambda: all(name.get_window_extent().width <= most for name in names))


def wrap(text: Text, length: float) -> None:
    """Break a title or a label into even lines, none longer than a length in pixels."""
    words, is_upright = text.get_text(), text.get_rotation() == 90
    widths = range(1, len(words) + 1)
    wrappings = [textwrap.wrap(words, width, break_long_words=False) for width in widths]
    evenest = {len(lines): lines for lines in reversed(wrappings)}
    for count in sorted(evenest):
        text.set_text("\n".join(evenest[count]))
        box = text.get_window_extent()
        if (box.height if is_upright else box.width) <= length:
            return


def spread_ticks(axis: Axis) -> None:
    """Have fewer ticks where their labels touch or, if each one is needed, smaller labels."""
    locator = axis.get_major_locator()
    if not isinstance(locator, MaxNLocator):
        spread(axis.get_ticklabels())
        return
    for bins in range(len(locator()) - 2, 1, -1):
        if _are_apart(axis.get_ticklabels()):
            return
        locator.set_params(nbins=bins)


def spread(texts: Sequence[Text]) -> None:
    """Set texts in smaller type until none touches another."""
    _shrink(texts, lambda: _are_apart(texts))


def _shrink(texts: Sequence[Text], fits: Callable[[], bool]) -> None:
    sizes = [text.get_fontproperties().get_size_in_points() for text in texts]
    for smallest in smaller(min(sizes, default=0)):
        for text, size in zip(texts, sizes, strict=True):
            text.set_fontsize(size * smallest / min(sizes))
        if fits():
            return


def _are_apart(texts: Sequence[Text]) -> bool:
    boxes = [text.get_window_extent().padded(_GAP / 2 * text.figure.dpi / 72, 0) for text in texts]
    return not any(box.count_overlaps(boxes[:at]) for at, box in enumerate(boxes))
