"""`cutline.queue`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, get_args

from cutline.api.evidence import gather, optional_share
from cutline.core import checks
from cutline.core.costs import Costs
from cutline.core.errors import InputError, option
from cutline.core.origin import Per
from cutline.decisions.queue import result
from cutline.decisions.queue.result import Queue
from cutline.decisions.queue.rule import QueueRule, weekly
from cutline.decisions.ranking import RankBy
from cutline.sources.groups import Calendar
from cutline.sources.inputs import Inputs

Capacity = int | Sequence[int] | Mapping[Any, int]


def queue(
    labels: Any,
    scores: Any,
    *,
    time: Any,
    capacity: Capacity,
    per: Per = "day",
    entity: Any = None,
    costs: Costs | None = None,
    threshold: float | None = None,
    skip_caught: bool = False,
    rank_by: RankBy = "score",
    timezone: str | None = None,
    by: Any = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    seed: int = 0,
    **inputs: Unpack[Inputs],
) -> Queue:
    """Evaluate a team that checks the top of each period, as far as its capacity goes.

    Args:
        labels, scores, costs, by, seed, **inputs: As for `evaluate`.
        time: When each row happened.
        capacity: The cases checked in a period: one number, or one for each weekday, such as
            `{"mon-fri": 30, "sat-sun": 10}`.
        per: "hour", "day", "week" (from Monday) or "month".
        entity: Each row's card or customer, which is checked once a period at most.
        threshold: Queue only the cases that score at least this.
        skip_caught: Leave out the entities that were caught in earlier periods.
        rank_by: "expected-loss" orders by what checking is expected to save.
        timezone: The zone to convert zoned times to. Times without a zone are taken as local.
        min_precision, min_recall: Floors to hold each segment of `by` against.

    >>> days = ["2024-03-04", "2024-03-04", "2024-03-05", "2024-03-05"]
    >>> queue([1, 1, 0, 0], [0.9, 0.8, 0.3, 0.1], time=days, capacity=1).total.recall
    0.5
    """
    calendar = Calendar(per, timezone)
    checks.choice("rank_by", rank_by, get_args(RankBy))
    least = None if threshold is None else checks.threshold(threshold)
    rule = QueueRule(
        weekly(capacity), per, timezone, least, entity is not None, skip_caught, rank_by
    )
    check_rows(rule, time, inputs)
    floors = {
        "precision": optional_share("min_precision", min_precision),
        "recall": optional_share("min_recall", min_recall),
    }
    if by is None and (min_precision, min_recall) != (None, None):
        raise InputError(f"A queue's floors mark the segments that miss them. Add {option('by')}.")
    roles = {"label": labels, "score": scores, "time": time, "entity": entity, "segment": by}
    evidence = gather(roles, costs, inputs, calendar=calendar)
    return result.queue(evidence, rule, checks.whole("seed", seed), floors)


def check_rows(rule: QueueRule, time: Any, inputs: Inputs) -> None:
    """Refuse input that a queue cannot be run on."""
    if time is None:
        raise InputError(f"A queue needs to know when each row happened. Give {option('time')}.")
    for name in ("weights", "prevalence"):
        if rule.by_entity and inputs.get(name) is not None:
            raise InputError(
                f"{option('entity')} cannot be used with {option(name)}: a row that stands for "
                "others does not say which entities they belong to. Give all the rows, unweighted."
            )
