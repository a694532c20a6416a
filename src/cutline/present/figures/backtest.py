"""A backtest's charts."""

from typing import Any

from cutline.assessment.monitoring.periods import YOUNG
from cutline.core.messages.wording import counted
from cutline.present.chart import BLUE, GREY, ORANGE, Chart
from cutline.present.figures.axes import axis, money_axis, share_axis
from cutline.present.figures.periods import Timeline, completeness_charts
from cutline.present.figures.traces import line, reference
from cutline.present.wording.labels import left_out
from cutline.present.wording.names import rounding_remark
from cutline.results.answer import context_of
from cutline.results.backtest import Backtest


def charts(backtest: Backtest) -> dict[str, Chart]:
    """Return each period under the three ways, what retuning has gained, and the thresholds."""
    found = {"periods": _periods(backtest)}
    if backtest.saving_in == "cost" and not context_of(backtest).never_retuned:
        found["saving"] = _saving(backtest)
    if backtest.periods["threshold"].is_finite().any():
        found["thresholds"] = _thresholds(backtest)
    return found | completeness_charts(backtest.periods, context_of(backtest).plan.every)


def _judged(backtest: Backtest) -> tuple[Any, str]:
    """Return the periods with enough of their labels in, and a remark on the others."""
    table = backtest.periods.filter(backtest.periods["complete"] >= YOUNG)
    table = table if table.height else backtest.periods
    return table, left_out(backtest.periods.height - table.height, context_of(backtest).plan.every)


def _periods(backtest: Backtest) -> Chart:
    every, measure = context_of(backtest).plan.every, backtest.saving_in
    table, young = _judged(backtest)
    timeline = Timeline.of(table, every)
    hindsight, frozen, retuned = (
        timeline.periods[way + measure].to_numpy() for way in ("hindsight_", "frozen_", "")
    )
    if measure == "cost":
        hindsight, frozen, retuned = context_of(backtest).rounded([hindsight, frozen, retuned])
        young += rounding_remark(context_of(backtest))
    scale = (
        money_axis("Cost", rangemode="tozero") if measure == "cost" else share_axis(measure.title())
    )
    return Chart(
        f"{measure.title()}, {every} by {every}",
        f"The retuned rule knows only what came before each {every}. Hindsight knows the {every} "
        "itself, so no real rule can match it." + timeline.trend_remark + young,
        [
            *timeline.trend("With hindsight", hindsight, GREY, dash="dot"),
            *timeline.trend("Frozen", frozen, ORANGE, dash="dash"),
            *timeline.trend("Retuned", retuned, BLUE),
        ],
        timeline.layout(scale),
        wide=True,
    )


def _saving(backtest: Backtest) -> Chart:
    """Add up every period, as the advice does, even one whose labels are mostly still to come."""
    table, every = backtest.periods, context_of(backtest).plan.every
    young = table.height - _judged(backtest)[0].height
    timeline = Timeline.of(table, every)
    starts = timeline.periods["period"].to_list()
    saved = (table["frozen_cost"] - table["cost"]).cum_sum().tail(len(starts))
    return Chart(
        "What retuning has saved so far",
        "The frozen rule’s cost less the retuned rule’s, added up. It climbs while the world moves "
        "away from the first rule."
        + timeline.remark
        + (
            f" It holds an estimate for {counted(young, every)} with few labels in."
            if young
            else ""
        )
        + rounding_remark(context_of(backtest)),
        [
            reference("No saving", [starts[0], starts[-1]], [0, 0]),
            line("Saved", starts, context_of(backtest).rounded(saved), BLUE, mode=timeline.mode),
        ],
        timeline.layout(money_axis("Saved"), showlegend=False),
    )


def _thresholds(backtest: Backtest) -> Chart:
    timeline = Timeline.of(backtest.periods, context_of(backtest).plan.every)
    return Chart(
        "The retuned threshold",
        "A steady trend is a world that moves. Jumps back and forth are noise, which a longer "
        "window calms. A gap means flag nothing." + timeline.trend_remark,
        timeline.trend(
            "Threshold", context_of(backtest).shown(timeline.periods["threshold"]), BLUE
        ),
        timeline.layout(axis("Threshold"), showlegend=False),
    )
