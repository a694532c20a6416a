"""The control and the data of a queue's page."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cutline.core.messages.numbers import typed
from cutline.core.numeric.arrays import Floats
from cutline.metrics.curve import spread
from cutline.present.controls.command import command, named_costs, words_of
from cutline.present.controls.packing import floats
from cutline.present.document import Control, Live
from cutline.present.figures.periods import Timeline
from cutline.present.wording.names import coarser_curve
from cutline.results.answer import context_of
from cutline.results.queue import Queue
from cutline.results.queue_context import Alternative
from cutline.rules.queue import FLAG

#: The page holds each period's figures at as many capacities as fit in this many numbers.
MOST_CELLS = 120_000
_MOVING = ("periods", "period_cost", "workload", "capacity_cost", "capacity_recall")
#: One period has too few rows between two capacities, so a page that hides rows moves only these.
_MOVING_TOTALS = ("capacity_recall", "capacity_cost")


def capacity_controls(
    queue: Queue,
    view: Callable[[Alternative], dict[str, Any]],
    worst: Callable[[Floats], list[str]],
) -> Live:
    """Return the control, with the `view` of each capacity and words for its `worst` periods."""
    context = context_of(queue)
    rule, now, others = context.rule, context.rule.size, context.alternatives()
    hint = f"Cases checked per {rule.per}"
    if rule.given_capacity != now:
        hint += " on the busiest weekday. Other working days gain or lose as many."
    data: dict[str, Any] = {
        "sizes": list(others),
        "views": [
            view(at) | {"cost": at.total.cost, "recall": at.total.recall} for at in others.values()
        ],
        "weekdays": [now - day if day else None for day in rule.capacity.places[FLAG]],
        "periods": None if context.hides_rows else _periods(queue, list(others), worst),
        "command": command("queue", context.origin, _flags(queue)),
    }
    refusal = "Enter a whole number, 1 or more."
    control = Control("capacity", "Capacity", hint, "whole", str(now), refusal, 1, 1e15, 1)
    if context.hides_rows:
        remark = coarser_curve(context, "capacities")
        return Live("capacity", [control], data, _MOVING_TOTALS, {}, remark)
    held, drawn = len(others), len(data["periods"]["sizes"])
    remark = f"This page holds {held:,} capacities, and the charts by {rule.per} for {drawn:,}."
    return Live("capacity", [control], data, _MOVING, {}, remark if drawn < held else "")


def _flags(queue: Queue) -> list[str]:
    rule, costs = context_of(queue).rule, named_costs(context_of(queue).origin).items()
    return words_of(
        {
            **{f"{c}_cost": str(cost) for c, cost in costs if c[0] == "f" or str(cost) != "0"},
            "per": None if rule.per == "day" else rule.per,
            "timezone": rule.needs.timezone,
            "threshold": typed(rule.eligible.boundary) if rule.eligible else None,
            "rank_by": None if queue.rank_by == "score" else queue.rank_by,
            **context_of(queue).floors,
            "seed": context_of(queue).seed or None,
            "skip_caught": rule.skip_caught,
            "live": bool(context_of(queue).live),
        }
    )


def _periods(
    queue: Queue, sizes: list[int], worst: Callable[[Floats], list[str]]
) -> dict[str, Any]:
    """Return each layer of the charts over time, with one row for each capacity that is kept."""
    context = context_of(queue)
    rule, timeline = context.rule, Timeline.of(queue.periods, context.rule.per)
    periods = context.sweeps[-timeline.periods.height :]
    # The sweeps of a queue that leaves out what it has caught hold for its own capacity only.
    held = np.array([rule.size] if rule.skip_caught else sizes, dtype=float)
    kept = spread(held, MOST_CELLS // len(timeline.starts))
    places = [rule.capacity.at_sizes(FLAG, period.start, kept) for period in periods]
    counts = [period.at(each) for period, each in zip(periods, places, strict=True)]
    queued = [period.at(np.array(np.inf)).tp for period in periods]
    layers = {
        "capacity": places,
        "caught": [each.tp for each in counts],
        "alarms": [each.fp for each in counts],
        "overflow": [most - each.tp for most, each in zip(queued, counts, strict=True)],
        **({"cost": [each.cost for each in counts]} if context.prices else {}),
    }
    by = np.transpose([each.cost if context.prices else each.fn for each in counts])
    return {
        "sizes": kept,
        "worst": [worst(values) for values in by],
        "layers": {uid: floats(timeline.spaced(rows).T) for uid, rows in layers.items()},
    }
