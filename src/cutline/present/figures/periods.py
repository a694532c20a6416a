"""What charts over time share."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.assessment.monitoring.periods import YOUNG
from cutline.core.messages.wording import listing
from cutline.core.numeric.arrays import Floats, Integers, ratio
from cutline.present.chart import BLUE, Chart, Spec, tint
from cutline.present.figures.axes import axis, money_axis, share_axis
from cutline.present.figures.traces import bars, line, reference
from cutline.present.wording.names import rounding_remark
from cutline.present.wording.periods import period_name
from cutline.results.context import Context

if TYPE_CHECKING:
    import polars as pl

#: A chart shows this many periods at most: the latest.
MOST_PERIODS = 2_000
_MOST_BARS, _MOST_MARKERS, _MOST_TICKS = 100, 60, 4
#: A trend over many periods is drawn through about this many stretches of them.
_STRETCHES = 25

_LENGTHS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_DATES = {"hour": "%H:00<br>%d %b", "month": "%b<br>%Y", "quarter": "%b<br>%Y", "year": "%Y"}


@dataclass(frozen=True)
class Timeline:
    """The latest periods of a table, with a blank at each end of every stretch that has no rows."""

    periods: "pl.DataFrame"
    per: str
    starts: list[datetime.date]
    #: The row of `periods` at each start, or -1 for a blank.
    rows: Integers
    #: The end of a caption, on periods that are not drawn, or only partly covered.
    remark: str

    @classmethod
    def of(cls, table: "pl.DataFrame", per: str) -> "Timeline":
        """Return the timeline of a table with a column "period"."""
        periods = table.tail(MOST_PERIODS)
        own = periods["period"]
        beside = (own.dt.offset_by(sign + _LENGTHS[per]).to_list() for sign in ("-", ""))
        blanks = {start for starts in beside for start in starts if own[0] < start < own[-1]}
        placed = [(start, row) for row, start in enumerate(own)]
        placed = sorted(placed + [(start, -1) for start in blanks - set(own)])
        remark = ""
        if table.height > MOST_PERIODS:
            remark = f" Only the latest {MOST_PERIODS:,} are drawn."
        if "partial" in periods.columns and periods["partial"].any():
            names = [period_name(start, per) for start in own.filter(periods["partial"])]
            remark += f" The rows cover only part of {listing(names)}."
        starts, rows = zip(*placed, strict=True)
        return cls(periods, per, list(starts), np.array(rows), remark)

    def spaced(self, values: Any) -> Floats:
        """Return one value, or one row of them, for each period, with `nan` at the blanks."""
        spaced = np.asarray(values, dtype=float)[self.rows]
        spaced[self.rows < 0] = np.nan
        return spaced

    @property
    def axis(self) -> Spec:
        """An axis of dates, whose few ticks stand on periods, the first and the last among them."""
        own = self.periods["period"]
        times = own.to_physical().to_numpy().astype(float)
        most = len(times) if len(times) <= _MOST_TICKS + 1 else _MOST_TICKS
        wanted = np.linspace(times[0], times[-1], most)
        room = (times[-1] - times[0]) / (_MOST_TICKS + 1)
        ticks = [len(times) - 1]
        for tick in (int(np.abs(times - time).argmin()) for time in wanted[::-1]):
            clear = tick == 0 or times[tick] - times[0] >= room
            if clear and times[ticks[-1]] - times[tick] >= max(room, 1):
                ticks.append(tick)
        return axis(
            "",
            type="date",
            showgrid=False,
            tickvals=own.gather(ticks[::-1]).to_list(),
            tickformat=_DATES.get(self.per, "%d %b<br>%Y"),
            hoverformat="%a %d %b %Y %H:00" if self.per == "hour" else "%a %d %b %Y",
            ticks="outside",
            tickangle=0,
            ticklabeloverflow="allow",
        )

    def layout(self, yaxis: Spec, **more: Any) -> Spec:
        """Return the layout of a chart over time."""
        margin = {"l": 64, "r": 26, "t": 34, "b": 46}
        return {"xaxis": self.axis, "yaxis": yaxis, "margin": margin, **more}

    def stack(self, name: str, values: Any, colour: str, **more: Any) -> Spec:
        """Return one layer of stacked bars, or of areas where bars would be too thin to see."""
        if self.periods.height <= _MOST_BARS:
            return bars(name, self.starts, self.spaced(values), colour, **more)
        area = {"mode": "none", "stackgroup": "all", "fillcolor": tint(colour, 0.85)}
        return line(name, self.starts, self.spaced(values), colour, shape="hvh", **area, **more)

    @property
    def mode(self) -> str:
        """How to draw a line through the periods: with a dot for each, where there are few."""
        return "lines+markers" if self.stretch == 1 else "lines"

    @property
    def stretch(self) -> int:
        """How many periods a trend pools, where a line through each one would be a scribble."""
        return 1 if self.periods.height < _MOST_MARKERS else -(-self.periods.height // _STRETCHES)

    def trend(
        self, name: str, values: Any, colour: str, weights: Any = 1, **more: Any
    ) -> list[Spec]:
        """Return a line through the periods, or their faint dots and a line through their means."""
        each = line(name, self.starts, self.spaced(values), colour, mode="lines+markers", **more)
        if self.stretch == 1:
            return [each]
        values = np.asarray(values, dtype=float)
        weights = np.where(np.isfinite(values), weights, 0)
        sums, sizes = (
            np.convolve(terms, np.ones(self.stretch), "same")
            for terms in (np.where(weights > 0, values, 0) * weights, weights)
        )
        mean = line(name, self.starts, self.spaced(ratio(sums, sizes)), colour, **more)
        faint = {"mode": "markers", "marker": {"size": 3, "color": tint(colour, 0.35)}}
        return [each | faint | {"showlegend": False}, mean | {"hoverinfo": "skip"}]

    @property
    def trend_remark(self) -> str:
        """The end of a caption, which says what the lines of `trend` are."""
        if self.stretch == 1:
            return self.remark
        pooled = f" Each dot is one {self.per}, and a line pools {self.stretch} at a time."
        return pooled + self.remark


def cost_by_period(timeline: Timeline, context: Context, remark: str = "") -> Chart:
    """Return the chart of what each period cost."""
    per = timeline.per
    return Chart(
        f"Cost, {per} by {per}",
        f"What the misses and false alarms cost each {per}.{timeline.remark}{remark}"
        + rounding_remark(context),
        [timeline.stack("Cost", context.rounded(timeline.periods["cost"]), BLUE, uid="cost")],
        timeline.layout(money_axis("Cost"), showlegend=False),
        wide=True,
    )


def completeness_charts(table: "pl.DataFrame", per: str) -> dict[str, Chart]:
    """Return the chart of how many of each period's labels are in, unless all of them are."""
    if not (table["complete"] < 1).any():
        return {}
    timeline = Timeline.of(table, per)
    ends = [timeline.starts[0], timeline.starts[-1]]
    chart = Chart(
        "How complete are the labels?",
        f"The share of each {per}’s real cases that should have been reported by now. Its figures "
        "are scaled up from those, so the lower the share, the less sure they are.",
        [
            timeline.stack("Reported", timeline.periods["complete"], BLUE),
            reference("Too few to judge alone", ends, [YOUNG] * 2),
        ],
        timeline.layout(share_axis("Share")),
        wide=True,
    )
    return {"labels": chart}
