"""What a decision says of a threshold for each segment. Any other says none of this."""

from dataclasses import replace

from cutline.core.messages.numbers import rough, share
from cutline.core.messages.wording import option
from cutline.metrics.estimate import ranged
from cutline.present.document import NOTHING, Section, Table
from cutline.present.wording import points
from cutline.present.wording.names import count, is_negligible, part_writer, writer
from cutline.present.wording.rules import thresholds_of
from cutline.results.answer import context_of
from cutline.results.decision import Decision
from cutline.results.points import Segment

_WORTH_IT = "Is a threshold for each segment worth it?"


def worth(decision: Decision) -> list[str]:
    """Say what the thresholds gain on new data against a single one."""
    context, saving = context_of(decision), decision.segment_saving
    if not context.is_by_segment:
        return []
    if saving is None:
        return [f"{_WORTH_IT} Yes: no single threshold meets the limits."]
    measure = context.goal.objective
    write, size = writer(measure, context.money), saving if saving.value >= 0 else saving.times(-1)
    if measure == "cost":
        gain = "save {}" if saving.value >= 0 else "cost {} more"
    else:
        gain = f"add {{}} to {measure}" if saving.value >= 0 else f"take {{}} off {measure}"
    figure = (
        f"On new data, separate thresholds {gain.format(write(size.value))} ({ranged(size, write)})"
    )
    single = f"one threshold of {thresholds_of(context, [decision.threshold])[decision.threshold]}"
    if set(decision.thresholds.values()) == {decision.threshold}:
        verdict = f"No: {single} does as well, as far as these rows can tell."
    elif saving.low > 0:
        verdict = f"Yes. {figure} against {single}."
    elif saving.high < 0:
        verdict = f"No: {single} does as well or better. {figure}."
    elif simpler(decision):
        verdict = f"No: {single} does as well, as far as these rows can tell. {figure}."
    else:
        verdict = f"Perhaps, but these rows are too few to be sure. {figure}."
    return [f"{_WORTH_IT} {verdict}"]


def simpler(decision: Decision) -> list[str]:
    """Say how to get a single threshold, if that does as well."""
    saving, measure = decision.segment_saving, context_of(decision).goal.objective
    if saving and is_negligible(saving, getattr(decision.point, measure)):
        return [f"One threshold is simpler. To use it, leave out {option('per_segment')}."]
    return []


def thresholds_section(decision: Decision) -> Section:
    """Return each segment's threshold, and what it does there."""
    context = context_of(decision)
    if not context.is_by_segment:
        return NOTHING
    text = thresholds_of(context, [decision.threshold, *decision.thresholds.values()])
    write = part_writer(context, context.money.rough)
    segments, hidden = context.own_segments, points.hidden_segments(context.own_segments)

    def row(segment: Segment) -> dict[str, str | None]:
        figures = {
            "rows": rough(segment.rows),
            "positives": rough(segment.positives),
            "alerts": count(segment.alerts),
            "recall": share(segment.recall),
            "cost": None if segment.cost is None else write(segment.cost),
            " ": points.marks(segment),
        }
        if segment.segment in hidden:
            figures = {heading: cell and "" for heading, cell in figures.items()}
        return {"": segment.segment or "(blank)", "threshold": text[segment.threshold], **figures}

    table = replace(Table.of(list(map(row, segments))), telling=points.failing(segments))
    remarks = points.legend([each for each in segments if each.segment not in hidden])
    if hidden:
        remarks.append("The smallest segments show only their thresholds, to hide single rows.")
    how = "A small segment stays near the rest."
    if context.goal.exact:
        how = "Each is the best on its own rows."
    return Section("Each segment", [table, *remarks, how], asked="each segment's threshold")
