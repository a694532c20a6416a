"""The fields of formats 2 and 3 that format 4 holds in another way. They never change.

Format 3 only added fields to format 2.
"""

from collections.abc import Mapping

from pydantic import ConfigDict, Field

from cutline.assessment.alternatives.overflow import Overflow
from cutline.assessment.baseline import Baseline, Interval
from cutline.policy.format1 import Part, Per


class Excerpt(Part):
    """Some fields of an object. Its other fields are read as format 4 reads them."""

    model_config = ConfigDict(extra="ignore")


class Places(Excerpt):
    """A rule's capacity: a queue's on each weekday, or each limited action's on its busiest.

    `weekly` holds each weekday's places for the actions whose weekdays differ.
    """

    capacities: tuple[int, ...] | dict[str, int] = Field(default_factory=dict)
    weekly: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    per: Per | None = None
    timezone: str | None = None


class Log(Excerpt):
    """A plan for the log, which held the policy's id."""

    id: str


class Live(Part):
    """A live rule's promise. A queue's cut-off is `threshold`.

    With several actions, `expected` also holds the numbers of the live rule, as the values of
    "threshold:ACTION", "price:ACTION", "miss_price" and "max_rate:ACTION".
    """

    threshold: float | None
    overflow: Overflow
    expected: Mapping[str, Interval]
    baseline: Baseline

    def by_action(self, kind: str) -> dict[str, float | None]:
        """Return each action's number of one kind, such as "price"."""
        own = (key for key in self.expected if key.startswith(f"{kind}:"))
        return {key.partition(":")[2]: self.expected[key].value for key in own}


class Document(Excerpt):
    """A policy of format 2 or 3."""

    rule: Places
    log: Log | None = None
    live: Live | None = None
