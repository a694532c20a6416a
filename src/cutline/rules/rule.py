"""What every rule can do. A row whose action is forced gets it before any place is given out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cutline.core.messages.findings import Finding
from cutline.core.messages.numbers import typed
from cutline.core.money.costs import TWO_ACTIONS, TWO_CLASSES, CostMatrix, column_role
from cutline.core.numeric.arrays import Bools, Floats, Integers
from cutline.core.rows.direction import Direction
from cutline.core.rows.sample import Sample
from cutline.core.rows.times import Per
from cutline.rules.capacity import Capacity, places_by_action
from cutline.rules.places import FORCED, NO_GAIN, Options, Pick, allocate
from cutline.rules.rankings import AnyRanking
from cutline.rules.row import Row

OVERRIDE = "override"
Columns = Mapping[str, str | None]
Writer = Callable[[float], str]
Move = Callable[[float | None], float | None]


def spelled(spelling: Mapping[float, float]) -> Writer:
    """Return a way to write thresholds: by their short forms, and any other with all its digits."""
    return lambda threshold: typed(spelling.get(threshold, threshold))


def forced_actions(rows: Sample, actions: Sequence[str]) -> Integers:
    """Return the position of the action that each row must get, or -1."""
    if (forced := rows.groups.get(OVERRIDE)) is None:
        return np.full(len(rows), -1)
    positions = [actions.index(name) if name in actions else -1 for name in forced.names]
    return np.array(positions, dtype=np.intp)[forced.codes]


def overridden(options: Options, forced: Integers, gainers: Sequence[int]) -> Options:
    """Return options in which forced rows want just their action. `gainers` own the gains."""
    own = np.where(np.reshape(gainers, (-1, 1)) == forced, FORCED, NO_GAIN)
    is_forced = forced >= 0
    return Options(
        np.where(is_forced, forced, options.fallback), np.where(is_forced, own, options.gains)
    )


def unforced(rows: Sample) -> Sample:
    """Return the rows that a rule decides."""
    forced = rows.groups[OVERRIDE]
    return rows[np.flatnonzero(np.array([not name for name in forced.names], bool)[forced.codes])]


@dataclass(frozen=True)
class Needs:
    """What a rule must be told of each row besides its score, and how that is to be read."""

    lower_is_positive: bool
    costs: CostMatrix | None
    #: Among "time", "entity", "per_segment", "key" and "override".
    roles: tuple[str, ...] = ()
    #: The length of the periods within which rows compete for a capacity, if they do.
    per: Per | None = None
    timezone: str | None = None
    actions: tuple[str, ...] = TWO_ACTIONS
    #: Unless these are just negative and positive, each has a score of its own.
    classes: tuple[str, ...] = TWO_CLASSES
    #: The position of the action that raises no alert.
    default: int = 0
    #: The columns that it reads besides those of its costs.
    columns: tuple[str, ...] = ()

    @property
    def amounts(self) -> dict[str, str | None]:
        """The key of each column of amounts that it reads, with any name that it has."""
        own = {column_role(name): name for name in self.columns}
        return {**(self.costs.roles if self.costs else {}), **own}


@dataclass(frozen=True)
class Assignment:
    """What a rule does with some rows. A case is a row, or an entity's rows in one period."""

    flagged: Bools
    flagged_cases: Bools
    #: The value that ranked each case.
    values: Floats
    #: What `apply` writes for each row. The first column is the decision.
    columns: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    #: How many rows it has nothing fitted for, as its notes say.
    unseen: int = 0


