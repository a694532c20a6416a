"""What a page holds, before it is HTML."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from cutline.core.numbers import percent, rough
from cutline.core.origin import Origin
from cutline.metrics.estimate import Estimate, ranged
from cutline.present.document import Section
from cutline.present.figures.chart import Chart

Status = Literal["met", "missed", "none"]

#: The measure that each party cares about, and what its number means.
PARTIES = {
    "precision": ("Investigators", "of alerts are real"),
    "recall": ("Risk", "of real cases are caught"),
    "cost": ("Executives", "total cost"),
}


@dataclass(frozen=True)
class Card:
    """One party's number. The script of a live page fills in the card of each `key`."""

    key: str
    party: str
    meaning: str
    value: str = ""
    detail: str = ""
    verdict: str = ""
    status: Status = "none"
    #: An interval, which a page cannot recompute.
    interval: str = ""


@dataclass(frozen=True)
class Control:
    """A labelled number input, named as the setting that it changes."""

    name: str
    label: str
    hint: str
    least: float | None = None
    most: float | None = None
    step: float = 1
    blank: str = "no limit"
    locked: bool = False


@dataclass(frozen=True)
class Live:
    """The controls of a page, and the data from which its script answers them."""

    #: The name of the script that runs the page, and of the template of its controls.
    kind: Literal["threshold", "capacity"]
    controls: Sequence[Control]
    data: Mapping[str, Any]
    #: What to know about the answers that the controls give.
    remark: str = ""


@dataclass(frozen=True)
class Page:
    """A first screen in plain words, then charts, then everything that the terminal says."""

    title: str
    source: str
    headline: str
    lead: Sequence[str]
    cards: Sequence[Card]
    charts: Mapping[str, Chart]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    live: Live | None = None
    alarms: Sequence[str] = ()


def party_cards(intervals: Mapping[str, Estimate], where: str) -> list[Card]:
    """Return each party's card, with its interval. The page fills in the rest."""

    def interval(key: str) -> str:
        if key not in intervals or math.isnan(intervals[key].low):
            return ""
        return f"{where}: {ranged(intervals[key], rough if key == 'cost' else percent)}"

    return [Card(key, *words, interval=interval(key)) for key, words in PARTIES.items()]


def source(origin: Origin) -> str:
    """Name the file and the columns that an answer rests on, as far as they have names."""
    names = [PurePath(origin.file).name if origin.file else None]
    names += [
        f"{role}: {name}" for role in ("label", "score") if (name := origin.columns.get(role))
    ]
    return " · ".join(filter(None, names))
