"""What the rules with several actions share: each row's best action, under any capacity."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cutline.core.messages.errors import InputError
from cutline.core.messages.wording import listing, option, quote
from cutline.core.rows.sample import Sample
from cutline.rules.capacity import Capacity
from cutline.rules.places import Options
from cutline.rules.rankings import ByScore
from cutline.rules.rule import Assignment, Needs, Rule


@dataclass(frozen=True, kw_only=True)
class ActionRule(Rule):
    """Gives each row one of several actions. Any but the `default` counts as an alert."""

    ranking: ByScore
    actions: tuple[str, ...]
    default: str
    capacity: Capacity | None = None

    def __post_init__(self) -> None:
        if len(set(self.actions)) < len(self.actions) or self.default not in self.actions:
            raise InputError("actions must differ, and hold the default")
        for action in self.sizes:
            if action not in self.actions:
                raise InputError(
                    f"{option('capacity')} names {quote(action)}, which is no action. "
                    f"The actions are {listing(map(quote, self.actions))}."
                )
        if not self.free:
            raise InputError(
                "Every action has a capacity, so the rows past them would get none. "
                "Leave one action unlimited."
            )

    @abstractmethod
    def options(self, cases: Sample) -> Options: ...

    def assign(self, rows: Sample) -> Assignment:
        chosen = self.allocated(rows)
        flagged = chosen != self.actions.index(self.default)
        return Assignment(flagged, flagged, rows.scores, {"action": np.array(self.actions)[chosen]})

    def narrowed(self, actions: tuple[str, ...], capacity: Capacity | None, default: str) -> Self:
        """Return the rule with some of its actions, and another capacity."""
        return replace(self, actions=actions, capacity=capacity, default=default)

    def ends(self, action: str) -> tuple[float, float] | None:
        """Return the cut that an action's band reaches and the one it stops short of, if any."""
        return None

    @property
    def boundaries(self) -> list[float]:
        """The scores at which the action changes, in the user's units."""
        return []

    @property
    def decision(self) -> str:
        return "action"

    @property
    def sizes(self) -> dict[str, int]:
        """The places of each limited action on its busiest weekday."""
        capacity = self.capacity
        return {action: capacity.size(action) for action in capacity.places} if capacity else {}

    @property
    def free(self) -> tuple[str, ...]:
        """The actions that have no capacity."""
        return tuple(action for action in self.actions if action not in self.sizes)

    @property
    def needs(self) -> Needs:
        per, zone = (self.capacity.per, self.capacity.timezone) if self.capacity else (None, None)
        lower, default = self.ranking.lower_is_positive, self.actions.index(self.default)
        return Needs(
            lower, None, ("time",) if per else (), per, zone, self.actions, default=default
        )
