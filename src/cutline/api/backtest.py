"""`cutline.backtest`."""

from collections.abc import Mapping
from typing import Any, Unpack, get_args

from cutline.api.goals import GivenCapacity, checked_limits, goal_of, queue_form, ranking_named
from cutline.api.labels import LabelInputs, load_labelled
from cutline.api.loading import tally
from cutline.assessment.backtest import Plan, run
from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.errors import InputError, listing, option
from cutline.core.origin import Origin
from cutline.core.times import Per, Span
from cutline.fitting.goal import Goal, Maximize
from cutline.results.backtest import Backtest
from cutline.rules.rankings import RankBy
from cutline.rules.rule import Rule
from cutline.rules.threshold import Threshold
from cutline.sources.costs import by_action


def backtest(
    labels: Any,
    scores: Any,
    *,
    time: Any,
    every: Span = "month",
    window: int | None = None,
    costs: Costs | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_alerts: float | None = None,
    maximize: Maximize | None = None,
    confidence: float | None = None,
    exact: bool = False,
    rank_by: RankBy = "score",
    capacity: GivenCapacity | None = None,
    per: Per = "day",
    entity: Any = None,
    skip_caught: bool = False,
    timezone: str | None = None,
    seed: int = 0,
    **inputs: Unpack[LabelInputs],
) -> Backtest:
    """Say what a rule would have cost, and whether retuning it pays.

    Before each period but the first, a rule is fitted on what was known then.

    Args:
        time: When each row happened.
        every: How often to retune: "hour", "day", "week", "month", "quarter" or "year".
        window: Fit on so many of the latest periods that have rows. `None` is all of the past.
        max_alerts: A ceiling for each period.
        capacity, per, entity, skip_caught, timezone: Test a queue, as for `queue`.
        The others: As for `decide`.

    >>> months = ["2026-01-15"] * 3 + ["2026-02-15"] * 3
    >>> b = backtest([1, 0, 0, 1, 1, 0], [9, 5, 1, 9, 5, 1], time=months, costs=Costs(100, 5))
    >>> b.retuned.cost, b.hindsight.cost
    (100.0, 0.0)
    """
    given = locals()
    checks.choice("every", every, get_args(Span))
    checks.whole("seed", seed)
    if window is not None and not checks.whole("window", window):
        raise InputError(f"{option('window')} is 0. Give the number of periods to fit on.")
    if time is None:
        raise InputError(f"A backtest needs to know when each row happened. Give {option('time')}.")
    roles = {"label": labels, "score": scores, "time": time, "entity": entity}
    loaded, terms = load_labelled(roles, by_action(costs), inputs, timezone)
    form, goal = (_threshold if capacity is None else _queue)(given, loaded.origin)
    if (own := form.needs.per) and not _nests(own, every):
        raise InputError(
            f"A {own}'s capacity cannot be split between {every}s. "
            f"Use {option('every', own)}, or a capacity {option('per', 'day')}."
        )
    plan = Plan(form, goal, every, None if window is None else int(window), terms)
    return Backtest.of(run(plan, tally(loaded)))


def _threshold(given: Mapping[str, Any], origin: Origin) -> tuple[Rule, Goal]:
    if given["entity"] is not None or given["skip_caught"] or given["per"] != "day":
        queue_only = listing(map(option, ("per", "entity", "skip_caught")))
        raise InputError(f"{queue_only} describe a queue. Add {option('capacity')}.")
    return Threshold(ranking_named(given["rank_by"], origin)), goal_of(given)


def _queue(given: Mapping[str, Any], origin: Origin) -> tuple[Rule, Goal]:
    unused = [*checked_limits(given), *(n for n in ("maximize", "confidence") if given[n])]
    if unused:
        raise InputError(
            f"{option(unused[0])} is for a threshold, and {option('capacity')} tests a queue. "
            "Leave one of them out."
        )
    return queue_form(given, origin), Goal(exact=bool(given["exact"]))


def _nests(per: Per, every: Span) -> bool:
    """Whether each period of a capacity lies whole within one period of the backtest."""
    spans = get_args(Span)
    return per == every or (per != "week" and spans.index(per) < spans.index(every))
