"""The control and the data of a queue's page."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cutline.core.messages.numbers import typed
from cutline.core.numeric.arrays import Floats
from cutline.metrics.curve import spread
from cutline.metrics.disclosure import round_up
from cutline.present.controls.command import command, named_costs, words_of
from cutline.present.controls.packing import floats
from cutline.present.document import Control, Live
from cutline.present.figures.periods import Timeline
from cutline.present.wording.names import coarser_curve
from cutline.results.answer import context_of
from cutline.results.queue import Queue
from cutline.results.queue_context import Alternative
from cutline.rules.queue import FLAG
from cutline.rules.weekdays import WEEKDAYS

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
    rule, now, others = context.rule, context.rule.size, context.alternatives(_offered(queue))
    hint = f"Cases checked per {rule.per}"
    if rule.given_capacity != now:
        hint += " on the busiest weekday. Other working days gain or lose as many."
    data: dict[str, Any] = {
        "sizes": list(others),
        "views": [
            view(at)
            | {"cost": at.total.cost, "recall": at.total.recall}
            | {"flags": ["--capacity", places_flag(at.rule.capacity.places[FLAG])]}
            for at in others.values()
        ],
        "periods": None if context.hides_rows else _periods(queue, list(others), worst),
    }
    start = command("queue", context.origin, _flags(queue))
    refusal = "Enter a whole number, 1 or more."
    control = Control("capacity", "Capacity", hint, "whole", str(now), refusal, 1, 1e15, 1)
    if context.hides_rows:
        remark = coarser_curve(context, "capacities")
        return Live("capacity", [control], start, data, _MOVING_TOTALS, {}, remark)
    held, drawn = len(others), len(data["periods"]["sizes"])
    remark = f"This page holds {held:,} capacities, and the charts by {rule.per} for {drawn:,}."
    return Live("capacity", [control], start, data, _MOVING, {}, remark if drawn < held else "")


def places_flag(days: Sequence[int]) -> str:
    """Write each weekday's places as --capacity takes them.

    >>> places_flag([30] * 7), places_flag([30] * 5 + [10, 0])
    ('30', 'mon=30,tue=30,wed=30,thu=30,fri=30,sat=10,sun=0')
    """
    if len(set(days)) == 1:
        return str(days[0])
    return ",".join(f"{day}={size}" for day, size in zip(WEEKDAYS, days, strict=True))


def round_sizes(now: int) -> range:
    """Return a dozen or fewer round capacities, up to twice the present one.

    >>> list(round_sizes(30))
    [0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60]
    """
    step = max(int(round_up(max(now, 1) / 6)), 1)
    return range(0, 2 * now + 1, step)


def _offered(queue: Queue) -> set[int]:
    """Return the capacities to hold. A live rule takes passes of its own, so it has only a few."""
    context = context_of(queue)
    sizes, now = context.shown_capacities.sizes.astype(int), context.rule.size
    sizes = sizes[sizes > 0]
    if context.live is None:
        return set(sizes.tolist())
    return {int(sizes[np.abs(sizes - wanted).argmin()]) for wanted in (now, *round_sizes(now)[1:])}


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
