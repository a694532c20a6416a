"""Wording that the answers share: operating points, their rows, and segments."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from cutline.assessment.groups import FEW_POSITIVES
from cutline.core.messages.numbers import PLAIN, Money, amount, percent, rough, share, typed
from cutline.core.messages.wording import capitalised, counted, listing, option, quote
from cutline.core.money.expressions import CostExpression
from cutline.fitting.goal import LIMITS
from cutline.metrics.disclosure import hidden_groups
from cutline.metrics.estimate import Estimate, with_range
from cutline.metrics.registry import METRICS
from cutline.present.document import NOTHING, Section, Table
from cutline.present.wording.names import count, part_writer
from cutline.present.wording.rules import Thresholds
from cutline.present.wording.what_if import SENTENCES
from cutline.results.context import Context
from cutline.results.points import OperatingPoint, Segment, TopK, Total

OUTCOMES: dict[str, str] = {
    "fn": "a miss",
    "fp": "a false alarm",
    "tp": "a hit",
    "tn": "a correct pass",
}

#: The letter that marks a segment under each floor.
_LETTERS = {name: limit.metric.label[0].upper() for name, limit in LIMITS.items() if limit.is_floor}


def catch(point: OperatingPoint, estimated: bool = False) -> str:
    """Say what the alerts catch: counted, or `estimated` from incomplete labels."""
    if math.isnan(point.tp):
        return f"{counted(point.alerts, 'alert')}, whose outcomes are not known yet"
    cases = point.tp + point.fn
    return SENTENCES["catches" if point.alerts == 1 else "catch"].format(
        alerts=counted(point.alerts, "alert"),
        caught=f"about {rough(point.tp)}" if estimated else count(point.tp),
        cases=counted(round(cases) if estimated else cases, "case"),
    )


def forecast_sentence(cost: Estimate, money: Money) -> str:
    """Say what one new file will cost."""
    return f"On as many new rows, expect it to cost {with_range(cost, money.rough)}."


def data_sentence(context: Context) -> str:
    """Say what the rows and the costs are."""
    rows, positives, observations = context.rows, context.positives, context.observations
    weighted = "" if math.isclose(rows, observations) else f" ({observations:,} before weighting)"
    if context.labels and (context.labels.missing_evidence or not context.labels.estimable):
        return f"{counted(rows, 'row')}{weighted}. {costs_sentence(context)}".strip()
    figure = f"about {rough(positives)}" if context.is_estimated else count(positives)
    return (
        f"{counted(rows, 'row')}{weighted}, {figure} positive "
        f"({percent(positives / rows)}). {costs_sentence(context)}"
    ).strip()


def costs_sentence(context: Context) -> str:
    """Say what each outcome costs, or nothing if there are no costs."""
    if not (costs := context.origin.costs and context.origin.costs.cells):
        return ""
    parts = [
        f"{OUTCOMES[cell]} {cost_in_words(costs[cell], context.money)}"
        for cell in ("fn", "fp", "tp", "tn")
        if costs[cell] != CostExpression() or cell in ("fn", "fp")
    ]
    is_rough = any(cost.ranges for cost in costs.values())
    middle = ", each range taken at its middle" if is_rough else ""
    return f"{capitalised(listing(parts))}{middle}."


def cost_in_words(cost: CostExpression, money: Money) -> str:
    """Say what an outcome costs or gains, from the verb on."""
    if cost.price is not None and not cost.ranges:
        return f"{'gains' if cost.price < 0 else 'costs'} {money.amount(abs(cost.price))}"
    parts, rough_terms = [], {r.term: f"{typed(r.low)} to {typed(r.high)}" for r in cost.ranges}
    for at, term in enumerate(cost.terms):
        column = f"its {quote(term.column)}" if term.column else "its own amount"
        times = rough_terms.get(at, typed(term.times))
        parts.append(column if times == "1" else f"{times} times {column}")
    parts += [
        f"{money.amount(r.low)} to {money.amount(r.high)}" for r in cost.ranges if r.term is None
    ]
    text = f"costs {' plus '.join(parts)}"
    if known := cost.known_constant:
        text += f" {'less' if known < 0 else 'plus'} {money.amount(abs(known))}"
    return text


def matrix(point: OperatingPoint) -> Table:
    """Return the confusion matrix."""
    return Table(
        ["", "flagged", "not flagged"],
        [
            ["positive", f"TP {count(point.tp)}", f"FN {count(point.fn)}"],
            ["negative", f"FP {count(point.fp)}", f"TN {count(point.tn)}"],
        ],
    )


def measures(point: OperatingPoint, money: Money = PLAIN) -> list[str | Table]:
    """Return every ratio of a point and its cost, with the reason for any that is undefined."""
    figures = {
        metric.heading: metric.write(getattr(point, name))
        for name, metric in METRICS.items()
        if metric.heading and getattr(point, name) is not None
    }
    if point.cost is not None:
        figures["cost"] = money.amount(point.cost)
    return [Table(["", *figures], [["", *figures.values()]]), *why_undefined([point])]


def why_undefined(points: Iterable[OperatingPoint]) -> list[str]:
    """Say why any ratio of these points has no value."""
    reasons = {
        "Precision, lift and MCC are undefined where nothing is flagged.": lambda p: p.alerts,
        "Recall, lift and MCC are undefined with no positives.": lambda p: p.tp + p.fn,
        "FPR and MCC are undefined with no negatives.": lambda p: p.fp + p.tn,
        "MCC is undefined where everything is flagged.": lambda p: p.fn + p.tn,
    }
    points = list(points)
    return [reason for reason, size in reasons.items() if not all(map(size, points))]


def points_table(
    named: Sequence[tuple[str, OperatingPoint]], text: Thresholds, context: Context
) -> Table:
    """Return several points side by side."""
    write, money = (rough if context.is_estimated else count), context.money
    rows = [
        {
            "": name,
            "threshold": text[point.threshold],
            "cost": None if point.cost is None else money.amount(point.cost),
            "TP": write(point.tp),
            "FP": write(point.fp),
            "FN": write(point.fn),
            "TN": write(point.tn) if point.cost is None else None,
            "precision": share(point.precision),
            "recall": share(point.recall),
        }
        for name, point in named
    ]
    return Table.of(rows)


def top_k_remarks(top: TopK) -> list[str]:
    """Say where k was capped, or where a tie makes the figures a mean."""
    remarks = []
    if top.capped:
        remarks.append(
            f"There are only {counted(top.alerts, 'row')}, so the top {amount(top.k)} is capped "
            "at all of them."
        )
    if top.tp_best != top.tp_worst:
        remarks.append(
            f"Scores tie across rank {amount(top.k)}, so the figures are the mean over the tie's "
            f"orders: {amount(top.tp_worst)} hits at worst, {amount(top.tp_best)} at best."
        )
    return remarks


def segments_section(
    segments: Sequence[Segment], rule_text: str, context: Context, alarmed: Collection[str] = ()
) -> Section:
    """Return the table of how one rule does in each segment. Those `alarmed` are never cut."""
    if not segments:
        return NOTHING
    hidden = hidden_segments(segments)
    segments = [each for each in segments if each.segment not in hidden]
    title, omitted = f"By segment, {rule_text}", left_out(len(hidden))
    if not segments:
        return Section(title, omitted, asked="the segments")
    write = part_writer(context, context.money.rough)
    rows = [
        {
            "": segment.segment or "(blank)",
            "positives": rough(segment.positives),
            "alerts": rough(segment.alerts),
            "precision": share(segment.precision),
            "recall": share(segment.recall),
            "cost": None if segment.cost is None else write(segment.cost),
            " ": marks(segment),
        }
        for segment in segments
    ]
    named = [at for at, each in enumerate(segments) if each.segment in alarmed]
    table = replace(Table.of(rows), telling=[*named, *failing(segments)])
    keys = legend(segments)
    if any(math.isnan(s.precision) or math.isnan(s.recall) for s in segments):
        keys.append("Precision is undefined with no alerts, and recall with no positives.")
    return Section(title, [table, *keys, *omitted], asked="the segments")


def marks(segment: Segment) -> str:
    """Return a letter for each floor that a segment misses, and "?" if it is too small to judge."""
    missed = "".join(_LETTERS[floor] for floor in segment.missed_floors)
    return f"{missed}?" if segment.too_small else missed


def legend(segments: Sequence[Segment]) -> list[str]:
    """Explain the marks that some segments have."""
    meanings = {
        **{mark: f"{mark}: under the {LIMITS[name].label}." for name, mark in _LETTERS.items()},
        "?": f"?: too small to judge, with fewer than {FEW_POSITIVES} positives.",
    }
    used = "".join(map(marks, segments))
    return [meaning for mark, meaning in meanings.items() if mark in used]


def failing(segments: Sequence[Segment]) -> list[int]:
    """Return the positions of the segments that miss a floor, and are large enough to judge."""
    return [at for at, each in enumerate(segments) if each.missed_floors and not each.too_small]


def hidden_segments(segments: Sequence[Segment]) -> set[str]:
    """Name the segments whose figures must not be shown."""
    return hidden_groups({each.segment: each.rows for each in segments})


def left_out(segments: int) -> list[str]:
    """Say how many segments are hidden."""
    if not segments:
        return []
    verb = "is" if segments == 1 else "are"
    return [f"{counted(segments, 'small segment')} {verb} left out, to hide single rows."]


def ranking_hint(saving: float | None, money: Money = PLAIN, command: str = "") -> list[str]:
    """Say what ranking by expected loss would save."""
    if saving is None:
        return []
    if saving <= 0:
        return ["Costs vary by row, but ranking by expected loss would save nothing here."]
    return [
        f"Costs vary by row, and ranking by expected loss would save {money.rough(saving)} on as "
        "many rows: "
        f"{f'use {command} with' if command else 'add'} {option('rank_by', 'expected-loss')}."
    ]


def sections(point: OperatingPoint) -> list[Section]:
    """Describe one operating point on its own, with all of its threshold's digits."""
    if isinstance(point, TopK):
        opening = [f"In the top {amount(point.k)}, {catch(point)}.", *top_k_remarks(point)]
    elif isinstance(point, Total) or not math.isfinite(point.threshold):
        opening = [f"{catch(point)}."]
    else:  # A point does not know whether its threshold is on scores or on expected savings.
        opening = [f"At a threshold of {typed(point.threshold)}, {catch(point)}."]
    return [Section(None, [*opening, matrix(point), *measures(point)])]
