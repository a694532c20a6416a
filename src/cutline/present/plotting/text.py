"""A chart's words, as Matplotlib is to show them."""

import html
import re
from collections.abc import Iterable, Iterator

from matplotlib.font_manager import get_font_names
from matplotlib.text import Text

#: Fonts for the characters that a style's own font lacks: Matplotlib's, which has ₩, and then
#: those with Hangul on Windows, macOS and Linux.
_FALLBACKS = (
    "DejaVu Sans",
    "Malgun Gothic",
    "Apple SD Gothic Neo",
    "AppleGothic",
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",
    "Noto Sans KR",
    "NanumGothic",
)
#: In points.
_SMALLEST = 5


def from_markup(markup: str) -> str:
    r"""Return Plotly's text with no tags or entities, and with no formula for Matplotlib to read.

    >>> from_markup("&lt;b&gt;<br><b>&#36;5</b>")
    '<b>\n\\$5'
    """
    untagged = re.sub("</?b>", "", markup).replace("<br>", "\n")
    return html.unescape(untagged).replace("$", r"\$")


def typeset(texts: Iterable[Text]) -> None:
    """Give texts fonts to fall back on, and have their escaped dollars read under any style."""
    # Matplotlib logs a warning for a font that is not installed, each time that it draws a text.
    installed = set(get_font_names())
    fallbacks = [family for family in _FALLBACKS if family in installed]
    for text in texts:
        families = list(dict.fromkeys([*text.get_fontfamily(), *fallbacks]))
        text.set(fontfamily=families, usetex=False, parse_math=True)


def smaller(size: float) -> Iterator[float]:
    """Yield a size of type, and then smaller ones for as long as they can be read.

    >>> [round(size, 1) for size in smaller(7)]
    [7, 6.3, 5.7, 5.1]
    """
    yield size
    while (size := 0.9 * size) >= _SMALLEST:
        yield size
