"""A backtest's charts."""

import numpy as np

from cutline.assessment.periods import YOUNG
from cutline.present.figures.chart import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    amount_axis,
    axis,
    line,
    reference,
    share_axis,
)
from cutline.present.figures.periods import time_axis
from cutline.present.wording.labels import left_out
from cutline.results.backtest import Backtest

_MOST_MARKERS = 60


def charts(backtest: Backtest) -> dict[str, Chart]:
    """Return each period under the three ways, what retuning has gained, and the thresholds."""
    found = {"periods": _periods(backtest)}
    if backtest.saving_in == "cost":
        found["saving"] = _saving(backtest)
    if backtest.periods["threshold"].is_finite().any():
        found["thresholds"] = _thresholds(backtest)
    return found


def _periods(backtest: Backtest) -> Chart:
    every, measure = backtest.plan.every, backtest.saving_in
    table = backtest.periods.filter(backtest.periods["complete"] >= YOUNG)
    table = table if table.height else backtest.periods
    starts, mode = table["period"].to_list(), _mode(backtest)
    scale = (
        amount_axis("Cost", rangemode="tozero")
        if measure == "cost"
        else share_axis(measure.title())
    )
    return Chart(
        f"{measure.title()}, {every} by {every}",
        f"The retuned rule knows only what came before each {every}. Hindsight knows the {every} "
        "itself, so no real rule can match it."
        + left_out(backtest.periods.height - table.height, every),
        [
            line(
                "With hindsight",
                starts,
                table[f"hindsight_{measure}"].to_numpy(),
                GREY,
                dash="dot",
                mode=mode,
            ),
            line(
                "Frozen",
                starts,
                table[f"frozen_{measure}"].to_numpy(),
                ORANGE,
                dash="dash",
                mode=mode,
            ),
            line("Retuned", starts, table[measure].to_numpy(), BLUE, mode=mode),
        ],
        {"xaxis": time_axis(starts, every), "yaxis": scale},
        wide=True,
    )


def _saving(backtest: Backtest) -> Chart:
    table, every = backtest.periods, backtest.plan.every
    starts, saved = table["period"].to_list(), (table["frozen_cost"] - table["cost"]).cum_sum()
    return Chart(
        "What retuning has saved so far",
        "The frozen rule's cost less the retuned rule's, added up. It climbs while the world moves "
        "away from the first rule.",
        [
            reference("No saving", [starts[0], starts[-1]], [0, 0]),
            line("Saved", starts, saved.to_numpy(), BLUE, mode=_mode(backtest)),
        ],
        {"xaxis": time_axis(starts, every), "yaxis": amount_axis("Saved"), "showlegend": False},
    )


def _thresholds(backtest: Backtest) -> Chart:
    table, every = backtest.periods, backtest.plan.every
    starts, thresholds = table["period"].to_list(), table["threshold"].to_numpy()
    return Chart(
        "The retuned threshold",
        "A steady trend is a world that moves. Jumps back and forth are noise, which a longer "
        "window calms. A gap means flag nothing.",
        [line("Threshold", starts, np.asarray(thresholds), BLUE, mode=_mode(backtest))],
        {"xaxis": time_axis(starts, every), "yaxis": axis("Threshold"), "showlegend": False},
    )


def _mode(backtest: Backtest) -> str:
    return "lines+markers" if backtest.periods.height < _MOST_MARKERS else "lines"
