"""The card that each party reads: the workload, what is detected, and the cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cutline.core.messages.numbers import percent
from cutline.core.messages.wording import counted
from cutline.fitting.goal import LIMITS
from cutline.metrics.estimate import Estimate, ranged
from cutline.present.document import Card
from cutline.present.wording.names import writers
from cutline.present.wording.what_if import SENTENCES
from cutline.results.context import Context
from cutline.results.points import OperatingPoint

#: The measure that each party cares about, and what its number means.
PARTIES = {
    "precision": ("Workload", "of alerts are real"),
    "recall": ("Detection", "of real cases are caught"),
    "cost": ("Cost", "total cost"),
}
#: The measures whose limits are on detection. Any other limit is on the workload.
_OF_DETECTION = ("recall", "npv", "value_recall")


def party_of(limit: str) -> str:
    """Return the key of the card on which a limit is judged."""
    return "recall" if LIMITS[limit].metric.name in _OF_DETECTION else "precision"


def party_cards(intervals: Mapping[str, Estimate], where: str, context: Context) -> list[Card]:
    """Return each party's card, with its interval. The page fills in the rest."""

    def interval(key: str) -> str:
        if key not in intervals or math.isnan(intervals[key].low):
            return ""
        write = context.money.rough if key == "cost" else percent
        return f"{where}: {ranged(intervals[key], write)}"

    return [Card(key, *words, interval=interval(key)) for key, words in PARTIES.items()]


def counted_cards(cards: Sequence[Card], point: OperatingPoint, context: Context) -> list[Card]:
    """Fill each party's card with its figures at a point."""
    cases, money = writers(context)
    alerts = counted(point.alerts, "alert")
    figures = {
        "precision": (
            _rate(point.precision),
            SENTENCES["workload"].format(alerts=alerts, fp=cases(point.fp)),
        ),
        "recall": (
            _rate(point.recall),
            SENTENCES["risk"].format(tp=cases(point.tp), fn=cases(point.fn)),
        ),
        "cost": ("–", SENTENCES["needs_costs"]) if point.cost is None else (money(point.cost), ""),
    }
    return [
        replace(card, value=figures[card.key][0], detail=figures[card.key][1]) for card in cards
    ]


def card_texts(cards: Sequence[Card]) -> dict[str, dict[str, str]]:
    """Return the parts of some cards that a page's script fills in."""
    parts = ("value", "detail", "verdict", "status")
    return {card.key: {part: getattr(card, part) for part in parts} for card in cards}


def _rate(value: float) -> str:
    """Write a share for a card, or a dash where it is undefined."""
    return "–" if math.isnan(value) else percent(value)
