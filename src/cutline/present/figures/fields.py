"""The charts that a clinic and a lender each expect, and the saving against today."""

from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np

from cutline.core.messages.numbers import share, typed
from cutline.fitting.calibration import Calibration
from cutline.present.chart import BLUE, ORANGE, PURPLE, Chart, Spec
from cutline.present.figures.axes import ZERO, axis, money_axis, named_rows, share_axis, spanning
from cutline.present.figures.traces import dots, line, reference, whiskers
from cutline.present.wording.calibration import shown_bands
from cutline.present.wording.rules import thresholds_of
from cutline.results.answer import context_of
from cutline.results.decision import Decision
from cutline.results.evaluation import Evaluation
from cutline.results.fields import fields_of
from cutline.results.points import OperatingPoint


def reliability_charts(calibration: Calibration | None) -> dict[str, Chart]:
    """Return the reliability chart, if calibration was checked."""
    if calibration is None or not (calibration.given or calibration.recalibrated):
        return {}
    versions = [
        ("As given", calibration.given, BLUE, "solid"),
        ("Recalibrated", calibration.recalibrated, ORANGE, "dash"),
    ]
    lines = [
        line(name, *shown_bands(bands)[:2], colour, dash=dash, mode="lines+markers")
        | {"name": f"{name} (Brier {share(bands.brier)})"}
        for name, bands, colour, dash in versions
        if bands
    ]
    chart = Chart(
        "Do the scores mean what they say?",
        "Rows in bands of predicted chance, against the share that were real cases. On the "
        "diagonal, a score is a probability. The Brier score is the mean squared error.",
        [reference("Perfect", [0, 1], [0, 1]), *lines],
        {"xaxis": share_axis("Predicted chance"), "yaxis": share_axis("Share that were real")},
    )
    return {"reliability": chart}


def field_charts(answer: Evaluation | Decision) -> dict[str, Chart]:
    """Return the charts of the fields that were asked for, as far as the scores allow them."""
    found = {}
    if "clinic" in fields_of(answer).shown and answer.reliability:
        found["decision_curve"] = _decision_curve(answer)
        found |= reliability_charts(Calibration(answer.reliability, None))
    if "lending" in fields_of(answer).shown:
        found["cutoffs"] = _cutoffs(answer)
    return found


def _decision_curve(answer: Evaluation | Decision) -> Chart:
    curve = answer.decision_curve(fields_of(answer).shown_risks())
    figures = [(at.threshold, at.net_benefit, at.treat_all) for at in curve]
    risks, own, everyone = np.reshape(figures, (-1, 3)).T

    def place(point: OperatingPoint) -> tuple[float, float] | None:
        """Only a threshold on the scores stands for one risk."""
        risk = point.threshold
        if risk not in fields_of(answer).marked or not 0 < risk < 1:
            return None
        (shown,) = fields_of(answer).shown_risks([risk]) or [risk]
        return shown, answer.decision_curve([shown])[0].net_benefit

    top = context_of(answer).positives / context_of(answer).rows or 1
    return Chart(
        "Is it worth acting on the scores?",
        "The decision curve. Net benefit is the hits for each row, less the false alarms weighed "
        "by the odds of the threshold. The scores are of use where their line is the highest.",
        [
            reference("Treat none", [0, 1], [0, 0]),
            line("Treat all", risks, everyone, PURPLE, dash="dash"),
            line("By the scores", risks, own),
            *_marks(answer, place),
        ],
        {
            "xaxis": share_axis("Risk at which treating is just worth it"),
            "yaxis": axis("Net benefit", range=[-0.2 * top, 1.08 * top], hoverformat=".4f"),
        },
    )


def _cutoffs(answer: Evaluation | Decision) -> Chart:
    table = fields_of(answer).shown_cutoffs(answer.cutoffs)
    rates = [row.approval_rate for row in table], [row.bad_rate for row in table]
    text = thresholds_of(fields_of(answer).by_score, [row.threshold for row in table])
    names = [f"Cut-off {text[row.threshold]}" for row in table]
    hover = "%{hovertext}<br>%{x}: <b>%{y}</b><extra></extra>"
    return Chart(
        "Bad rate against approval rate",
        "Each dot is a cut-off. Approving more lets in riskier rows, so more of them go bad.",
        [
            line("Cut-offs", *rates, mode="lines+markers", hovertext=names, hovertemplate=hover),
            *_marks(answer, lambda point: (1 - point.alert_rate, 1 - point.npv)),
        ],
        {
            "xaxis": share_axis("Approved"),
            "yaxis": axis("Bad rate", tickformat=".2~%", hoverformat=".2%", rangemode="tozero"),
        },
        wide=True,
    )


def _marks(answer: Evaluation | Decision, place: Callable[[OperatingPoint], Any]) -> list[Spec]:
    """Mark the answer's own rule and today's threshold, each by name and in a way of its own."""
    marks = []
    fields = fields_of(answer)
    text = thresholds_of(fields.by_score, fields.marked)
    if fields.today:
        text = {**text, fields.today.threshold: typed(fields.today.threshold)}
    for name, point in {"This answer": fields.point, "Today": fields.today}.items():
        if point is None:
            continue
        look = (PURPLE, "square-open") if name == "Today" else ()
        cut = f", at {text[point.threshold]}" if point.threshold in fields.marked else ""
        if at := place(point):
            marks.append(dots(name + cut, [at[0]], [at[1]], *look))
    return marks


def saving_charts(decision: Decision) -> dict[str, Chart]:
    """Return the chart of what the rule saves against today's threshold, if one was given."""
    if decision.saving is None or decision.swaps is None:
        return {}
    parts = [decision.swaps.newly_flagged.saving, decision.swaps.newly_passed.saving]
    names = ["In all, on new data", "From rows newly flagged", "From rows newly passed"]
    total = dots("On new data", [decision.saving.value], [0], BLUE)
    traces = [
        total | {"error_x": whiskers([decision.saving])},
        dots("On these rows", parts, [1, 2], ORANGE, "circle-open"),
    ]
    span = spanning([0, *parts, *astuple(decision.saving)])
    chart = Chart(
        "The saving against today",
        "Only the rows that change sides make a difference. The range is what chance allows: if "
        "it crosses zero, the saving is not clear.",
        [trace | {"hoverinfo": "x"} for trace in traces],
        {"xaxis": money_axis("Saving", range=span, **ZERO), **named_rows(names)},
        wide=True,
    )
    return {"saving": chart}