class Rule(ABC):
    """Gives each row an action. Each kind is a frozen dataclass, whose fields are stored."""

    ranking: AnyRanking
    #: The places of its limited actions, if it has any.
    capacity: Capacity | None = None

    @abstractmethod
    def assign(self, rows: Sample) -> Assignment:
        """Return each row's action."""

    def assign_one(self, row: Row) -> bool | str:
        """Return one row's decision, which only a rule with no `capacity` can give."""
        raise NotImplementedError

    def cases(self, rows: Sample) -> Sample:
        """Return the cases of some labelled rows: what competes for places, and is counted."""
        return rows

    def options(self, cases: Sample) -> Options:
        """Return each case's best unlimited action, and its gain from each limited one."""
        return Options(self.assign(cases).flagged.view(np.int8), np.empty((0, len(cases))))

    def options_with_overrides(self, cases: Sample) -> Options:
        """Return the cases' `options`, in which a case with a forced action wants only that."""
        options = self.options(cases)
        if OVERRIDE not in cases.groups:
            return options
        return overridden(options, forced_actions(cases, self.needs.actions), self.gainers)

    def allocated(self, cases: Sample) -> Integers:
        """Return the position of each case's action. The earlier of equal cases gets a place."""
        chosen, gains = self.options_with_overrides(cases)
        if self.capacity is None:
            return chosen
        limited, positions = np.array(self.limited), np.arange(len(cases))
        for period, own in cases.periods_or_all(self.capacity.per).members().items():
            actions, placed = np.nonzero(self.share_out(gains[:, own], None, period) > 0.5)
            chosen[positions[own][placed]] = limited[actions]
        return chosen

    def share_out(self, gains: Floats, sizes: Floats | None, period: Any) -> Floats:
        """Return the places that each of `limited` gives each of a period's cases."""
        return allocate(gains, sizes, self.places(period), self.picks)

    def places(self, period: Any) -> list[int]:
        """Return how many cases each of `limited` takes in the period that starts then."""
        capacity = self.capacity
        return [capacity.on(action, period) for action in self._limited] if capacity else []

    @property
    def limited(self) -> list[int]:
        """The positions of the actions that have a capacity."""
        return list(self._limited.values())

    @cached_property
    def _limited(self) -> dict[str, int]:
        places = self.capacity.places if self.capacity else {}
        return {name: at for at, name in enumerate(self.needs.actions) if name in places}

    @property
    def picks(self) -> list[Pick] | None:
        """The order in which its limited actions pick rows, or `None` for the greatest gain."""
        return None

    @property
    def direction(self) -> Direction:
        """Which end of the scores is positive."""
        return Direction(self.ranking.lower_is_positive)

    @property
    def gainers(self) -> list[int]:
        """The position of the action that each row of its options' gains is for."""
        limited, picks = self.limited, self.picks
        return limited if picks is None else [limited[pick.action] for pick in picks]

    @property
    def decision(self) -> str:
        """The name of the column that holds its decision."""
        return "flagged"

    @property
    def looks_back(self) -> bool:
        """Whether its cases depend on the labels of earlier periods."""
        return False

    @abstractmethod
    def describe(self, columns: Columns, write: Writer = typed) -> str:
        """Say all that the rule does, given the columns' names and a way to write a threshold."""

    @property
    def named_thresholds(self) -> list[float]:
        """The thresholds that its description gives."""
        named: list[float] = []

        def noted(threshold: float) -> str:
            named.append(threshold)
            return ""

        self.describe({}, noted)
        return named

    @property
    def threshold_ranking(self) -> AnyRanking:
        """The ranking on which its `named_thresholds` lie."""
        return self.ranking

    @property
    def needs(self) -> Needs:
        """What the rule must be told of each row."""
        return Needs(self.ranking.lower_is_positive, self.ranking.costs_used)

    @property
    def boundary(self) -> float | None:
        """The rule's one threshold, if it has one. It is infinite where nothing is flagged."""
        return None

    @property
    def landmarks(self) -> list[float]:
        """Any thresholds on the score, and the scores beyond which nothing changes."""
        return self.ranking.landmarks(self.boundary)

    def segments(self) -> list[tuple[str | None, "Rule"]]:
        """Return each segment that the rule tells apart, with that segment's own rule."""
        return [(None, self)]

    def unlimited(self) -> list["Rule"]:
        """Return rules with no capacity, whose boundaries are those that its landmarks omit."""
        return [self] if self.capacity is None else []

    @property
    def given_capacity(self) -> int | dict[str, Any] | None:
        """Its capacity in the form in which users give it and see it."""
        return self.capacity.by_action() if self.capacity else None

    def read_places(self, given: Any) -> dict[str, tuple[int, ...]]:
        """Read a capacity in the form in which users give it to this kind of rule."""
        return places_by_action(given)

    @property
    def goes_by_thresholds(self) -> bool:
        """Whether thresholds on a row's score settle its action, with nothing else known."""
        return not (self.limited or self.needs.costs or self.needs.roles)

    @property
    def is_one_threshold(self) -> bool:
        """Whether the rule is a single threshold on the scores."""
        return self.goes_by_thresholds and self.boundary is not None

    @property
    def weighs_costs(self) -> bool:
        """Whether costs had any say in what it flags."""
        return True

    def with_costs(self, costs: CostMatrix) -> Self:
        """Return the rule with other costs in place of any that it uses."""
        return self.with_ranking(self.ranking.with_costs(costs))

    def with_ranking(self, ranking: AnyRanking) -> Self:
        """Return the rule on another ranking."""
        return replace(self, ranking=ranking)  # type: ignore[type-var]

    def with_thresholds(self, move: Move) -> Self:
        """Return the rule with each of its thresholds moved."""
        return self

    def with_capacity(self, given: Any) -> Self:
        """Return the rule with the places that a user gives. Other limited actions keep theirs."""
        return self.with_places(self.read_places(given))

    def with_places(self, places: Mapping[str, tuple[int, ...]]) -> Self:
        """Return the rule with other places, on each weekday, for some of its actions."""
        if not places:
            return self
        capacity = self.capacity.with_places(places) if self.capacity else Capacity(places)
        return replace(self, capacity=capacity)  # type: ignore[type-var]

    def overruns(self, other: "Rule") -> list[Finding]:
        """Say which actions take more cases than another rule of the same kind has room for."""
        own, found = self.capacity.places if self.capacity else {}, []
        for action, room in other.capacity.places.items() if other.capacity else ():
            days = zip(own.get(action, [math.inf] * 7), room, strict=True)
            if over := [(taken, left) for taken, left in days if left < taken]:
                found.append(self.overrun(action, *over[0]))
        return found

    def overrun(self, action: str, taken: float, room: int) -> Finding:
        """Return the finding that an action takes more cases in a period than there is room for."""
        return Finding("action_overrun", action=action, room=room)
