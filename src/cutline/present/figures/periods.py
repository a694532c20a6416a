"""What charts over time share."""

import datetime
from collections.abc import Sequence
from typing import Any

from cutline.present.figures.chart import Spec, axis, bars, line, tint

#: A chart shows this many periods at most: the latest.
MOST_PERIODS = 2_000
_MOST_BARS = 100


def time_axis(starts: Sequence[datetime.date], per: str) -> Spec:
    """Return an axis of dates, with no ticks inside a period."""
    few = len(starts) <= 8
    style = {"hour": "%d %b %H:00", "month": "%b %Y", "quarter": "%b %Y", "year": "%Y"}.get(
        per, "%d %b"
    )
    ticks = {"tickvals": starts, "tickformat": style} if few else {}
    return axis(per.title(), type="date", showgrid=False, automargin=True, **ticks)


def stack(
    name: str, starts: Sequence[datetime.date], values: Any, colour: str, **more: Any
) -> Spec:
    """Return one layer of stacked bars, or of areas where bars would be too thin to see."""
    if len(starts) <= _MOST_BARS:
        return bars(name, starts, values, colour, **more)
    area = {"mode": "none", "stackgroup": "all", "fillcolor": tint(colour, 0.85)}
    return line(name, starts, values, colour, shape="hvh", **area, **more)


def latest_only(periods: int) -> str:
    """Return the end of a caption, which says so if earlier periods are not drawn."""
    return f" Only the latest {MOST_PERIODS:,} are drawn." * (periods > MOST_PERIODS)
