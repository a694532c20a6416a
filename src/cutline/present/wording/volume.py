"""What an answer says of the real traffic."""

from cutline.assessment.tables.volume import Volume, by_period
from cutline.core.messages.numbers import Money, amount, rough
from cutline.core.messages.wording import counted
from cutline.core.rows.traffic import ADJECTIVES
from cutline.fitting.goal import Goal
from cutline.metrics.estimate import Estimate, with_any_range
from cutline.present.document import NOTHING, Section, Table

_OF_THE_MEAN = (
    "Each interval is for the mean. It comes from the rows in hand, so it does not shrink as the "
    "traffic grows, and a single period varies more."
)


def sentence(volume: Volume, money: Money, verb: str = "expect", rival: str = "") -> str:
    """Say what a rule comes to in the user's own period, and what it saves against any `rival`."""
    own = by_period(volume)[volume.per]
    figures = f"{with_any_range(own.alerts, rough)} alerts"
    if own.cost:
        cost = with_any_range(own.cost, money.rough)
        figures = f"{_one(ADJECTIVES[volume.per])} cost of {cost} and {figures}"
    else:
        figures += f" {_one(volume.per)}"
    if own.saving and rival:
        figures += f", with {_saving(own.saving, money, rival)}"
    return f"At {_traffic(volume)}, {verb} {figures}."


def ceiling(volume: Volume | None, goal: Goal | None, rows: float) -> list[str]:
    """Say that a ceiling on the number of alerts in so many `rows` grows with the traffic."""
    if volume is None or goal is None or (most := goal.limits.get("max_alerts")) is None:
        return []
    return [
        f"The ceiling of {counted(most, 'alert')} is for these {amount(rows)} rows, and comes to "
        f"{rough(most * volume.rows / rows)} {_one(volume.per)}."
    ]


def section(volume: Volume | None, money: Money, rule: str = "it", rival: str = "") -> Section:
    """Give each period's figures for a `rule`, with its saving against any `rival`."""
    if volume is None:
        return NOTHING
    rows = [
        {
            "": _one(per),
            "rows": rough(own.rows),
            "cost": with_any_range(own.cost, money.rough) if own.cost else None,
            "saving": with_any_range(own.saving, money.rough) if own.saving else None,
            "alerts": with_any_range(own.alerts, rough),
        }
        for per, own in by_period(volume).items()
    ]
    against = f"The saving is against {rival}. " if volume.day.saving else ""
    title = f"What does {rule} come to at {_traffic(volume)}?"
    return Section(title, [Table.of(rows), against + _OF_THE_MEAN], asked="the traffic")


def _saving(saving: Estimate, money: Money, rival: str) -> str:
    if saving.low == saving.high == saving.value == 0:
        return f"no saving against {rival}"
    if saving.low > 0:
        return f"a saving of {with_any_range(saving, money.rough)} against {rival}"
    if saving.high < 0:
        return f"a loss of {with_any_range(saving.times(-1), money.rough)} against {rival}"
    return f"no clear saving against {rival}: {with_any_range(saving, money.rough)}"


def _traffic(volume: Volume) -> str:
    return f"{counted(volume.rows, 'row')} {_one(volume.per)}"


def _one(word: str) -> str:
    return f"an {word}" if word.startswith("hour") else f"a {word}"
